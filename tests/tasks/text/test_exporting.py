import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.regions import DONT_CARE, NON_TEXT, TEXT, UNKNOWN
from paarvai.core.shapes import Shape
from paarvai.tasks.text.evaluation import evaluate_text
from paarvai.tasks.text.exporting import FORMATS, export_text
from paarvai.tasks.text.importing import import_photos
from paarvai.tasks.text.labels import build_item_mask
from paarvai.workspace.operations import put_shape, set_mark
from tests.imaging.private_photos import encode_photo_with_gps

INSTANCE_FORMATS = ["yolo", "yolo-obb", "yolo-seg", "voc"]
POLYGON_FORMATS = [name for name in FORMATS if name not in INSTANCE_FORMATS]
SHAPES = [
    Shape("polygon", "text", ((20.3, 20.6), (120.8, 30.1), (118.2, 60.7), (17.5, 50.2)), text='"க", 1'),
    Shape.from_box(150, 20, 300, 50, "text", "cut"),
    Shape("stroke", "erase", ((220, 10), (230, 60)), 4),
    Shape("stroke", "text", ((30, 120), (90, 90), (150, 130), (90, 170), (30, 120)), 11),  # a ring
    Shape("stroke", "non-text", ((20, 220), (300, 200)), 12),
    Shape.from_box(200, 100, 280, 140, "text"),
    Shape.from_box(260, 120, 340, 170, "dont-care"),
    Shape("polygon", "text", ((170, 150), (240, 155), (245, 180), (205, 170), (168, 185))),
]


def add_photo(collection, content, shapes=(), done=True, name="a.png"):
    item, *_ = collection.get_item_store("photos").add_source(name, content)
    collection.get_annotation_store("regions").apply(
        item.id, [*map(put_shape, shapes), set_mark("done", done)]
    )


def build_masks(collection):
    store = collection.get_annotation_store("regions")
    return [
        build_item_mask(store.read(item.id), item, 10_000)
        for item in collection.get_item_store("photos").list_items()
    ]


def export_and_import(workspace, directory, format):
    assert not export_text(workspace.collection(), directory, format).errors
    imported = workspace.collection("again", create=True)
    assert not import_photos(imported, [directory]).errors
    return imported


@pytest.mark.parametrize("done", [True, False], ids=["done", "unfinished"])
@pytest.mark.parametrize("format", POLYGON_FORMATS)
def test_round_trip_preserves_mask_and_transcriptions(
    workspace, collection, make_png, tmp_path, format, done
):
    add_photo(collection, make_png(), SHAPES, done)
    imported = export_and_import(workspace, tmp_path / "out", format)
    [before], [after] = build_masks(collection), build_masks(imported)
    unknown = before == UNKNOWN
    assert unknown.any() != done
    assert not (after[unknown] == NON_TEXT).any()
    before[unknown] = DONT_CARE
    for value in (TEXT, DONT_CARE):
        overlap = ((before == value) & (after == value)).sum() / ((before == value) | (after == value)).sum()
        assert overlap >= {"icdar": 0.9, "ppocr": 0.99}.get(format, 1)
    if format != "masks":
        [item] = imported.get_item_store("photos").list_items()
        assert {shape.text for shape in imported.get_annotation_store("regions").read(item.id).shapes} == {
            '"க", 1',
            "cut",
            "",
        }


@pytest.mark.parametrize("format", POLYGON_FORMATS)
def test_round_trip_distinguishes_unlabeled_from_textless(workspace, collection, make_png, tmp_path, format):
    collection.get_item_store("photos").add_source("a.png", make_png(0))
    add_photo(collection, make_png(1), name="b.png")
    untouched, empty = build_masks(export_and_import(workspace, tmp_path / "out", format))
    assert (untouched == UNKNOWN).all() and (empty == NON_TEXT).all()


def test_unlabeled_image_exports_as_dont_care_and_is_not_scored(collection, make_png, tmp_path):
    collection.get_item_store("photos").add_source("a.png", make_png(0))
    add_photo(collection, make_png(1), SHAPES, name="b.png")
    export_text(collection, tmp_path / "out", "masks")
    assert Image.open(tmp_path / "out/a.mask.png").convert("L").getextrema() == (128, 128)
    scores, result = evaluate_text(collection, [tmp_path / "out"], "paper")
    assert scores["images"] == 1 and scores["mean_f1"] == pytest.approx(scores["pooled_f1"])
    assert "don't-care all over, and were passed over: a.png" in result.message


@pytest.mark.parametrize("format", FORMATS)
def test_colliding_names_export_to_distinct_files(workspace, collection, make_png, tmp_path, format):
    names = ["a.png", "A.jpg", "gt_a.png", "a.mask.jpg", "a_mask.png", ".a.png", "a.b.png", "கடை\t1.png"]
    for index, name in enumerate(names):
        add_photo(collection, make_png(index), [Shape.from_box(0, 0, 10 + index, 1, "text")], name=name)
    imported = export_and_import(workspace, tmp_path / "out", format)
    assert sorted((mask == TEXT).sum() for mask in build_masks(imported)) == list(range(10, 10 + len(names)))


