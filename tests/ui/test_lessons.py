"""Each step's observation must hold in the figure that it computes."""

import numpy as np
import pytest

from paarvai.imaging.encode import png
from paarvai.ui.lessons import slides, tamil, text
from paarvai.ui.lessons.figure_rendering import render_figure

LESSONS = text.LESSON, slides.LESSON, tamil.LESSON
STEPS = {name: (lesson, step) for lesson in LESSONS for name, step in lesson.steps.items()}


def draw_figure(name, value=None, image=None):
    lesson, step = STEPS[name]
    settings = step.parameters if value is None else step.parameters.replace(**{step.parameter_name: value})
    return step.draw(lesson.load_example() if image is None else image, settings)


def compute_metrics(name, value=None):
    return list(draw_figure(name, value).metrics.values())


def test_each_measure_has_the_stated_false_positive():
    edge, blank = compute_metrics("variance")
    assert edge > 1 > 100 * blank
    (edge, stripes), (wide_edge, wide_stripes) = compute_metrics("density"), compute_metrics("density", 32)
    assert wide_edge < edge < 1 < min(stripes, wide_stripes)
    edge, blank = compute_metrics("change", 12)
    assert edge > 2 > 200 * blank
    edge, keyboard = compute_metrics("asymmetry")
    assert edge > 10 > 10 * keyboard
    stripes, gravel = compute_metrics("concentration")
    assert stripes > 10 > 10 * gravel


def test_no_threshold_leaves_only_the_text():
    assert min(compute_metrics("network")) > 0.5
    for threshold in (0.6, 0.7, 0.8, 0.9):
        text_fraction, *others = compute_metrics("network", threshold)
        assert max(others) >= text_fraction


def test_text_is_found_at_any_angle_but_not_at_any_size():
    assert min(compute_metrics("turned", degrees)[0] for degrees in (0, 45, 90, 160)) > 0.95
    assert compute_metrics("scaled", 12)[0] > 0.95 > 0.5 > compute_metrics("scaled")[0]


def test_smoothing_and_later_methods_leave_less_clutter():
    assert compute_metrics("smoothing", 30) < compute_metrics("smoothing")
    assert compute_metrics("today", "auto") < compute_metrics("today", "paper")


def test_ellipse_is_robust_to_dimming_and_cast_but_not_ambient_light():
    assert compute_metrics("colours")[0] < compute_metrics("colours")[1] < compute_metrics("colours", 0.1)[1]
    moved, size = compute_metrics("dimmed")
    assert (moved, size) == (pytest.approx(0, abs=0.3), pytest.approx(1, abs=0.1))
    moved, size = compute_metrics("cast")
    assert moved > 1 == pytest.approx(size, abs=0.1)
    (true_distance, gray), (washed_true_distance, washed_gray_distance) = (
        compute_metrics("daylight", 0),
        compute_metrics("daylight"),
    )
    assert true_distance < gray
    assert washed_true_distance > washed_gray_distance


def test_layout_score_depends_on_tolerance_crop_and_symmetry():
    boxes, matched = compute_metrics("layout")
    assert compute_metrics("layout", 2.0)[1] < 0.8 * boxes <= matched
    assert compute_metrics("crop", 0)[0] > 0.7 > 0.2 > compute_metrics("crop")[0]
    (true, bare), (fair_true, fair_bare) = compute_metrics("sparse"), compute_metrics("sparse", True)
    assert bare / true > 0.9 > 0.8 > fair_bare / fair_true


def test_tamil_stage_metrics_match_observations():
    assert compute_metrics("equalise")[0] > 0.4 > 0.2 > compute_metrics("equalise", False)[0]
    assert compute_metrics("gabor", 6)[0] > 1.5 * compute_metrics("gabor")[0]
    assert compute_metrics("regions", 80)[0] > 1.2 * compute_metrics("regions")[0]
    pieces, glyphs = compute_metrics("joining")
    assert glyphs < compute_metrics("joining", -0.05)[1] < pieces


def test_the_tamil_papers_claims_fail_as_stated():
    hmm, svm, fusion = compute_metrics("fusion")
    assert fusion > min(hmm, svm)
    both, by_chance = compute_metrics("together")
    assert both > 1.5 * by_chance
    assert compute_metrics("wear", 0)[0] > 0.94 > 0.8 > compute_metrics("wear")[0]


@pytest.mark.parametrize("name", [name for name, (_, step) in STEPS.items() if step.accepts_any_image])
def test_small_blank_image_gives_a_figure(name):
    blank = STEPS[name][0].load_example()[:20, :50, ...].copy()
    blank[:] = 255
    assert render_figure(draw_figure(name, image=blank)).shape == (634, 1728, 3)


def test_page_crop_contains_the_text(collection):
    page = np.full((1800, 900), 255, np.uint8)
    page[100:300:10, 100:800] = 0
    collection.get_item_store("pages").add_source("preface.png", png(page))
    [image] = tamil.LESSON.list_images(collection).values()
    assert np.count_nonzero(image.load()[..., 0] == 0) == np.count_nonzero(page == 0)
