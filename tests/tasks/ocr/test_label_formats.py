import shutil
import unicodedata
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from paarvai.core.errors import InsufficientLabelsError, InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.formats.tesseract_box import BoxEntry, format_glyph_rows, format_line_rows, parse_boxes
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.tamil import read, script
from paarvai.tasks.ocr.exporting import export_tamil
from paarvai.tasks.ocr.glyph_labels import (
    GLYPH_LAYER,
    get_class_name,
    list_glyph_items,
    validate_glyph_shape,
)
from paarvai.tasks.ocr.glyphs.text_alignment import propose_labels_from_text
from paarvai.tasks.ocr.importing import import_tamil
from paarvai.tasks.ocr.input_files import decode_directory_name, encode_directory_name
from paarvai.tasks.ocr.line_geometry import crop_line_image
from paarvai.tasks.ocr.line_labels import get_confirmed_lines
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from paarvai.workspace.operations import put_shape
from tests.glyph_images import LINES, TEXT, generate_handwritten_glyph, generate_page, write_glyph

SIZES = [(200, 100)]
GLYPH_ROWS = "ெ 10 20 30 60 0\nக 30 20 60 50 0\nா 60 20 80 50 0\n"
# One line, "கொடி 1", in each of the ways that Tesseract's tools write it.
STYLES = {
    "wordstr": "WordStr 10 20 150 60 0 #கொடி 1 \n\t 151 20 155 60 0\n",
    "lstmbox": "".join(f"{symbol} 10 20 150 60 0\n" for symbol in "கொடி 1\t"),
    "text2image": "க 10 20 60 60 0\nொ 60 20 80 50 0\nடி 80 20 110 50 0\n  110 20 130 60 0\n"
    "1 130 20 150 60 0\n\t 150 60 151 61 0\n",
}
TEXT_VARIANTS = {
    "with a byte-order mark": lambda text: "\ufeff" + text,
    "on Windows": lambda text: text.replace("\n", "\r\n"),
    "with blank rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "in other letter case": str.upper,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "with joiners": lambda text: text.replace("ி", "ி\u200c"),
}


def list_glyphs(collection):
    store = collection.get_annotation_store(GLYPH_LAYER)
    return [shape for _, item in list_glyph_items(collection) for shape in store.read(item.id).shapes]


def list_line_texts(collection):
    items = collection.get_item_store(PAGE_STORE).list_items()
    return [line.text for item in items for line in get_confirmed_lines(collection, item)]


def add_labeled_page(collection, image):
    (item,) = collection.get_item_store(PAGE_STORE).add_source("scan.v2.png", png(image))
    shapes = propose_labels_from_text(collection, item, get_pretrained_model("paper").load(), TEXT).shapes
    collection.get_annotation_store(GLYPH_LAYER).apply(item.id, [put_shape(shape) for shape in shapes])
    return item, shapes


def export_and_import(collection, format, directory):
    assert not export_tamil(collection, directory, format).errors
    other = collection.workspace.collection("other", create=True)
    assert not import_tamil(other, [directory]).errors
    return other


@pytest.fixture
def write_sidecar(tmp_path, make_png):
    """`write_sidecar(name, text)` writes a label file beside an image, and returns the input paths."""

    def write(name, text):
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / "in" / "a.png").write_bytes(make_png(0, SIZES[0]))
        (tmp_path / "in" / name).write_bytes(text.encode())
        return [tmp_path / "in"]

    return write


def test_box_origin_is_bottom_left_and_glyph_rows_stay_separate():
    box_file = parse_boxes(GLYPH_ROWS, SIZES)
    assert (box_file.glyphs[0], len(box_file.glyphs), box_file.lines) == (
        BoxEntry("ெ", (10, 40, 30, 80)),
        3,
        [],
    )
    assert format_glyph_rows(box_file.glyphs, 100) == GLYPH_ROWS


@pytest.mark.parametrize("style", STYLES)
def test_every_box_style_gives_the_line_and_only_separate_boxes_give_glyphs(style):
    box_file = parse_boxes(STYLES[style], SIZES)
    assert [(line.text.strip(), line.box) for line in box_file.lines] == [("கொடி 1", (10, 40, 150, 80))]
    assert [glyph.text for glyph in box_file.glyphs] == (["கொ", "டி", "1"] if style == "text2image" else [])


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
@pytest.mark.parametrize("name", ["a.gt.txt", *(f"a.box/{style}" for style in STYLES)])
def test_label_file_variants_give_the_same_line(collection, write_sidecar, name, variant):
    name, _, style = name.partition("/")
    transform = TEXT_VARIANTS[variant]
    paths = write_sidecar(
        name.upper() if transform is str.upper else name, transform(STYLES.get(style, "கொடி 1\n"))
    )
    assert not import_tamil(collection, paths).errors
    assert list_line_texts(collection) == ["கொடி 1"]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("க 1 2 3 4 0\nக,1,2,3,4", "row 2: “க,1,2,3,4” is not"),
        ("க 300 2 330 40 0", "outside the image"),
        ("க 1 2 3 4 1", "for page 1"),
        ("கக 1 2 9 9 0\nகக 9 2 19 9 0\nக 19 2 29 9 0", "unlike “கக” (2 left out)"),
    ],
)
def test_invalid_box_file_is_reported_and_its_image_is_imported(collection, write_sidecar, rows, reason):
    (error,) = import_tamil(collection, write_sidecar("a.box", rows)).errors
    assert reason in error
    assert len(collection.get_item_store(PAGE_STORE).list_items()) == 1


