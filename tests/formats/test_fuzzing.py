"""Any content in a label file gives labels, or an error that names the file."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from paarvai.core.errors import InvalidInputError
from paarvai.formats.slide_truth import read_truth
from paarvai.imaging.encode import png
from paarvai.imaging.raster import label_mask
from paarvai.tasks.text.annotation_loader import AnnotationLoader
from paarvai.tasks.text.label_files import ImportFiles
from tests.annotation_samples import SAMPLES, SIZE, WORD_MASK

fuzz_settings = settings(
    max_examples=30, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
fragments = st.text(max_size=4) | st.sampled_from(
    [
        "nan",
        "inf",
        "-",
        "1e999",
        "9" * 30,
        "9" * 5000,
        '"',
        ",",
        ";",
        "\t",
        "\n",
        "\0",
        "###",
        "[",
        "<",
        "../",
        "²",
    ]
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | fragments
    | st.sampled_from([10**400, "\ud800", -1]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=6,
)


@st.composite
def mutate_bytes(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        position = draw(st.integers(0, len(content)))
        insertion = draw(fragments.map(str.encode) | st.binary(max_size=2))
        content = content[:position] + insertion + content[position + draw(st.integers(0, 4)) :]
    return content


def list_locations(node):
    keys = node if isinstance(node, dict) else range(min(len(node), 3)) if isinstance(node, list) else ()
    return [location for key in keys for location in [(node, key), *list_locations(node[key])]]


@st.composite
def mutate_json(draw, text):
    document = json.loads(text)
    parent, key = draw(st.sampled_from(list_locations(document)))
    if draw(st.integers(0, 4)):
        parent[key] = draw(values)
    else:
        del parent[key]
    return json.dumps(document).encode()


FILES = {name: (file, text.encode()) for name, (file, text) in SAMPLES.items()}
FILES["yolo"] = ("a.txt", b"0 0.2 0.4 0.2 0.2\n1 0.1 0.3 0.3 0.3 0.3 0.5\n")
FILES["mask"] = ("a.mask.png", png(WORD_MASK.astype("uint8") * 255))


@pytest.mark.parametrize("sample", FILES)
@fuzz_settings
@given(st.data())
def test_text_regions(tmp_path, make_png, sample, data):
    name, content = FILES[sample]
    mutations = (
        mutate_json(content) | mutate_bytes(content) if name.endswith(".json") else mutate_bytes(content)
    )
    (tmp_path / name).write_bytes(data.draw(mutations))
    photo = tmp_path / "a.png"
    if not photo.exists():
        photo.write_bytes(make_png(0, SIZE))
    loader = AnnotationLoader(ImportFiles.from_paths([tmp_path]), [photo], ["*"])
    try:
        labels = loader.load_labels(photo)
    except InvalidInputError as error:
        assert name in str(error)
        return
    shapes = labels.shapes if labels else []
    assert all(name in error for error in loader.get_errors())
    json.dumps([loader.get_notes(), [shape.pack() for shape in shapes]], ensure_ascii=False).encode()
    assert set(label_mask(shapes, SIZE, done=True).ravel().tolist()) <= {1, 2, 3}


@settings(fuzz_settings, max_examples=200)
@given(mutate_bytes(b'photo,deck,page\na.jpg,"x, y.pdf",12\nb.jpg,,\n'))
def test_slide_truth(tmp_path, content):
    (tmp_path / "truth.csv").write_bytes(content)
    with suppress(InvalidInputError):
        truth = read_truth(tmp_path / "truth.csv").slides_by_photo
        assert truth and all(page >= 1 for slides in truth.values() for _, page in slides)
