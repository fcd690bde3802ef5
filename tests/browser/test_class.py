"""A class server as guests use it: over plain HTTP, under a host name other than localhost."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from paarvai.core.shapes import Shape
from paarvai.workspace.operations import put_shape, set_mark
from paarvai.workspace.users import HOST
from tests.browser import driver
from tests.browser.driver import CanvasDriver, wait_until_idle


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with driver.Server(tmp_path_factory.mktemp("store"), "--host=0.0.0.0") as server:
        yield server


@pytest.fixture
def item(collection, make_png):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png(size=(800, 600)))
    collection.get_annotation_store("regions").apply(item.id, [set_mark("blind", True)])  # no model runs
    return item


def test_every_url_requires_authentication(browser, server, workspace, collection, item):
    api_path, context = f"/paarvai/{workspace.token}", driver.create_context(browser)
    backup_path = f"{api_path}/parcels/{collection.id}/backup"
    for path in (
        *("/", "/text_label", "/_stcore/health", "/media/a.png", "/paarvai/static/canvas.js"),
        *(f"{api_path}/pictures/{collection.id}/photos/{item.id}/160", backup_path),
    ):
        assert context.request.get(server.url + path).status == 403
    labels_url = f"{server.url}{api_path}/labels/{collection.id}/photos/{item.id}/regions"
    assert context.request.post(labels_url, data="{}").status == 403
    context.request.post(f"{server.url}/?token={workspace.users.token}", form={"name": "a stranger"})
    assert (
        context.request.post(labels_url, data="{}").status == 404
    )  # joined, but the collection is the host's
    assert context.request.get(server.url + backup_path).status == 404
    context.close()


def test_guest_works_in_own_collection(join_class, workspace, collection, make_png):
    name = "**bold** ![x](y)"
    page = join_class(name, f"text_label?collection={collection.id}")
    expect(page.get_by_text(f"You are {name}")).to_be_visible()
    page.locator("input[type=file]").first.set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": make_png()}
    )
    canvas = CanvasDriver(page, "regions")
    wait_until_idle(page)
    canvas.drag((50, 50), (150, 50))
    canvas.wait("editor.log.state.shapes.length === 1")
    guest_collection = workspace.collection(name)
    [item] = guest_collection.get_item_store("photos").list_items()
    assert list(guest_collection.get_annotation_store("regions").read(item.id).creators.values()) == [name]
    assert not collection.get_item_store("photos").list_items()

    page.get_by_role("link", name="Data").click()
    expect(page.get_by_role("tab", name="Export")).to_be_visible()
    expect(page.get_by_role("tab", name="Backup")).to_have_count(0)
    page.get_by_role("button", name="Trash the collection").click()
    confirmation = page.get_by_role("dialog").get_by_role("button", name="Move to the trash")
    expect(confirmation).to_be_visible()
    assert not workspace.get_collection_by_id(guest_collection.id).is_trashed
    confirmation.click()  # a dialog runs without the main script, and must still have the guest as its user
    expect(page.get_by_text("No pictures yet")).to_be_visible()
    assert workspace.get_collection_by_id(guest_collection.id).is_trashed


def test_reopening_the_class_link_warns_before_changing_user(join_class, workspace):
    page = join_class("Kavin", "?")
    page.goto(f"{page.url.partition('?')[0]}?token={workspace.users.token}")
    page.get_by_placeholder("Your name").fill("Kavin R")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("This browser has joined as Kavin.")
    page.get_by_role("link", name="Go on as Kavin").click()
    expect(page.get_by_text("You are Kavin")).to_be_visible()
    assert "Kavin R" not in [guest.name for guest in workspace.users.list_guests()]


def test_refused_edits_are_shown_and_rolled_back(join_class, workspace, collection, item):
    store, box = collection.get_annotation_store("regions"), Shape.from_box(100, 100, 300, 200, "text")
    store.apply(item.id, [put_shape(box)])
    workspace.set_collection_open(collection, True)
    page = join_class("Nila", f"text_label?collection={collection.id}")
    canvas, press, banner = (
        CanvasDriver(page, "regions"),
        page.keyboard.press,
        page.locator(".paarvai-banner"),
    )
    press("v")
    for edit in (lambda: press("2"), lambda: press("Delete"), lambda: canvas.drag((200, 150), (400, 400))):
        canvas.click((200, 150))
        edit()
        expect(banner).to_contain_text("Not saved")
        canvas.expect_status("saved")
        assert canvas.read("editor.log.shapes.map(shape => [shape.label, shape.points])") == [
            ["text", "100 100 300 200"]
        ]
        banner.get_by_role("button").click()
    assert store.read(item.id).shapes == [box]


def test_concurrent_guests_and_import_keep_every_shape(
    join_class, server, collection, item, make_png, tmp_path
):
    host_page = join_class("", f"data?tab=Class&collection={collection.id}")
    host_page.get_by_text("to all", exact=False).first.click()
    expect(host_page.get_by_test_id("stSidebar").get_by_role("combobox")).to_have_value(
        f"{collection.name} · open to all"
    )
    host_page.close()
    names = [f"guest {index}" for index in range(5)]
    canvases = [
        CanvasDriver(join_class(name, f"text_label?collection={collection.id}"), "regions") for name in names
    ]

    (tmp_path / "a.png").write_bytes(make_png(size=(800, 600)))
    (tmp_path / "a.txt").write_text("0,0,9,0,9,9,0,9,word\n")
    options = ["--store", server.store, "--collection", collection.name]
    process = subprocess.Popen(
        [sys.executable, "-m", "paarvai", "import", "text", tmp_path / "a.png", *options]
    )
    round_count = 0
    while round_count < 3 or process.poll() is None:
        round_count += 1
        for index, canvas in enumerate(canvases):
            canvas.drag((100 + 120 * index, 10 * round_count % 600), (150 + 120 * index, 300), steps=1)
    canvases[0].page.keyboard.press("Control+z")
    for canvas in canvases:
        canvas.wait(f"editor.log.state.shapes.length === {5 * round_count} && editor.log.status === 'saved'")
    labels = collection.get_annotation_store("regions").read(item.id)
    authors = [labels.creators[shape.id] for shape in labels.shapes]
    assert [authors.count(name) for name in (HOST.name, *names)] == [1, round_count - 1, *[round_count] * 4]
    expect(canvases[1].page.get_by_role("button", name="Rename")).to_be_disabled()