@pytest.mark.parametrize("name", ["a.box", "a.gt.txt"])
def test_empty_label_file_is_counted(collection, write_sidecar, name):
    assert "Left out 1 (an empty" in import_tamil(collection, write_sidecar(name, "\n")).message


def test_label_file_without_an_image_is_an_error(collection, write_sidecar):
    write_sidecar("lost.gt.txt", "கொடி")
    (directory,) = write_sidecar("a.gt.txt", "கொடி")
    (directory / "a.png").rename(directory / "a.bin.png")
    result = import_tamil(collection, sorted(directory.iterdir()))
    assert (list_line_texts(collection), result.errors) == (
        ["கொடி"],
        ["lost.gt.txt: no picture of that name came with it"],
    )


def test_box_file_replaces_earlier_import_but_not_manual_labels(collection, write_sidecar):
    import_tamil(collection, write_sidecar("a.box", GLYPH_ROWS))
    (item,) = collection.get_item_store(PAGE_STORE).list_items()
    collection.get_annotation_store(GLYPH_LAYER).apply(
        item.id, [put_shape(replace(list_glyphs(collection)[1], text="ச"))]
    )
    result = import_tamil(collection, write_sidecar("a.box", GLYPH_ROWS.replace("ெ 10", "ே 11")))
    assert sorted(shape.text for shape in list_glyphs(collection)) == ["ச", "ா", "ே"]
    assert "Left out 1 (a glyph that someone has labelled here): a.png" in result.message


NUMBER = st.one_of(st.integers(-5, 120), st.integers(), st.sampled_from(["1.5", "௧", "", "nan"])).map(str)
SYMBOL = st.one_of(st.sampled_from([*"கொி்ெ1 \t\u200c", "WordStr"]), st.text(max_size=3))
SIDES = st.one_of(st.lists(st.integers(0, 99).map(str), min_size=4, max_size=4), st.lists(NUMBER, max_size=6))
ROW = st.tuples(SYMBOL, SIDES.map(" ".join), st.sampled_from(["", "0", "1", "0 #கொ", "0 #"])).map(" ".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.one_of(st.text(), st.lists(ROW, max_size=6).map("\n".join)))
def test_arbitrary_box_file_gives_boxes_in_bounds_or_an_error(content):
    try:
        box_file = parse_boxes(content, SIZES * 2)
    except InvalidInputError as error:
        assert str(error).startswith("row ")
        return
    for entry in (*box_file.glyphs, *box_file.lines):
        left, top, right, bottom = entry.box
        assert 0 <= left <= right <= 200 and 0 <= top <= bottom <= 100 and entry.page < 2


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(sorted(script.LABELS)), min_size=1, max_size=8))
def test_labels_round_trip_through_a_box_file(labels):
    entries = [BoxEntry(label, (10 * index, 5, 10 * index + 9, 40)) for index, label in enumerate(labels)]
    assert parse_boxes(format_glyph_rows(entries, 100), SIZES).glyphs == entries
    assert parse_boxes(format_line_rows(entries, 100), SIZES).lines == entries


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.one_of(st.text(max_size=4), st.from_regex(r"[uU]\+[0-9A-Fa-f]{4}", fullmatch=True)))
def test_arbitrary_directory_name_gives_a_label_or_an_error(name):
    try:
        validate_glyph_shape(Shape.from_box(0, 0, 1, 1, "glyph", decode_directory_name(name)))
    except InvalidInputError as error:
        assert "label" in str(error) or "is not a" in str(error)


def test_directory_names_are_unique_and_portable():
    names = {label: encode_directory_name(label) for label in ("", *script.LABELS)}
    assert all(decode_directory_name(name) == label for label, name in names.items())
    assert len({name.lower() for name in names.values()}) == len(names)
    assert not set("".join(names.values())) & set('\\/:*?"<>|.')


