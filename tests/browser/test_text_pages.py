import re

import numpy as np
from playwright.sync_api import expect

from paarvai.imaging.encode import encode_jpeg
from paarvai.synth.scenes import scene
from paarvai.tasks.text.importing import store_imported_shapes
from tests.browser.driver import CanvasDriver, wait_until_idle


def add_scenes(collection, count, is_labeled):
    items = []
    for seed in range(count):
        image, shapes = scene(seed)
        items += collection.get_item_store("photos").add_source(f"scene {seed}.jpg", encode_jpeg(image))
        if is_labeled:
            store_imported_shapes(collection, items[-1], shapes)
    return items


def test_suggest_correct_accept_next(visit, collection):
    first, second = add_scenes(collection, 2, is_labeled=False)
    page = visit("text_label")
    canvas, store = CanvasDriver(page, "regions"), collection.get_annotation_store("regions")
    canvas.wait("editor.getSuggestions().length")
    assert store.read(first.id).revision == 0
    initial_overlay = canvas.read("editor.predictions.result.overlays.prediction")
    polygon = np.array(canvas.read("editor.getSuggestions()[0].points").split(), float).reshape(-1, 2)
    page.keyboard.press("v")
    canvas.click(polygon.mean(axis=0))
    page.keyboard.press("Delete")
    canvas.wait("editor.predictions.result.revision === 1 && !editor.predictions.isLoading")
    assert canvas.read("editor.predictions.result.overlays.prediction") != initial_overlay
    expect(page.get_by_text("0 done, 1 partly labelled, 1 untouched")).to_be_visible()
    suggestion_count = canvas.read("editor.getSuggestions().length")
    page.keyboard.press("Enter")
    canvas.wait(f"editor.data.item === '{second.id}'")
    labels = store.read(first.id)
    assert labels.done and labels.assisted
    assert [shape.label for shape in labels.shapes] == ["non-text"] + ["text"] * suggestion_count
    expect(page.locator(".filmstrip button").first).to_have_attribute("data-state", "done")

    page.get_by_role("button", name="Suggestions").first.click()
    page.get_by_role("button", name="Label one without suggestions").click()
    canvas.wait("!editor.predictions")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Done and next").click()
    canvas.wait("editor.log.state.marks.done")
    assert not store.read(second.id).assisted


def test_accept_starts_a_quick_fit_and_back_returns_to_the_accepted_image(visit, collection):
    first, second, third = add_scenes(collection, 3, is_labeled=False)
    store_imported_shapes(collection, second, scene(1)[1])
    page = visit("text_label")
    canvas = CanvasDriver(page, "regions")
    canvas.wait("editor.getSuggestions().length")
    page.keyboard.press("Enter")
    canvas.wait(f"editor.data.item === '{third.id}'")
    assert [job.title for job in collection.workspace.jobs.list_jobs(collection.id)] == ["Quick fit"]
    wait_until_idle(page)
    page.keyboard.press("ArrowLeft")
    canvas.wait(f"editor.data.item === '{first.id}' && editor.log.state?.marks.done")
    page.keyboard.press("Control+z")
    expect(page.get_by_text("1 done, 0 partly labelled, 2 untouched")).to_be_visible()


def test_upload_names_its_bad_file_and_shows_names_as_text(visit, collection, make_png):
    page = visit("text_label")
    name = "*a* ![b](c) $d$ www.f.test.png"
    files = [(name, make_png()), ("broken.jpg", b"?")]
    upload = [{"name": name, "mimeType": "image/png", "buffer": content} for name, content in files]
    page.locator("input[type=file]").first.set_input_files(upload)
    expect(page.get_by_text("broken.jpg: it is not")).to_be_visible()
    CanvasDriver(page, "regions")
    heading = page.locator(".st-key-heading")
    assert name in heading.inner_text().replace("\u2060", "")
    assert not heading.locator("a, img, em").count()

    page.locator(".st-key-trash button").first.click()
    expect(page.get_by_text("No photos here yet")).to_be_visible()
    assert [item.name for item in collection.get_item_store("photos").list_trashed_items()] == [name]


