import io
from functools import cache

import cv2
import numpy as np
import pikepdf
import pytest

from paarvai import slides
from paarvai.imaging.decode import decode
from paarvai.imaging.pdf_placements import read_form_boxes
from paarvai.slides import Deck, Location, Repository
from paarvai.slides.auto.orientation import estimate_text_angle
from paarvai.slides.handouts import find_slide_boxes
from paarvai.slides.repository import compute_page_signatures
from paarvai.slides.signature import compute_signature
from paarvai.synth.captures import CONDITIONS, simulate_capture
from paarvai.synth.decks import ADJECTIVES, THEMES, VERBS
from paarvai.synth.printouts import simulate_printout
from paarvai.synth.slide_pdf import SlidePage, write_pdf
from tests.slide_samples import get_deck, get_photo, get_repository, get_slide, make_handout

BLACK = (0, 0, 0)


@cache
def render_form(seed):
    """A portrait page. All seeds share the heading, the rules and the positions of the lines."""
    page, rng = SlidePage(595, 842), np.random.default_rng(seed)
    words = f"{ADJECTIVES} {VERBS} {THEMES[0].nouns}".split()
    page.draw_text(60, 90, "FIELD REPORT", 30, BLACK, 1)
    for y in range(150, 700, 34):
        page.draw_text(60, y, " ".join(rng.choice(words, rng.integers(4, 9))), 13, BLACK)
        page.draw_rectangle(60, y + 10, 535, y + 11, BLACK)
    return decode(write_pdf([page]), 0, 1024)


@cache
def get_form_repository():
    return Repository(
        [*get_repository().decks, Deck("forms", [compute_signature(render_form(seed)) for seed in range(2)])]
    )


@pytest.mark.parametrize("degrees", [0, 30, -100, 165])
def test_bent_page_is_identified_at_any_angle(degrees):
    match = slides.identify(simulate_printout(render_form(1), 1, degrees), get_form_repository()).match
    assert match.locations == (Location("forms", 2),)


def test_bent_page_of_same_template_is_refused():
    assert slides.identify(simulate_printout(render_form(2), 0, 10), get_form_repository()).match is None


def test_bent_slide_is_identified():
    match = slides.identify(simulate_printout(get_slide(0, 7), 1, -25), get_repository()).match
    assert match.locations == (Location("rivers.pdf", 7),)


def test_estimate_text_angle_is_clockwise():
    gray = cv2.cvtColor(simulate_printout(render_form(0), 0, 30), cv2.COLOR_RGB2GRAY)
    assert estimate_text_angle(gray) == pytest.approx(30, abs=8)


def test_differing_title_outweighs_pen_marks():
    def render_slide(title):
        page = SlidePage()
        page.draw_text(50, 70, title, 34, BLACK)
        for row, line in enumerate(
            ("prove that A is independent of B", "given C, in the network", "on the board")
        ):
            page.draw_text(50, 125 + 40 * row, line, 26, BLACK)
        page.draw_text(200, 510, "we write p(a,b) for p(A=a, B=b)", 24, BLACK)
        return decode(write_pdf([page]), 0, 1024).copy()

    expected, other = (
        render_slide("Easy Network 3: Head to Head"),
        render_slide("Easy Network 2: Tail to Tail"),
    )
    photo = simulate_capture(expected, 0, CONDITIONS["camcorder"]).photo
    for y in (300, 370, 440, 510):
        cv2.putText(
            expected,
            "P(a,b) = P(a) P(b) P(c|a,b)",
            (150, y + 50),
            cv2.FONT_HERSHEY_SCRIPT_SIMPLEX,
            1.6,
            (200, 0, 0),
            3,
        )
    repository = Repository([Deck("talk", [compute_signature(other), compute_signature(expected)])])
    assert slides.identify(photo, repository).match.locations == (Location("talk", 2),)


@pytest.mark.parametrize(
    ("columns", "rows", "page_size"),
    [(1, 1, (595, 842)), (1, 2, (612, 792)), (2, 2, (842, 595)), (2, 3, (595, 842)), (3, 3, (792, 612))],
)
def test_handout_slide_is_identified_with_page_and_position(columns, rows, page_size):
    signatures = list(
        compute_page_signatures(make_handout(get_deck(0), columns, rows, page_size, is_framed=False))
    )
    assert sum(bool(signature.position) for signature in signatures) == 9
    page_index, position_index = divmod(6, columns * rows)
    match = slides.identify(get_photo(0, 7), Repository([Deck("handout", signatures)])).match
    assert match.locations == (Location("handout", page_index + 1, position=position_index + 1),)


def test_scanned_handout_is_split_by_its_frames():
    page = decode(make_handout(get_deck(0), 2, 3), 0, 1024)
    boxes = np.array(find_slide_boxes(page)) * (595, 842, 595, 842)
    assert (
        boxes[:3, :2] == pytest.approx(np.array([(38, 60), (305.5, 60), (38, 307.3)]), abs=2)
        and len(boxes) == 6
    )


def test_form_boxes_follow_page_rotation():
    with pikepdf.open(io.BytesIO(make_handout(get_deck(0), 1, 1))) as document, io.BytesIO() as output:
        [(left, top, right, bottom)] = read_form_boxes(make_handout(get_deck(0), 1, 1), 0)
        document.pages[0].Rotate = 90
        document.save(output)
        assert read_form_boxes(output.getvalue(), 0) == [pytest.approx((1 - bottom, left, 1 - top, right))]


def test_figures_are_not_handout_slides():
    for size, boxes in (
        ((720, 540), [(20, 100, 340, 340), (380, 100, 700, 340)]),
        ((595, 842), [(90, 400, 490, 700)]),
    ):
        page = SlidePage(*size)
        for box in boxes:
            page.draw_rectangle(*box, BLACK)
        assert find_slide_boxes(decode(write_pdf([page]), 0, 1024)) == []
