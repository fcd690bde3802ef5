import numpy as np

from paarvai.synth.degradation import Degradation, apply_degradation
from paarvai.synth.pages import printed_page, simulate_scan
from paarvai.synth.typeset import render_text
from paarvai.tamil.layout.connected_components import Components


def test_two_part_vowel_surrounds_consonant():
    left, middle, right = render_text("கொ").glyphs
    assert middle.glyph_id == render_text("க").glyphs[0].glyph_id
    assert left.box[0] < middle.box[0] < right.box[0]
    assert {(glyph.start, glyph.end) for glyph in (left, middle, right)} == {(0, 2)}


def test_tracking_separates_letters_but_not_combining_marks():
    assert render_text("மண்", tracking=0.5).bitmap.shape[1] - render_text("மண்").bitmap.shape[1] in (19, 20, 21)


def test_line_boxes_contain_all_foreground():
    page = printed_page(["அம்மா", "", "Page 12"], heading="தலைப்பு", columns=2)
    assert page.lines == ("தலைப்பு", "அம்மா", "Page 12")
    for left, top, right, bottom in page.boxes:
        assert page.image[top:bottom, left:right].min() == 0
        page.image[top:bottom, left:right] = 255
    assert page.image.min() == 255


def test_degradation_breaks_or_thickens_strokes():
    bitmap, rng = np.pad(render_text("மணம் வளம்", size=50).bitmap, 9), np.random.default_rng(0)
    broken, thickened = (
        apply_degradation(bitmap, 27, degradation, rng)
        for degradation in (Degradation(threshold=0.95, stroke_noise=0.3), Degradation(0.07, 0.07, 0.3))
    )
    assert len(Components.from_mask(broken > 127).area) > 2 * len(Components.from_mask(bitmap > 127).area)
    assert thickened.sum() > 1.3 * bitmap.sum()


def test_simulate_scan_is_determined_by_seed():
    page = printed_page(["அம்மா"])
    first, repeated, other = (
        simulate_scan(page, np.random.default_rng(seed), 2, noise=5, degradation=Degradation(edge_noise=0.1))
        for seed in (1, 1, 2)
    )
    assert (first == repeated).all() and (first != other).any()
