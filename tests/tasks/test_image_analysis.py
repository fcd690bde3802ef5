import cv2
import numpy as np
import pytest

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.imaging.quads import compute_homography, make_rectangle, measure_sides
from paarvai.synth.decks import generate_deck
from paarvai.synth.typeset import render_text
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.auto.script_identification import read_tamil_in_crop
from paarvai.tamil.scoring import Errors
from paarvai.tasks.analysis.drafts import add_draft_lines
from paarvai.tasks.analysis.image_analysis import ImageAnalysis, TextDetection, analyze_image, read_regions
from paarvai.tasks.ocr.line_labels import LINE_LAYER
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from paarvai.tasks.rectification import estimate_text_corners, rectify_text
from paarvai.tasks.slides.library import DECKS
from tests.printed import LINES, TEXT, generate_scan

READER = LineReader.get_pretrained()
SIGN = "பொது நூலகம் படிப்பகம்"


def colorize_bitmap(bitmap, foreground=(250, 220, 60), background=(20, 60, 130), margin=12):
    alpha = np.pad(bitmap, margin)[..., None] / 255
    return (background + np.subtract(foreground, background) * alpha).astype(np.uint8)


def is_close(text, lines):
    return Errors.of(text, " ".join(lines)).cer < 0.1


def test_estimate_text_corners_recovers_perspective():
    flat = colorize_bitmap(render_text("MINIMUM HEIGHT LIMIT", size=60).bitmap, margin=4)
    expected = np.array([(40, 40), (560, 62), (556, 94), (32, 102)], float)
    matrix = compute_homography(make_rectangle(0, 0, *flat.shape[1::-1]), expected)
    photo = cv2.warpPerspective(flat, matrix, (600, 150), borderMode=cv2.BORDER_REPLICATE)
    rectangle = make_rectangle(32, 42, 560, 104)
    estimated = estimate_text_corners(photo, rectangle)
    assert np.abs(estimated - expected).max() < 11 < np.abs(rectangle - expected).max() - 8
    assert (estimated[2, 1] - estimated[1, 1]) / (estimated[3, 1] - estimated[0, 1]) == pytest.approx(
        32 / 62, abs=0.12
    )


def test_estimate_text_corners_keeps_frontal_line():
    flat = colorize_bitmap(render_text("MINIMUM HEIGHT LIMIT", size=40).bitmap)
    corners = make_rectangle(8, 8, flat.shape[1] - 8, len(flat) - 8)
    assert estimate_text_corners(flat, corners) == pytest.approx(corners, abs=2)


@pytest.mark.parametrize("corners", [(0, 0, 1, 1), (-5, -5, 90, 3), (58, 0, 60, 40), (0, 20, 60, 20)])
def test_rectify_text_accepts_degenerate_and_clipped_regions(corners):
    image = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    view = rectify_text(image, estimate_text_corners(image, make_rectangle(*corners)))
    assert view.size and not read_tamil_in_crop(view, READER).lines


@pytest.mark.parametrize(
    ("foreground", "background"), [((255, 255, 255), (150, 30, 30)), ((220, 40, 40), (20, 140, 60))]
)
def test_read_tamil_in_crop_handles_isoluminant_colors(foreground, background):
    assert is_close(
        SIGN,
        [read_tamil_in_crop(colorize_bitmap(render_text(SIGN).bitmap, foreground, background), READER).text],
    )


@pytest.mark.parametrize("text", ["Public library and reading room", "Открыто ежедневно", "公共图书馆阅览室"])
def test_read_tamil_in_crop_rejects_other_scripts(text):
    crop = np.full((60, 620, 3), 240, np.uint8)
    cv2.putText(crop, text, (15, 42), (20, 20, 20), cv2.FontFace("uni"), 34)
    assert crop.min() < 100 and not read_tamil_in_crop(crop, READER).lines


@pytest.mark.parametrize("quarter_turns", range(4))
def test_read_regions_handles_every_rotation(quarter_turns):
    image = np.rot90(colorize_bitmap(render_text(SIGN).bitmap, margin=30), quarter_turns).copy()
    [detection] = read_regions(image, [make_rectangle(26, 26, image.shape[1] - 26, len(image) - 26)], READER)
    assert is_close(SIGN, detection.tamil_lines) and np.divide(*measure_sides(detection.corners)) > 5


def test_read_regions_reads_each_line_of_dense_print_once():
    page = np.dstack([generate_scan()] * 3)
    width, height = page.shape[1::-1]
    overlapping = [
        make_rectangle(60, 60, width - 60, height - 60),
        make_rectangle(60, 60, width / 2, height / 2),
    ]
    detections = read_regions(page, overlapping, READER)
    assert len(detections) == len(LINES) and is_close(TEXT, [entry.tamil_lines[0] for entry in detections])


def test_analyze_image_separates_scripts_and_stores_nothing(collection):
    image = np.full((260, 520, 3), (20, 60, 130), np.uint8)
    for top, text in ((30, SIGN), (150, "PUBLIC LIBRARY")):
        crop = colorize_bitmap(render_text(text, size=36).bitmap)
        image[top : top + len(crop), 20 : 20 + crop.shape[1]] = crop
    analysis = analyze_image(collection, image)
    assert (
        is_close(SIGN, [line for entry in analysis.tamil_detections for line in entry.tamil_lines])
        and analysis.slide is None
    )
    assert any(not entry.tamil_lines and entry.corners[0, 1] > 130 for entry in analysis.detections)
    assert not any(store.list_items() for store in collection.list_item_stores())


def test_analyze_image_identifies_slide(collection):
    deck = generate_deck(0, pages=3)
    collection.get_item_store(DECKS).add_source("talk.pdf", deck)
    analysis = analyze_image(collection, decode(deck, 2, 480))
    assert (analysis.slide.locations[0].deck, analysis.slide.locations[0].page) == ("talk.pdf", 3)


def test_add_draft_lines_adds_only_missed_lines(collection):
    [item] = collection.get_item_store(PAGE_STORE).add_source("page.png", png(generate_scan(LINES[:1])))
    choice = get_pretrained_model("auto")
    [page_line] = get_page_lines(collection, item, choice)
    lines = [(np.array(page_line.line.outline), LINES[0]), (make_rectangle(10, 5, 200, 30), SIGN)]
    analysis = ImageAnalysis(
        tuple(TextDetection(corners, np.zeros((1, 1, 3)), (text,)) for corners, text in lines), 2, None
    )
    for _ in range(2):
        add_draft_lines(collection, item, analysis)
    assert [(entry.state, entry.text) for entry in get_page_lines(collection, item, choice)] == [
        ("draft", SIGN),
        ("read", page_line.text),
    ]
    assert len(collection.get_annotation_store(LINE_LAYER).read(item.id).shapes) == 1
