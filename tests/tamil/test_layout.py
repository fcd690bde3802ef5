import cv2
import numpy as np
import pytest

from paarvai.synth.degradation import generate_smooth_noise
from paarvai.synth.pages import printed_page, simulate_aging, simulate_photo, simulate_scan
from paarvai.synth.typeset import render_text
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.layout.component_groups import ComponentGroups, link_groups
from paarvai.tamil.layout.connected_components import Components
from paarvai.tamil.layout.line_segmentation import segment_lines
from paarvai.tamil.layout.page import analyze_page_layout
from paarvai.tamil.layout.spatial_index import PointIndex
from paarvai.tamil.layout.x_height import estimate_center_and_x_height
from paarvai.tamil.scoring import Errors
from tests.printed import LINES, TEXT, generate_scan

READER = LineReader.get_pretrained()


def assert_page_text(image, expected=TEXT):
    result = READER.read_page(image)
    assert len(result.text.splitlines()) == len(expected.splitlines()), result.text
    assert Errors.of(expected, result.text).cer < 0.04, result.text
    return result


def test_center_and_x_height_of_two_rows():
    assert estimate_center_and_x_height(np.array([0, 5, 0, 0, 0, 0, 0, 0, 5])) == pytest.approx(
        (5, 3.5 / 0.35)
    )


@pytest.mark.parametrize("quarter_turns", range(4))
def test_rotated_page_is_read_with_boxes_on_foreground(quarter_turns):
    image = np.rot90(generate_scan(), quarter_turns).copy()
    assert analyze_page_layout(image)[0].rotation % 360 == -90 * quarter_turns % 360
    for line in assert_page_text(image).lines:
        for word in line.words:
            left, top, right, bottom = np.round(word.box).astype(int)
            image[top - 2 : bottom + 2, left - 2 : right + 2] = 255
    assert np.count_nonzero(image < 128) < 0.005 * np.count_nonzero(generate_scan() < 128)


def test_upside_down_english_is_rotated_without_pulli_dots():
    lines = ("The old books were scanned", "and read word for word", "by people of the town")
    assert_page_text(np.rot90(generate_scan(lines), 2).copy(), "\n".join(lines))


@pytest.mark.parametrize(("dpi", "skew"), [(150, -12), (600, 2)])
def test_read_page_at_any_resolution_and_skew(dpi, skew):
    assert_page_text(simulate_scan(printed_page(LINES, dpi=dpi), np.random.default_rng(0), skew, noise=3))


def test_read_phone_photo():
    assert_page_text(simulate_photo(np.dstack([generate_scan()] * 3), np.random.default_rng(0)))


def test_read_light_text_on_dark_background():
    assert_page_text(255 - generate_scan())


def test_columns_are_read_in_order_after_heading():
    lines = LINES + LINES[::-1]
    assert_page_text(generate_scan(lines, columns=2, heading="ஆறுகள்"), "\n".join(("ஆறுகள்", *lines)))


def test_read_small_print_below_large_title():
    title = printed_page(["காவிரிக் கரை", "வரலாற்றுக் கதைகள்"], dpi=170, points=48).image
    small = printed_page(["சென்னை 1950"], dpi=170, points=11).image
    small = np.pad(small, ((0, 0), (0, title.shape[1] - small.shape[1])), constant_values=255)
    assert_page_text(np.vstack([title, small]), "காவிரிக் கரை\nவரலாற்றுக் கதைகள்\nசென்னை 1950")


def test_table_of_contents_is_read_row_by_row():
    rows = [("முன்னுரை", "5"), ("காவிரி ஆறு", "12"), ("வைகை ஆறு", "48"), ("முடிவுரை", "96")]
    titles, numbers = (printed_page(column, dpi=170).image for column in zip(*rows, strict=True))
    assert_page_text(np.hstack([titles, numbers]), "\n".join(map(" ".join, rows)))


def test_stains_show_through_border_and_stamp_are_ignored():
    page = printed_page([*LINES, *[""] * 9], dpi=170)
    assert_page_text(simulate_aging(page.image, page.x_height, np.random.default_rng(1)))


def test_colored_boxed_heading_is_read():
    page = printed_page(LINES, dpi=170, heading="காவிரி ஆறு")
    left, top, right, bottom = page.boxes[0]
    image = np.dstack([cv2.rectangle(page.image, (left - 30, top - 20), (right + 30, bottom + 20), 0, 2)] * 3)
    image[: bottom + 25, :, 0] = 255
    assert_page_text(image, page.text)