def test_class_directories_round_trip_and_a_relabeled_glyph_moves(collection, tmp_path):
    item, shapes = add_labeled_page(collection, generate_page())
    write_glyph(tmp_path / "set" / "அ" / "w1_a.png", generate_handwritten_glyph("அ", 0))
    write_glyph(tmp_path / "set" / "ஆ" / "w1_a.png", generate_handwritten_glyph("அ", 0))
    import_tamil(collection, [tmp_path / "set"])
    export_tamil(collection, tmp_path / "out", "folders")
    collection.get_annotation_store(GLYPH_LAYER).apply(
        item.id, [put_shape(replace(shapes[0], label="noise", text=""))]
    )
    other = export_and_import(collection, "folders", tmp_path / "out")
    assert Counter(map(get_class_name, list_glyphs(other))) == Counter(
        map(get_class_name, list_glyphs(collection))
    )
    assert len(list_glyphs(other)) == len(shapes) + 2
    assert read(next((tmp_path / "out" / "டி").iterdir()), unit="glyph").text == "டி"


def test_box_export_round_trips_in_reading_order(collection, tmp_path):
    (item,) = collection.get_item_store(PAGE_STORE).add_source("a.png", png(generate_page(skew=2)))
    shapes = propose_labels_from_text(collection, item, get_pretrained_model("paper").load(), TEXT).shapes
    noise = Shape.from_box(1, 1, 5, 5, "noise")
    collection.get_annotation_store(GLYPH_LAYER).apply(
        item.id, [put_shape(shape) for shape in (noise, *shapes[::-1])]
    )
    assert "Left out 1 (noise" in export_tamil(collection, tmp_path / "out", "box").message
    imported = list_glyphs(export_and_import(collection, "box", tmp_path / "out"))
    assert [shape.text for shape in imported] == [shape.text for shape in shapes]
    assert (
        np.abs(np.subtract(*([shape.get_bounds() for shape in group] for group in (imported, shapes)))).max()
        <= 0.5
    )


@pytest.mark.parametrize("format", ["lines", "wordstr"])
def test_lines_are_exported_upright_and_round_trip(collection, tmp_path, format):
    add_labeled_page(collection, np.rot90(generate_page(skew=3), 2).copy())
    other = export_and_import(collection, format, tmp_path / "out")
    assert list_line_texts(other) == list(LINES)
    item = other.get_item_store(PAGE_STORE).list_items()[0]
    assert item.name.count(".") == 1
    line_image = crop_line_image(
        other.get_item_store(PAGE_STORE).load_image(item), get_confirmed_lines(other, item)[0].get_outline()
    )
    assert read(line_image, "paper", "line").text == LINES[0]


def test_single_digit_among_line_images_stays_a_line(collection, tmp_path):
    for name, text in (("a", LINES[0]), ("b", "4")):
        (tmp_path / f"{name}.png").write_bytes(png(generate_page([text])[100:-100]))
        (tmp_path / f"{name}.gt.txt").write_text(text, encoding="utf-8")
    import_tamil(collection, sorted(tmp_path.glob("*.png")))
    assert list_line_texts(export_and_import(collection, "lines", tmp_path / "out")) == [LINES[0], "4"]
    assert (decode(tmp_path / "out" / "a.png") == decode(tmp_path / "a.png")).all()


def test_export_needs_labels_and_overwrites_only_with_force(paarvai, collection, write_sidecar, tmp_path):
    with pytest.raises(InsufficientLabelsError, match="no finished lines"):
        export_tamil(collection, tmp_path / "out", "lines")
    (directory,) = write_sidecar("a.box", GLYPH_ROWS + "\n")
    paarvai("import", "tamil", directory)
    shutil.copytree(directory, tmp_path / "out")
    result = paarvai("export", "tamil", "--format", "box", "--out", tmp_path / "out")
    assert result.exit_code == 1 and "a.box already exists" in result.stderr
    assert (tmp_path / "out" / "a.box").read_bytes() == (directory / "a.box").read_bytes()
    assert paarvai("export", "tamil", "--format", "box", "--out", tmp_path / "out", "--force").exit_code == 0
    assert (tmp_path / "out" / "a.box").read_text("utf-8") == GLYPH_ROWS


def test_exported_page_has_no_gps_metadata(collection, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    Image.new("RGB", SIZES[0], "white").save(tmp_path / "a.jpg", exif=exif)
    (tmp_path / "a.box").write_text(GLYPH_ROWS + STYLES["wordstr"], "utf-8")
    import_tamil(collection, [tmp_path / "a.jpg"])
    export_tamil(collection, tmp_path / "out", "wordstr")
    with Image.open(tmp_path / "a.jpg") as original, Image.open(tmp_path / "out" / "a.jpg") as exported:
        assert original.getexif() and not exported.getexif()