def test_measures_follow_sliders_and_clicks_and_are_saved_as_previewed(visit, collection):
    add_scenes(collection, 1, is_labeled=True)
    page = visit("text_measures")
    expect(page.get_by_text("Over your labels in 1 image")).to_be_visible()
    CanvasDriver(page, "measures").click((200.5, 100.5))
    expect(page.get_by_text(re.compile(r"The pixel at (199|200), (99|100)"))).to_be_visible()
    page.locator(".tiles [name=M4]").click()
    maps = {name: page.locator(f".tiles [name={name}] img") for name in ("M1", "M4", "result")}
    initial_urls = {name: image.get_attribute("src") for name, image in maps.items()}
    page.get_by_role("slider", name="Edge asymmetry radius").press("ArrowRight")
    expect(maps["M4"]).not_to_have_attribute("src", initial_urls["M4"])
    expect(maps["M1"]).to_have_attribute("src", initial_urls["M1"])
    wait_until_idle(page)
    previewed_url, save_button = (
        maps["result"].get_attribute("src"),
        page.get_by_role("button", name="Save settings"),
    )
    save_button.first.hover()
    expect(page.get_by_role("tooltip")).to_contain_text(f"collection {collection.name}")
    save_button.first.click()
    expect(page.get_by_text(re.compile(r"Saved as paper v\d+"))).to_be_visible()
    wait_until_idle(page)
    assert maps["result"].get_attribute("src") == previewed_url
    assert collection.get_active_version("text", "paper").parameters["asymmetry_radius"] == 17


def test_training_outlasts_a_reload_and_a_worst_image_opens_for_labeling(visit, collection):
    add_scenes(collection, 2, is_labeled=True)
    page = visit("text_train")
    expect(page.get_by_text(re.compile(r"On 2 images with \d+ labelled boxes"))).to_be_visible()
    expect(
        page.get_by_text(re.compile(r"\d+ merged .* \d+ split .* \d+ missed .* \d+ false"))
    ).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="ONNX").first.click()
    assert download.value.suggested_filename == "text-auto-shipped.onnx"
    page.get_by_text("paper", exact=True).click()
    page.get_by_role("button", name="Train paper").click()
    expect(page.get_by_role("button", name="Train paper")).to_be_disabled()
    page.reload()
    expect(page.get_by_text(re.compile(r"Last training.* cross-validated on 2 images"))).to_be_visible()
    wait_until_idle(page)
    worst_tile = page.locator(".tiles button").first
    item_id = worst_tile.get_attribute("name")
    worst_tile.click()
    assert CanvasDriver(page, "regions").read("editor.data.item") == item_id


def test_class_is_defined_drawn_and_given_to_a_transcribed_suggestion(visit, collection):
    [item] = add_scenes(collection, 1, is_labeled=False)
    page = visit("text_label")
    canvas = CanvasDriver(page, "regions")
    page.get_by_role("button", name="Classes").click()
    for name in ("price", "plate"):
        page.get_by_placeholder("New class").fill(name)
        page.get_by_role("dialog").get_by_role("button", name="Add").click()
        expect(page.get_by_role("dialog").locator(f"input[value={name}]")).to_be_visible()
    page.get_by_role("dialog").get_by_role("button", name="Done").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    canvas.wait("editor.data.classes.length === 5 && editor.predictions.result.is_partial === false")
    suggestion = canvas.read("editor.getSuggestions()[0]")
    page.keyboard.press("r")
    page.keyboard.press("4")
    canvas.drag((20, 700), (200, 750))
    page.keyboard.press("v")
    canvas.click(np.array(suggestion["points"].split(), float).reshape(-1, 2).mean(axis=0))
    page.keyboard.press("5")
    canvas.wait("editor.log.state.revision === 2")
    drawn, accepted = collection.get_annotation_store("regions").read(item.id).shapes
    assert (drawn.label, drawn.category, accepted.category) == ("text", "price", "plate")
    assert accepted.text in [shape.text for shape in scene(0)[1]]
    page.keyboard.press("2")
    canvas.wait("editor.log.state.revision === 3")
    shape = collection.get_annotation_store("regions").read(item.id).shapes[1]
    assert (shape.label, shape.category) == ("non-text", "")
