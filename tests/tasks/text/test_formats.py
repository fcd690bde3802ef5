import base64
import io
import json

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask as coco_masks

from paarvai.core.errors import InvalidInputError
from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT, UNKNOWN
from paarvai.imaging.encode import png
from paarvai.tasks.text.classes import infer_text_classes
from paarvai.tasks.text.importing import import_photos, label_classes
from paarvai.tasks.text.labels import build_item_mask
from tests.annotation_samples import (
    CORNERS,
    SAMPLES,
    SIZE,
    WORD_MASK,
    make_coco,
    make_cvat,
    make_label_studio,
    make_labelme,
)

BOX = {"bbox": [20, 30, 40, 20]}
LOGO = {"bbox": [100, 0, 10, 10], "category_id": 2}
ICDAR = SAMPLES["icdar 2015"][1]


@pytest.fixture
def write_inputs(tmp_path, make_png):
    """Writes files, and a picture `a.png` unless they bring their own."""

    def write(files):
        has_image = any(name.endswith(("a.png", "a.jpg")) and "mask" not in name for name in files)
        for name, content in ({} if has_image else {"a.png": make_png(0, SIZE)}).items() | files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "in"

    return write


def read_all_labels(collection):
    return [
        collection.get_annotation_store("regions").read(item.id)
        for item in collection.get_item_store("photos").list_items()
    ]


def build_mask(collection, index=0):
    return build_item_mask(
        read_all_labels(collection)[index], collection.get_item_store("photos").list_items()[index], 1000
    )


