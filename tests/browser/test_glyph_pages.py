import re
import time
from collections import Counter

import numpy as np
import pytest
from playwright.sync_api import expect

from paarvai.imaging.encode import png
from paarvai.tamil.paper.alignment import split_shape_labels
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, create_glyph_shape
from paarvai.tasks.ocr.glyphs.inference import get_predictions, predict_pending_items
from paarvai.tasks.ocr.lines.importing import import_transcript
from paarvai.tasks.ocr.models import PAGE_STORE, get_active_model, get_pretrained_model
from paarvai.tasks.ocr.training import train_glyphs
from paarvai.workspace.operations import put_shape
from tests import glyph_images
from tests.browser.driver import CanvasDriver, wait_until_idle
from tests.glyph_images import LINES, TEXT

TOP_LABEL, TOP_COUNT = Counter(split_shape_labels(TEXT)).most_common(1)[0]


def add_page(collection, name="a.png", quarter_turns=0):
    image = np.rot90(glyph_images.generate_page(), quarter_turns).copy()
    return collection.get_item_store(PAGE_STORE).add_source(name, png(image))[0]


@pytest.fixture
def item(collection):
    item = add_page(collection)
    predict_pending_items(collection)
    return item


def list_labels(collection, item):
    return [
        shape.text or shape.label
        for shape in collection.get_annotation_store(GLYPH_LAYER).read(item.id).shapes
    ]


def get_boxes(collection, item):
    return get_predictions(collection, PAGE_STORE, item, get_pretrained_model("paper")).boxes


def get_center(collection, item, glyph_index):
    return get_boxes(collection, item)[glyph_index].reshape(2, 2).mean(axis=0).tolist()


def expect_label_count(page, count):
    expect(page.locator(".glyph-editor .count")).to_contain_text(re.compile(f"^{count} of"))
    expect(page.locator(".glyph-editor .status")).to_have_text("Saved")


def test_undo_returns_to_its_group_despite_a_stale_reply(visit, item):
    page, delayed = visit("tamil_label"), []
    expect(page.locator(".glyph")).to_have_count(TOP_COUNT)
    question = page.locator(".question").inner_text()
    page.route(
        "**/grid", lambda route: route.continue_() if delayed else delayed.append((route, route.fetch()))
    )
    with page.expect_request("**/grid"):
        page.keyboard.press("Enter")
    while not delayed:
        page.wait_for_timeout(20)
    expect(page.locator(".glyph-editor .status")).to_have_text("Saved")
    with page.expect_response("**/undo"):
        page.keyboard.press("Control+z")
    page.wait_for_timeout(200)
    with page.expect_request("**/grid"):
        delayed[0][0].fulfill(response=delayed[0][1])
    expect_label_count(page, 0)
    expect(page.locator(".question")).to_have_text(question, timeout=10_000)

    page.get_by_role("button", name="Label", exact=True).dblclick()  # must not label the next group too
    expect_label_count(page, TOP_COUNT)


def test_group_is_labeled_with_one_key_and_outliers_by_any_keyboard(visit, collection, item):
    page = visit("tamil_label")
    expect(page.locator(".glyph")).to_have_count(TOP_COUNT)
    for index in range(3):
        page.locator(".glyph").nth(index).click()
    page.keyboard.press("Enter")
    expect_label_count(page, TOP_COUNT - 3)

    page.keyboard.type("kaka\n")
    expect(page.locator(".label-picker .error")).to_contain_text("“கக” is 2 letters")
    page.get_by_label("Label", exact=True).first.fill("")
    page.keyboard.type("ko\n")
    for key in ("ழ", "ழீ"):
        page.locator(".tamil-keyboard").get_by_label(key, exact=True).click()
    page.keyboard.press("Enter")
    page.keyboard.insert_text("ஞ")  # as a system keyboard does
    page.keyboard.press("Enter")
    expect_label_count(page, TOP_COUNT)
    assert list_labels(collection, item) == [TOP_LABEL] * (TOP_COUNT - 3) + ["கொ", "ழீ", "ஞ"]

    page.keyboard.press("Control+z")
    expect_label_count(page, TOP_COUNT - 1)
    page.get_by_role("tab", name="Examples").click()
    expect(page.locator(".examples .few")).to_have_count(3)

    # Labels made while the server is unreachable stay in the browser, and survive the tab.
    page.context.route("**/labels", lambda route: route.abort())
    page.keyboard.press("Delete")
    expect(page.locator(".glyph-editor .status")).to_contain_text("Offline")
    page.close()
    page.context.unroute("**/labels")
    expect_label_count(visit("tamil_label"), TOP_COUNT)
    assert list_labels(collection, item)[-1] == "noise"