def test_mask_export_uses_three_gray_levels(collection, make_png, tmp_path):
    add_photo(collection, make_png(), SHAPES, done=False)
    export_text(collection, tmp_path / "out", "masks")
    mask = np.asarray(Image.open(tmp_path / "out" / "a.mask.png"))
    assert [mask[y, x] for x, y in [(60, 40), (90, 90), (300, 150), (5, 5), (160, 210)]] == [
        255,
        255,
        128,
        128,
        0,
    ]
    assert (tmp_path / "out" / "a.png").read_bytes() == make_png()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco_export_matches_pycocotools_masks(collection, make_png, tmp_path):
    add_photo(collection, make_png(), SHAPES, done=False)
    export_text(collection, tmp_path / "out", "coco")
    coco = COCO(tmp_path / "out" / "annotations.json")
    text, crowd = (
        np.any([coco.annToMask(entry) for entry in coco.loadAnns(coco.getAnnIds(iscrowd=flag))], axis=0)
        for flag in (0, 1)
    )
    [expected] = build_masks(collection)
    assert np.array_equal(crowd, np.isin(expected, (UNKNOWN, DONT_CARE)))
    assert ((text & ~crowd) != (expected == TEXT)).sum() < 40  # it rounds slanted edges in its own way


def test_images_export_upright_with_one_file_per_page(collection, tmp_path):
    exif, photo, book = Image.Exif(), io.BytesIO(), io.BytesIO()
    exif[0x0112] = 6
    stored = Image.new("RGB", (60, 40))
    stored.save(photo, "JPEG", exif=exif)
    stored.save(book, "TIFF", save_all=True, append_images=[stored])
    add_photo(collection, photo.getvalue(), name="a.JPG")
    add_photo(collection, book.getvalue(), name="b.tif")
    export_text(collection, tmp_path / "out", "coco")
    images = json.loads((tmp_path / "out" / "annotations.json").read_text())["images"]
    sizes = {image["file_name"]: (image["width"], image["height"]) for image in images}
    assert sizes == {"a.jpg": (40, 60), "b-page-1.png": (60, 40), "b-page-2.png": (60, 40)}
    for name, size in sizes.items():
        with Image.open(tmp_path / "out" / name) as written:
            assert (written.size, dict(written.getexif())) == (size, {})


def test_export_replaces_only_its_unedited_files(collection, make_png, tmp_path):
    file = tmp_path / "out" / "a.json"
    add_photo(collection, make_png())
    export_text(collection, file.parent, "labelme")
    add_photo(collection, make_png(), SHAPES[:1])
    assert not export_text(collection, file.parent, "labelme").errors
    assert len(json.loads(file.read_text())["shapes"]) == 1
    file.write_text("corrected in LabelMe")
    [error] = export_text(collection, file.parent, "labelme").errors
    assert "was kept" in error and file.read_text() == "corrected in LabelMe"


def test_export_of_empty_collection_raises(collection, tmp_path):
    with pytest.raises(InsufficientLabelsError, match="no photos"):
        export_text(collection, tmp_path / "out", "coco")


def test_empty_text_classes_import_images_unlabeled(workspace, collection, make_png, tmp_path):
    add_photo(collection, make_png(), SHAPES)
    export_text(collection, tmp_path / "out", "coco")
    imported = workspace.collection("again", create=True)
    assert not import_photos(imported, [tmp_path / "out"], text_classes=[]).errors
    assert (build_masks(imported)[0] == UNKNOWN).all()


@pytest.mark.parametrize("format", INSTANCE_FORMATS)
def test_instance_formats_round_trip_done_images_and_omit_others(
    workspace, collection, make_png, tmp_path, format
):
    boxes = [Shape.from_box(20, 30, 140, 70, "text", "OPEN"), Shape.from_box(0, 200, 320, 240, "dont-care")]
    add_photo(collection, make_png(0), boxes)
    add_photo(collection, make_png(1), name="b.png")
    add_photo(collection, make_png(2), boxes, done=False, name="c.png")
    imported = export_and_import(workspace, tmp_path / "out", format)
    assert np.array_equal(build_masks(imported), build_masks(collection)[:2])
    assert "Left out 1 unfinished" in export_text(collection, tmp_path / "out", format).message


def test_yolo_and_voc_coordinates_follow_their_conventions(collection, make_png, tmp_path):
    add_photo(collection, make_png(size=(200, 100)), [Shape.from_box(20, 30, 60, 50, "text")])
    for format in ("yolo", "voc"):
        export_text(collection, tmp_path / format, format)
    assert (tmp_path / "yolo/labels/train/a.txt").read_text() == "0 0.200000 0.400000 0.200000 0.200000\n"
    box = ElementTree.parse(tmp_path / "voc/Annotations/a.xml").find("object/bndbox")
    assert [(side.tag, side.text) for side in box] == [
        ("xmin", "21"),
        ("ymin", "31"),
        ("xmax", "60"),
        ("ymax", "50"),
    ]


def test_export_strips_gps_but_leaves_originals_in_place(collection, tmp_path):
    original = encode_photo_with_gps("JPEG")
    add_photo(collection, original, name="a.jpg")
    export_text(collection, tmp_path / "out", "coco")
    assert not Image.open(tmp_path / "out/a.jpg").getexif()

    (tmp_path / "a.jpg").write_bytes(original)
    assert not export_text(collection, tmp_path, "labelme").errors
    assert (tmp_path / "a.jpg").read_bytes() == original and (tmp_path / "a.json").exists()


def test_export_avoids_windows_device_names(collection, make_png, tmp_path):
    add_photo(collection, make_png(), name="CON.png")
    export_text(collection, tmp_path / "out", "masks")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["_CON.mask.png", "_CON.png"]