@pytest.mark.parametrize("variant", ["plain", "on Windows"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_every_format_imports_expected_mask_and_transcription(collection, write_inputs, sample, variant):
    name, text = SAMPLES[sample]
    if variant == "on Windows":
        name, text = name.upper(), "\ufeff" + f"\n{text}\n\n".replace("\n", "\r\n")
    assert not import_photos(collection, [write_inputs({name: text})]).errors
    assert np.array_equal(build_mask(collection), np.where(WORD_MASK, TEXT, NON_TEXT))
    has_text = "சொல்" in text or json.dumps("சொல்") in text
    assert [shape.text for shape in read_all_labels(collection)[0].shapes] == ["சொல்" if has_text else ""]


@pytest.mark.parametrize("name", ["a.mask.png", "a_mask.png", "masks/a.png"])
@pytest.mark.parametrize("level", [np.uint8(255), np.uint8(1), np.uint16(65535)])
def test_mask_files_are_imported(collection, write_inputs, name, level):
    import_photos(collection, [write_inputs({name: png(WORD_MASK * level)})])
    assert len(read_all_labels(collection)) == 1
    assert np.array_equal(build_mask(collection) == TEXT, WORD_MASK)


def test_coco_compressed_rle_matches_pycocotools(collection, write_inputs):
    area = np.random.default_rng(0).random((10, 20)).repeat(10, 0).repeat(10, 1) > 0.5
    packed = coco_masks.encode(np.asfortranarray(area))
    crowd = {"segmentation": {**packed, "counts": packed["counts"].decode()}, "iscrowd": 1}
    import_photos(collection, [write_inputs({"all.json": make_coco(crowd)})])
    assert np.array_equal(build_mask(collection) == DONT_CARE, area)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "20,30,60,30,60,50,20,50,Latin,###"),
        ("a.txt", '20 30 60 50 "###"'),
        ("a.gt", "0 1 20 30 40 20 0"),
        ("Label.txt", f'a.png\t[{{"transcription": "x", "points": {CORNERS}, "difficult": true}}]'),
        ("a.json", make_labelme({"label": "__ignore__"})),
        ("a.json", make_labelme({"flags": {"illegible": True}})),
    ],
)
def test_dont_care_markers_are_recognized(collection, write_inputs, name, text):
    import_photos(collection, [write_inputs({name: text})])
    assert np.array_equal(build_mask(collection), np.where(WORD_MASK, DONT_CARE, NON_TEXT))


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", "0 0.5 0.5 0.2 0.1 0.93", "without a confidence"),
        ("a.txt", "1,20,30,60,50", "line 1 of a.txt"),
        ("a.txt", ICDAR.encode("utf-16"), "not UTF-8"),
        ("a.txt", "300,200,400,200,400,250,300,250,far\n" + ICDAR, "larger copy"),
        ("a.gt", "0 0 20 30 40 20 45", "line 1 of a.gt"),
        ("a.xml", "<svg/>", "its root is 'svg'"),
        ("all.xml", "<annotations><track/></annotations>", "CVAT for video"),
        ("all.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations></annotations>', "entities"),
        (
            "all.xml",
            make_cvat('<mask label="text" rle="1" left="0" top="0" width="1e5" height="1e5"/>'),
            "limit",
        ),
        ("all.json", make_coco(BOX)[:-9], "not valid JSON"),
        ("all.json", make_coco({}), "'bbox' is missing"),
        ("all.json", make_coco(BOX, size=(640, 640)), "640 × 640 pixels, and this one has 200 × 100"),
        ("all.json", make_coco(BOX, size=(100, 200)), "100 × 200 pixels"),
        ("all.json", '[{"annotation_id": 1}]', "JSON-MIN"),
        ("a.mask.png", png(WORD_MASK * np.uint8(200)), "level 200"),
        ("a.mask.png", png(np.dstack([WORD_MASK * np.uint8(255)] * 4)), "transparency"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_unusable_label_file_is_reported_and_image_stays_unlabeled(
    collection, write_inputs, name, content, reason
):
    [error] = import_photos(collection, [write_inputs({name: content})]).errors
    assert reason in error
    assert not read_all_labels(collection)[0].done


@pytest.mark.parametrize(
    ("text_classes", "word", "logo", "expected_note"),
    [
        (
            None,
            TEXT,
            DONT_CARE,
            "Made 1 region don't-care, since nobody said if their classes are text: logo (1)",
        ),
        (["Text"], TEXT, NON_TEXT, "Skipped 1 region whose classes are not text: logo (1)"),
        (["logo"], NON_TEXT, TEXT, "not text: text (1)"),
        (["*"], TEXT, TEXT, "1 picture came with labels (COCO)."),
    ],
)
def test_text_classes_select_foreground(collection, write_inputs, text_classes, word, logo, expected_note):
    result = import_photos(collection, [write_inputs({"all.json": make_coco(BOX, LOGO)})], text_classes)
    assert expected_note in result.message and not result.errors
    assert (build_mask(collection)[40, 40], build_mask(collection)[5, 105]) == (word, logo)


def test_dataset_without_text_class_stays_unlabeled(collection, write_inputs, make_png):
    files = {"a.json": make_labelme({"label": "bus"}), "b.json": make_labelme(), "b.png": make_png(1, SIZE)}
    [error] = import_photos(collection, [write_inputs(files)]).errors
    assert "bus (1)" in error and "--text-class" in error
    assert [entry.done for entry in read_all_labels(collection)] == [False, False]


def test_unknown_text_class_aborts_import(collection, write_inputs):
    with pytest.raises(InvalidInputError, match=r"No region has the class txet\. There are: text, logo"):
        import_photos(collection, [write_inputs({"all.json": make_coco(BOX, LOGO)})], ["txet"])
    assert not read_all_labels(collection)


def test_label_classes_counts_regions(write_inputs):
    assert label_classes([write_inputs({"a.txt": ICDAR})]) == {}
    assert label_classes([write_inputs({"all.json": make_coco(BOX, LOGO, LOGO), "bad.xml": "<"})]) == {
        "logo": 2,
        "text": 1,
    }
    names = ["Text", "printed_text", "TextLine", "non-text", "texture", "bus", "உரை"]
    assert infer_text_classes(names) == ["Text", "printed_text", "TextLine", "உரை"]


def test_skipped_entries_are_counted_and_named(collection, write_inputs):
    shapes = '<polyline label="text" points="1,2;3,4;5,9"/><tag label="day"/>'
    files = {"all.xml": make_cvat(shapes), "gone.txt": ICDAR, "notes.json": "{}"}
    message = import_photos(collection, [write_inputs(files)]).message
    for part in (
        "tag (1)",
        "point or line of text (1)",
        "1 missing picture: gone",
        "without labels: notes.json",
    ):
        assert part in message


def test_label_studio_prefers_ground_truth_and_skips_cancelled_tasks(collection, write_inputs):
    [task] = json.loads(SAMPLES["studio polygon"][1])
    submissions = [{**task["annotations"][0], "ground_truth": True}, {"result": [], "updated_at": "2030"}]
    import_photos(
        collection, [write_inputs({"all.json": make_label_studio(annotations=[{"was_cancelled": True}])})]
    )
    assert not read_all_labels(collection)[0].done
    result = import_photos(
        collection, [write_inputs({"all.json": make_label_studio(annotations=submissions)})]
    )
    assert np.array_equal(build_mask(collection) == TEXT, WORD_MASK)
    assert "other annotation of the same picture (1)" in result.message


def test_labels_of_a_resized_copy_are_scaled(collection, write_inputs):
    result = import_photos(
        collection, [write_inputs({"all.json": make_coco({"bbox": [10, 15, 20, 10]}, size=(100, 50))})]
    )
    assert np.array_equal(build_mask(collection) == TEXT, WORD_MASK)
    assert "resized copy" in result.message


def encode_rotated_png(orientation, word):
    """A photo whose stored pixels show `word`, and where that is when it stands upright."""
    exif, photo = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.fromarray(word).save(photo, "PNG", exif=exif)
    return photo.getvalue(), np.asarray(ImageOps.exif_transpose(Image.open(photo)))


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize(
    "file",
    [{"all.json": make_coco({"bbox": [140, 30, 40, 20]})}, {"a.txt": '140 30 180 50 "a"'}],
    ids=["size", "reach"],
)
def test_labels_drawn_before_exif_rotation_are_rotated(collection, write_inputs, orientation, file):
    photo, upright = encode_rotated_png(orientation, WORD_MASK[:, ::-1])
    result = import_photos(collection, [write_inputs({"a.png": photo, **file})])
    assert np.array_equal(build_mask(collection) == TEXT, upright)
    assert "were turned" in result.message


@pytest.mark.parametrize(
    ("file", "is_ambiguous"),
    [({"all.json": make_coco(BOX, size=(100, 200))}, False), ({"a.txt": ICDAR}, True)],
)
def test_upright_labels_are_not_rotated(collection, write_inputs, file, is_ambiguous):
    result = import_photos(collection, [write_inputs({"a.png": encode_rotated_png(6, WORD_MASK)[0], **file})])
    assert np.array_equal(np.argwhere(build_mask(collection) == TEXT), np.argwhere(WORD_MASK))
    assert ("before or after" in result.message) == is_ambiguous


@pytest.mark.parametrize(
    "files",
    [
        {"gt/train/a.txt": ICDAR},
        {"annotations/instances_train.json": make_coco(BOX)},
        {"all.json": make_coco(BOX, name="C:\\data\\train\\a.png")},
        {"all.xml": SAMPLES["cvat polygon"][1].replace("<image ", '<image subset="Train" ')},
    ],
    ids=["mirrored folders", "coco's layout", "another machine's path", "cvat subset"],
)
def test_same_name_in_two_directories_is_disambiguated(collection, write_inputs, make_png, files):
    train = make_png(0, SIZE)
    images = {"images/train/a.png": train, "images/test/a.png": make_png(1, SIZE)}
    assert not import_photos(collection, [write_inputs({**images, **files})]).errors
    store = collection.get_item_store("photos")
    done = [
        item
        for item, entry in zip(store.list_items(), read_all_labels(collection), strict=True)
        if entry.done
    ]
    assert [store.get_source_path(item).read_bytes() for item in done] == [train]


def test_ambiguous_image_name_is_reported(collection, write_inputs, make_png):
    files = {"x/a.png": make_png(0, SIZE), "y/a.png": make_png(1, SIZE), "all.json": make_coco(BOX)}
    assert "could label x/a.png or y/a.png" in import_photos(collection, [write_inputs(files)]).errors[0]
    assert not any(entry.done for entry in read_all_labels(collection))


def test_labels_of_missing_image_do_not_match_sibling_directory(collection, write_inputs, make_png):
    files = {"train/a.txt": ICDAR, "train/b.png": make_png(0, SIZE), "test/a.png": make_png(1, SIZE)}
    assert "1 missing picture: a" in import_photos(collection, [write_inputs(files)]).message
    assert not any(entry.done for entry in read_all_labels(collection))


def test_text_class_may_occur_only_on_missing_images(collection, write_inputs):
    files = {"all.json": make_coco(BOX), "more.json": make_coco(LOGO, name="gone.png")}
    assert not import_photos(collection, [write_inputs(files)], ["text", "logo"]).errors


def test_duplicate_image_with_other_labels_is_reported(collection, write_inputs, make_png):
    files = {"a.txt": ICDAR, "b.png": make_png(0, SIZE), "b.txt": ""}
    [error] = import_photos(collection, [write_inputs(files)]).errors
    assert "copy of a.png" in error and (build_mask(collection) == TEXT).any()


@pytest.mark.parametrize("file_name", ["a.png", "all.json"])
def test_single_path_imports_its_counterpart(collection, write_inputs, make_png, file_name):
    files = {"all.json": make_coco(BOX), "b.png": make_png(1), "b.txt": "broken", "junk.json": '{"shapes'}
    assert not import_photos(collection, [write_inputs(files) / file_name]).errors
    assert [entry.done for entry in read_all_labels(collection)] == [True]


def test_label_files_match_existing_items_by_name(collection, write_inputs):
    import_photos(collection, [write_inputs({})])
    result = import_photos(collection, [write_inputs({"later/all.json": make_coco(BOX)}) / "later"])
    assert "by name: a.png" in result.message
    assert np.array_equal(build_mask(collection) == TEXT, WORD_MASK)


def test_predictions_are_not_imported_as_labels(paarvai, collection, write_inputs):
    photos = write_inputs({})
    paarvai("find", photos, "--out", photos, "--method", "paper")
    assert "without labels: a.json, a.mask.png" in import_photos(collection, [photos]).message
    assert not read_all_labels(collection)[0].done


def test_evaluate_gives_same_score_for_coco_and_masks(paarvai, write_inputs, tmp_path):
    photos = write_inputs({"all.json": make_coco(BOX, LOGO)})
    assert paarvai("import", "text", photos, "--text-class", "text").exit_code == 0
    assert paarvai("export", "text", "--format", "masks", "--out", tmp_path / "out").exit_code == 0
    scores = [
        json.loads(paarvai("evaluate", "text", *arguments, "--method", "paper", "--json").stdout)
        for arguments in ([photos, "--text-class", "text"], [tmp_path / "out"])
    ]
    assert scores[0]["images"] == 1
    assert scores[0]["pooled_f1"] == scores[1]["pooled_f1"]


@pytest.mark.parametrize(
    ("name", "content", "expected_name"),
    [
        ("all.json", make_coco(BOX, {"id": 4711, "bbox": []}), "annotation 4711"),
        ("all.json", make_coco(BOX, {**BOX, "text": "a" * 10_001}), "annotation 2"),
        ("a.json", make_labelme({}, {"points": [[0, 0], [9, 0], [9, "nan"]]}), "shape 2"),
        (
            "all.xml",
            make_cvat('<box label="text"/><box label="text" xtl="20" ytl="30" xbr="60" ybr="50"/>'),
            "box 1",
        ),
        ("a.txt", "1,2,3,4,five\n" + ICDAR * 2, "line 1"),
        ("a.txt", "0 0.2 0.4 0.2 0.2\n0 0.5 0.5", "line 2"),
        ("Label.txt", f'a.png\t[{{"points": {CORNERS}}}, {{}}]', "region 2 on line 1"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_invalid_region_is_named_and_leaves_background_unknown(
    collection, write_inputs, name, content, expected_name
):
    [error] = import_photos(collection, [write_inputs({name: content})], ["*"]).errors
    assert f"{expected_name} of {name}" in error
    assert np.array_equal(build_mask(collection), np.where(WORD_MASK, TEXT, UNKNOWN))


@pytest.mark.parametrize(
    "files",
    [
        {"all.xml": make_cvat("")},
        {"all.xml": make_cvat('<tag label="day"/>')},
        {"all.xml": make_cvat('<polyline label="text" points="1,2;3,4"/>')},
        {"all.json": make_coco()},
        {"all.json": make_coco({"bbox": [500, 500, 9, 9]})},
        {"all.json": make_label_studio({"choices": ["blurred"]})},
        {"a.xml": "<PcGts><Page><TextRegion/></Page></PcGts>"},
        {"a.txt": "", "b.txt": "0 0.5 0.5 0.2 0.2", "classes.txt": "bus"},
    ],
    ids=["cvat", "tag", "polyline", "coco", "outside", "choices", "page xml", "yolo buses"],
)
def test_absent_or_skipped_labels_do_not_mean_no_text(collection, write_inputs, files):
    import_photos(collection, [write_inputs(files)])
    assert (build_mask(collection) == UNKNOWN).all()


def test_evaluate_excludes_image_with_incomplete_labels(paarvai, write_inputs):
    directory = write_inputs({"all.json": make_coco(BOX, {"id": 4711, "bbox": []})})
    result = paarvai("evaluate", "text", directory, "--method", "paper")
    assert result.exit_code == 1 and "incomplete, because annotation 4711" in result.stderr


@pytest.mark.parametrize(
    "row",
    ["1 0.2 0.4 0.2 0.2", "1 0.1 0.3 0.3 0.3 0.3 0.5 0.1 0.5", "1,0.2,0.4,0.2,0.2", "1;0,2;0,4;0,2;0,2"],
)
@pytest.mark.parametrize(
    "class_file",
    [
        {"data.yaml": "names: [no, text]"},
        {"set.yml": "names:\n  1: text"},
        {"labels/train/classes.txt": "a\ntext"},
    ],
)
def test_yolo_rows_take_their_class_from_the_class_file(collection, write_inputs, make_png, row, class_file):
    files = {"images/train/a.png": make_png(0, SIZE), "labels/train/a.txt": row, **class_file}
    result = import_photos(collection, [write_inputs(files)])
    assert (result.message, result.errors) == ("Added 1 picture. 1 picture came with labels (YOLO).", [])
    assert np.array_equal(build_mask(collection), np.where(WORD_MASK, TEXT, NON_TEXT))


def test_palette_mask_is_read_by_index(collection, write_inputs):
    image = Image.fromarray(WORD_MASK.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    image.save(file := io.BytesIO(), "PNG")
    import_photos(collection, [write_inputs({"a.mask.png": file.getvalue()})])
    assert np.array_equal(build_mask(collection), np.where(WORD_MASK, TEXT, NON_TEXT))


def test_label_studio_upload_name_matches_original_file_name(collection, write_inputs, make_png):
    export = SAMPLES["studio polygon"][1].replace("0a1b2c3d-a.png", "0a1b2c3d-sign_1_a.png")
    import_photos(collection, [write_inputs({"sign (1) a.png": make_png(0, SIZE), "all.json": export})])
    assert np.array_equal(build_mask(collection) == TEXT, WORD_MASK)


def test_labelme_embedded_image_is_added_once(collection, make_png, tmp_path):
    document = json.loads(make_labelme({})) | {"imageData": base64.b64encode(make_png(0, SIZE)).decode()}
    (tmp_path / "a.json").write_text(json.dumps(document))
    for _ in range(2):
        assert not import_photos(collection, [tmp_path / "a.json"]).errors
    [item] = (store := collection.get_item_store("photos")).list_items()
    assert (item.name, store.get_source_path(item).read_bytes()) == ("a.png", make_png(0, SIZE))
    assert np.array_equal(build_mask(collection) == TEXT, WORD_MASK)


@pytest.mark.parametrize(
    "content",
    [ICDAR * 20_001, ICDAR.replace("சொல்", "a" * 10_001), ICDAR + "a" * 1_000_001],
    ids=["rows", "text", "row"],
)
def test_oversized_icdar_file_is_rejected(collection, write_inputs, content):
    [error] = import_photos(collection, [write_inputs({"gt_a.txt": content})]).errors
    assert "limit" in error and not read_all_labels(collection)[0].shapes
