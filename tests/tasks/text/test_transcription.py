import json

import numpy as np
import pytest

from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.quads import make_rectangle
from paarvai.synth.scenes import scene
from paarvai.tamil.script import has_tamil
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text import preannotation
from paarvai.tasks.text.detection import find_text
from paarvai.tasks.text.region_cache import RegionCache
from paarvai.tasks.text.transcription import transcribe_region

IMAGE, SHAPES = scene(0)


def assert_both_scripts_read(texts):
    exact = {shape.text for shape in SHAPES} & set(texts)
    assert {has_tamil(text) for text in exact} == {True, False}
    assert len(exact) >= 0.6 * len(SHAPES)


def test_find_adds_text_only_on_request(collection, tmp_path):
    (path := tmp_path / "shop.jpg").write_bytes(encode_jpeg(IMAGE))

    def find_regions(**options):
        find_text(collection, [path], tmp_path / "out", "auto", **options)
        return json.loads((tmp_path / "out" / "shop.json").read_bytes())["regions"]

    assert find_regions()[0].keys() == {"points", "polygon", "confidence"}
    assert_both_scripts_read(region["text"] for region in find_regions(transcribe=True))


def test_suggestions_get_their_text_over_several_calls(collection, add_scene, monkeypatch):
    monkeypatch.setattr(preannotation, "READING_SECONDS", 0.01)
    item, reference = add_scene(0, is_labeled=False), ModelReference.from_pretrained("text", "auto")
    results = [preannotation.preannotate_item(collection, item, reference, True) for _ in range(30)]
    assert results[0].unread_count > results[-1].unread_count == 0
    assert_both_scripts_read(shape.text for shape in results[-1].suggestions)
    assert not any(
        shape.text for shape in preannotation.preannotate_item(collection, item, reference).suggestions
    )


def test_vertical_text_is_read():
    shape = next(shape for shape in SHAPES if not has_tamil(shape.text))
    rotated_corners = [(y, IMAGE.shape[1] - x) for x, y in np.roll(shape.points, -1, axis=0)]
    assert transcribe_region(np.ascontiguousarray(np.rot90(IMAGE)), rotated_corners).text == shape.text


@pytest.mark.parametrize("box", [(10, 10, 150, 40), (0, 0, 1, 1), (190, 5, 260, 30)])
def test_region_without_text_gives_none(box):
    assert transcribe_region(np.full((100, 200, 3), 200, np.uint8), make_rectangle(*box)) == ("", 0.0)


def test_region_cache_tolerates_only_a_small_shift():
    cache, corners = RegionCache(), make_rectangle(0, 0, 100, 20)
    cache.put(corners, "a")
    assert (cache.get(corners + 2), cache.get(corners + 5)) == ("a", None)