def test_rules_and_figures_are_ignored():
    image = generate_scan((*LINES[:3], "", "", "", "", *LINES[3:])).copy()
    image[235:370, 90:-90] = (
        110 + 60 * generate_smooth_noise(image[235:370, 90:-90].shape, 12, np.random.default_rng(0))
    ).clip(0, 255)
    assert_page_text(cv2.rectangle(image, (30, 30), (image.shape[1] - 30, len(image) - 30), 0, 3))


def test_read_line_ignores_parts_of_adjacent_lines():
    page = printed_page(LINES, dpi=200, leading=2.5)
    _, top, _, bottom = page.boxes[2]
    assert Errors.of(LINES[2], READER.read_line(page.image[top - 14 : bottom + 14]).text).cer < 0.06


def build_components(*boxes):
    mask = np.zeros((160, 1000), bool)
    for left, top, width, height in boxes:
        mask[top : top + height, left : left + width] = True
    return Components.from_mask(mask)


def test_line_of_broken_glyphs_keeps_its_dots():
    """The fragments are so short that an x-height from their heights would exclude the dots."""
    fragments = [(20 + 16 * index, (62, 69, 76, 69)[index % 4], 14, 20) for index in range(40)]
    [line] = segment_lines(build_components(*fragments, *[(left, 54, 9, 9) for left in (52, 244, 436)]))
    assert not line.is_foreign(np.arange(len(line.owners))).any()


def test_overlapping_collinear_groups_are_linked():
    components = build_components(*[(20 + 30 * index, 60, 26, 28) for index in range(20)])
    first, second = np.r_[1:10, 11, 13], np.r_[10, 12, 14:21]
    assert link_groups(
        ComponentGroups.from_members(components, [first, second]), [], max_gap=3.5, max_drift=0.75
    ) == [[0, 1]]


def test_component_statistics_match_opencv():
    mask = np.random.default_rng(0).random((40, 50)) < 0.3
    components, (_, _, stats, centroids) = (
        Components.from_mask(mask),
        cv2.connectedComponentsWithStats(mask.view(np.uint8)),
    )
    measured = np.stack(
        [
            components.left,
            components.top,
            components.width,
            components.height,
            components.area,
            components.x,
            components.y,
        ],
        axis=1,
    )
    assert measured[1:] == pytest.approx(np.hstack([stats, centroids + 0.5])[1:]) and not measured[0].any()


def test_read_tightly_cropped_word():
    image = 255 - render_text("தமிழ்", size=160).bitmap
    assert READER.read_page(image).text == READER.read_line(image).text == "தமிழ்"


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 2), (200, 150)])
@pytest.mark.parametrize("kind", ["white", "black", "grainy", "static"])
def test_image_without_text_gives_empty_result(shape, kind):
    level, sigma = {"white": (255, 0), "black": (0, 0), "grainy": (210, 10), "static": (128, 90)}[kind]
    image = np.random.default_rng(0).normal(level, sigma, (*shape, 3)).clip(0, 255).astype(np.uint8)
    assert READER.read_page(image).text == ""
    assert READER.read_line(image).size == shape[::-1]


def test_single_line_keeps_glyphs_after_break_in_chain():
    """Flat fragments between the two halves are too small to link with either."""
    halves = [(start + 30 * index, 60, 26, 28) for start in (20, 620) for index in range(10)]
    fragments = [(340 + 28 * index, 69, 26, 10) for index in range(9)]
    [line] = segment_lines(build_components(*halves, *fragments), is_single_line=True)
    assert (line.left, line.right) == (20, 916)


def test_noise_gives_few_lines():
    mask = np.random.default_rng(0).random((240, 240)) < 0.25
    lines = segment_lines(Components.from_mask(mask))
    assert sum((line.right - line.left) * line.x_height for line in lines) < 0.1 * mask.size


@pytest.mark.parametrize("seed", range(5))
def test_point_index_matches_linear_scan(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 60, (2, 300)) / 2
    index = PointIndex(x, y, band_height=4)
    for _ in range(40):
        (left, right), (top, bottom) = np.sort(rng.choice([-np.inf, *range(-5, 36), np.inf], (2, 2), False))
        expected = np.flatnonzero((x >= left) & (x <= right) & (y >= top) & (y <= bottom))
        assert index.query(left, top, right, bottom).tolist() == expected.tolist()
