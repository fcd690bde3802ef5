"""Review and exercises, as the host and guests use them on a class server."""

import re
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from paarvai.core.shapes import Shape
from paarvai.server.application import ROUTE_MODULES
from paarvai.tasks.review.predictions import store_predicted_regions
from paarvai.tasks.review.status import read_reviews
from paarvai.textfind import Region
from paarvai.workspace.exercise_store import list_exercises
from paarvai.workspace.operations import put_shape, set_mark
from tests.browser import driver
from tests.browser.driver import CanvasDriver, wait_until_idle


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driver.Server(tmp_path_factory.mktemp("store"), "--host=0.0.0.0") as server:
        yield server


def click_button(page, name):
    page.get_by_role("button", name=name).click()
    wait_until_idle(page)


def start_exercise(page, kind):
    click_button(page, "New exercise")
    page.get_by_role("dialog").get_by_text(kind, exact=True).click()
    expect(page.get_by_role("dialog").get_by_label("Title")).to_have_value(re.compile(f"{kind.lower()}$"))
    click_button(page, "Start")
    expect(page.get_by_text("Nobody has begun")).to_be_visible()


def end_exercise(page):
    click_button(page, "End the exercise")
    click_button(page, "End it now")
    expect(page.get_by_text("· ended")).to_be_visible()


def test_images_are_shared_out_submitted_returned_and_approved(join_class, workspace, collection, make_png):
    photos, store = collection.get_item_store("photos"), collection.get_annotation_store("regions")
    items = [photos.add_source(f"{seed}.png", make_png(seed))[0] for seed in range(3)]
    store.apply_bulk({item.id: [set_mark("blind", True)] for item in items})  # no model runs
    workspace.jobs.update(
        workspace.jobs.create(collection.id, "text-ranking", "", "text.rank", {}).id, state="cancelled"
    )
    workspace.set_collection_open(collection, True)
    first, second = (join_class(name, f"text_label?collection={collection.id}") for name in ("Nila", "Kavin"))
    assert (items[0].id in first.url, items[1].id in second.url) == (True, True)
    CanvasDriver(first, "regions").drag((50, 50), (150, 50))
    first.keyboard.press("Enter")
    first.wait_for_url(f"**{items[2].id}*")
    second.keyboard.press("ArrowRight")
    expect(first.get_by_text("Also here: Kavin")).to_be_visible()
    second.close()

    host = join_class("", f"text_review?collection={collection.id}")
    host.get_by_label("What needs mending").fill("The *second* line")
    click_button(host, "Return")
    expect(host.get_by_text("1 returned")).to_be_visible()
    first.keyboard.press("Enter")
    expect(first.get_by_text("Returned: The *second* line")).to_be_visible()
    click_button(first, "Submit")
    host.reload()
    for waiting_count in (2, 1):
        expect(host.get_by_text(f"{waiting_count} waiting")).to_be_visible()
        wait_until_idle(host)
        host.get_by_role("button", name="Approve").click()
    expect(host.get_by_text("2 approved")).to_be_visible()
    assert {(r.state, r.labeler) for r in read_reviews(collection).values()} == {("approved", "Nila")}


def test_queue_entries_are_corrected_or_dismissed(join_class, collection, make_png):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png())
    store = collection.get_annotation_store("regions")
    store.apply(item.id, [set_mark("done", True)])
    outlines = [Shape.from_box(20, top, 200, top + 30, "text").get_outline() for top in (20, 120)]
    regions = [Region(o, confidence, o) for o, confidence in zip(outlines, (0.95, 0.7), strict=True)]
    store_predicted_regions(collection, item, regions)
    page = join_class("", f"text_review?collection={collection.id}")
    click_button(page, "Add the box")
    expect(page.get_by_text("1 of 1")).to_be_visible()
    click_button(page, "The labels are right")
    expect(page.get_by_text("nothing more to question")).to_be_visible()
    assert [shape.points for shape in store.read(item.id).shapes] == outlines[:1]


def test_image_exercise_hides_its_reference_until_the_end(
    join_class, server, workspace, collection, make_png
):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png(9))
    reference = [Shape.from_box(20, top, 200, top + 41.37, "text", "hidden-answer") for top in (20, 120)]
    collection.get_annotation_store("regions").apply(
        item.id, [*map(put_shape, reference), set_mark("done", True)]
    )
    host = join_class("", f"exercises?collection={collection.id}")
    start_exercise(host, "Images")
    student, frames = join_class("Arun", f"exercises?collection={collection.id}"), []
    student.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    student.reload()
    canvas = CanvasDriver(student, "exercise")
    wait_until_idle(student)
    canvas.drag((20, 20), (200, 60))
    expect(student.get_by_text("1 of 1 answered")).to_be_visible()
    click_button(student, "Hand in")
    expect(student.get_by_text("Handed in.")).to_be_visible()

    exercise_id = list_exercises(workspace)[0].id
    values = {"collection": collection.id, "store_name": "photos", "item": item.id, "item_id": item.id}
    values |= {"exercise_id": exercise_id, "long_side": 160, "method": "auto", "kind": "text"}
    replies = {}
    for route in (route for module in ROUTE_MODULES for route in module.ROUTES):
        for layer_name in ("regions", f"exercise-{exercise_id}-reference"):
            path = route.path_format.format_map(defaultdict(int, values, layer_name=layer_name))
            replies[path] = student.evaluate(
                "async ([url, method]) => fetch(url, {method}).then(async (r) => [r.ok, await r.text()])",
                [f"/paarvai/{workspace.token}{path}", "POST" if "POST" in route.methods else "GET"],
            )
    assert {path.split("/")[1] for path, (is_ok, _) in replies.items() if is_ok} == {"exercises"}
    assert frames
    assert not any(secret in repr((replies, frames)) for secret in ("hidden-answer", "161.37"))

    click_button(host, "Refresh")
    with host.expect_download() as download:
        host.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1] == "Arun,1,True,0.667"
    end_exercise(host)
    click_button(student, "Check again")
    expect(student.get_by_test_id("stMetricValue")).to_have_text("0.67")


def test_glyph_exercise_consensus_becomes_the_labels(join_class, collection, make_png):
    [item] = collection.get_item_store("pages").add_source("a.png", make_png(10))
    store = collection.get_annotation_store("glyphs")
    store.apply(item.id, [put_shape(Shape.from_box(20, 20, 60, 60, "glyph", "ச"))])
    host = join_class("", f"exercises?collection={collection.id}")
    start_exercise(host, "Glyphs")
    for name in ("Meena", "Selvi"):
        student = join_class(name, "exercises?")
        expect(student.get_by_text("Latin letters type Tamil")).to_be_visible()
        student.get_by_label("Answer 1").press_sequentially("ka")
        student.keyboard.press("Enter")
        expect(student.get_by_text("1 of 1 answered")).to_be_visible()
    end_exercise(host)
    host.get_by_role("tab", name="Consensus").click()
    click_button(host, "Make it the labels")
    expect(host.get_by_role("button", name="Restore the earlier labels")).to_be_visible()
    assert [shape.text for shape in store.read(item.id).shapes] == ["க"]