def test_stored_labels_are_shown_while_another_job_runs(visit, collection):
    item = add_page(collection)
    collection.get_annotation_store(GLYPH_LAYER).apply(
        item.id, [put_shape(create_glyph_shape((1, 1, 9, 9), "க"))]
    )
    job = collection.workspace.jobs.create(collection.id, "glyphs", "Reading kurals", "", {})
    collection.workspace.jobs.update(job.id, launched=time.time() + 600)  # stays in the state "starting"
    page = visit("tamil_label", "&queue=labelled")
    expect(page.locator(".glyph-editor .count")).not_to_be_empty()
    assert page.locator(".glyph-editor .count").inner_text().startswith("1 ")
    expect(page.locator(".glyph")).to_have_count(1)


def test_boxes_on_a_sideways_page_are_labeled_merged_split_and_aligned(visit, collection):
    item = add_page(collection, quarter_turns=1)
    add_page(collection, "b.png")
    page = visit("tamil_label", "&view=page")
    canvas = CanvasDriver(page, "glyph-page")
    canvas.wait("editor.getSuggestions().length")
    assert canvas.read("[editor.images.image.naturalHeight, editor.images.image.naturalWidth]") == list(
        item.size
    )

    def press(key):
        expect(page.locator(".selected img")).to_be_visible()
        page.keyboard.press(key)
        canvas.expect_status("saved")

    x, y = get_center(collection, item, 0)
    canvas.click((item.size[1] - y, x))
    press("Enter")
    (shape,) = collection.get_annotation_store(GLYPH_LAYER).read(item.id).shapes
    assert (shape.text, shape.get_bounds()) == ("ெ", tuple(get_boxes(collection, item)[0]))
    press("Alt+m")
    expect(page.locator(".label-picker .name")).to_have_attribute("placeholder", re.compile(".+"))
    assert list_labels(collection, item) == ["ெ", "glyph"]
    press("Alt+s")
    canvas.wait("editor.log.shapes.length === 3")
    expect(page.locator(".label-picker .name")).to_have_attribute("placeholder", "க")
    press("Enter")
    press("Delete")
    assert list_labels(collection, item) == ["ெ", "க", "noise"]
    press("Control+z")

    page.get_by_role("tab", name="By text").click()
    page.get_by_label("The text", exact=True).fill(LINES[0] + LINES[1])
    page.get_by_label("Label by this text").click()
    expect(page.locator(".by-text p")).to_contain_text("Labelled")
    canvas.expect_status("saved")
    assert list_labels(collection, item) == split_shape_labels(LINES[0] + LINES[1])

    canvas.wait("!editor.predictions.isLoading")
    page.locator(".label-picker .name").press("Alt+a")
    expect(page.get_by_label("The text", exact=True)).to_be_empty()  # the next page has opened
    assert list_labels(collection, item) == split_shape_labels(TEXT)


def test_pipeline_previews_saves_and_explains(visit, collection, item):
    page = visit("tamil_pipeline")
    expect(page.get_by_text(LINES[0])).to_be_visible()
    CanvasDriver(page, "pipeline").click(get_center(collection, item, 3))
    expect(page.get_by_role("heading", name="Fusion: டி")).to_be_visible()
    page.get_by_text("Lines, words").click()
    expect(page.get_by_text("Word gap")).to_be_visible()
    page.get_by_role("slider").press("End")
    expect(page.get_by_text("கொடி·பறக்கும்")).to_be_visible()
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("கொடிபறக்கும்")).to_be_visible()
    assert get_active_model(collection, "paper").version_id

    page.get_by_text("Draw a glyph").click()
    wait_until_idle(page)
    CanvasDriver(page, "glyph-pad").drag((400, 80), (400, 220), (570, 220), (570, 80))
    expect(page.get_by_role("heading", name="Fusion: ப", exact=True)).to_be_visible()


def test_confused_pair_from_a_confirmed_line_opens_its_glyph(visit, collection, item):
    import_transcript(collection, item, TEXT.replace("பறக்கும்", "பஞக்கும்"))
    train_glyphs(collection)
    predict_pending_items(collection)
    page = visit("tamil_train")
    page.get_by_role("button", name="ஞ → ற").click()
    expect(page.locator(".glyph")).to_have_count(1)
    page.keyboard.press("Enter")
    expect_label_count(page, 1)
    expect(page.get_by_role("button", name="ஞ → ற")).to_have_count(0)
    assert list_labels(collection, item) == ["ற"]
