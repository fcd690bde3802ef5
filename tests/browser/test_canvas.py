"""The canvas, on the Label page: tools, input devices, and saving through failures."""

import random
import socket
from dataclasses import dataclass, replace

import numpy as np
import pytest
from playwright.sync_api import expect

from paarvai.core import palette
from paarvai.core.regions import MASK_VALUES
from paarvai.core.shapes import Shape
from paarvai.tasks.text.labels import build_item_mask
from paarvai.workspace.operations import delete_shape, put_shape, set_mark
from tests.browser import driver
from tests.browser.driver import CanvasDriver

OUTBOX_IS_EMPTY = "!Object.keys(localStorage).some(key => key.includes('outbox'))"


@pytest.fixture
def store(collection):
    return collection.get_annotation_store("regions")


@pytest.fixture
def item(collection, store, make_png):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png(size=(800, 600)))
    store.apply(item.id, [set_mark("blind", True)], author="setup")  # no model runs, and undo stops here
    return item


@pytest.fixture
def read_labels(store, item):
    return lambda: store.read(item.id)


@pytest.fixture
def canvas(visit, item):
    return CanvasDriver(visit("text_label"), "regions")


def draw_strokes(canvas, rows):
    """Draw one short stroke per row, as fast as the browser accepts input."""
    mouse = canvas.page.mouse
    for x, y in canvas.get_screen_points([(100, 20 + 15 * row) for row in rows]):
        mouse.move(x, y)
        mouse.down()
        mouse.move(x + 150, y + 5)
        mouse.up()


def test_every_tool_saves_its_shape(canvas, item, read_labels):
    page, press = canvas.page, canvas.page.keyboard.press
    canvas.drag((100, 500), (300, 500))
    press("e")
    canvas.click((200, 500))
    press("p"), press("3")
    for vertex in ((500, 100), (700, 100), (600, 300), (500, 100)):
        canvas.click(vertex)
    press("r"), press("2")
    canvas.drag((100, 100), (200, 200))
    press("t")
    expect(page.get_by_label("Transcription")).to_be_focused()
    page.keyboard.type("<b>re</b> அ\n")
    press("v")
    canvas.drag((150, 150), (250, 150))  # move
    canvas.drag((300, 200), (350, 260))  # resize
    canvas.expect_status("saved")
    box = read_labels().shapes[-1]
    assert (box.get_bounds(), box.text) == (pytest.approx((200, 100, 350, 260), abs=2), "<b>re</b> அ")
    mask = build_item_mask(read_labels(), item, 800)
    assert [mask[500, 120], mask[500, 200], mask[150, 600], mask[150, 300], mask[150, 150]] == [1, 0, 3, 2, 0]


def test_box_dragged_onto_erased_area_is_visible_and_selectable(canvas, item, read_labels):
    press = canvas.page.keyboard.press
    press("r")
    canvas.drag((100, 100), (200, 200))
    press("e")
    canvas.drag((400, 300), (600, 300))
    press("v")
    canvas.drag((150, 150), (500, 300))
    press("Escape")
    canvas.click((500, 300))
    canvas.expect_status("saved")
    assert canvas.read("editor.getSelectedShapes().map(shape => shape.kind)") == ["box"]
    assert read_painted_labels(canvas, [(500, 300)]) == ["text"]
    assert build_item_mask(read_labels(), item, 800)[300, 500] == MASK_VALUES["text"]


def test_pen_draws_at_image_coordinates_after_zoom_and_pan(canvas, read_labels):
    page = canvas.page
    page.mouse.move(*canvas.get_screen_points([(400, 300)])[0])
    page.mouse.wheel(0, -120)
    canvas.wait("editor.viewport.scale > 1.2 * editor.viewport.fitScale")
    page.keyboard.down(" ")
    canvas.drag((400, 300), (450, 330))
    page.keyboard.up(" ")
    session = page.context.new_cdp_session(page)
    start, end, palm = canvas.get_screen_points([(300, 200), (350, 250), (450, 350)])
    send_touch(session, "touchStart", palm)  # a resting palm neither blocks the pen nor pans under it
    send_pen(session, "mousePressed", start)
    send_touch(session, "touchMove", (palm[0] + 60, palm[1]))
    send_pen(session, "mouseMoved", end)
    send_pen(session, "mouseReleased", end)
    send_touch(session, "touchEnd")
    canvas.wait("editor.log.state.shapes.length === 1")
    assert np.allclose(read_labels().shapes[0].points, [(300, 200), (350, 250)], atol=1)

    # The DevTools protocol cannot send the eraser end's button, so the page dispatches it.
    event = {"pointerId": 1, "pointerType": "pen", "clientX": end[0], "clientY": end[1], "button": 5}
    for event_type, buttons in (("pointerdown", 32), ("pointerup", 0)):
        canvas.root.locator("canvas").last.dispatch_event(event_type, {**event, "buttons": buttons})
    canvas.wait("editor.log.state.shapes.length === 2")
    assert [shape.label for shape in read_labels().shapes] == ["text", "erase"]


def test_fingers_pan_and_pinch_without_drawing(canvas):
    session = canvas.page.context.new_cdp_session(canvas.page)
    points = [(300, 300), (400, 300)]
    first, second = np.array(canvas.get_screen_points(points))
    offset, spread = np.array([40, 30]), np.array([50, 0])
    send_touch(session, "touchStart", first)
    send_touch(session, "touchMove", first + offset)
    send_touch(session, "touchStart", first + offset, second + offset)
    expected = [first + offset - spread, second + offset + spread]
    send_touch(session, "touchMove", *expected)
    send_touch(session, "touchEnd")
    canvas.wait("editor.viewport.scale > 1.5 * editor.viewport.fitScale")
    assert np.allclose(canvas.get_screen_points(points), expected, atol=1)
    assert canvas.read("editor.log.shapes") == []


def send_pen(session, event_type, point):
    event = {"x": point[0], "y": point[1], "button": "left", "pointerType": "pen", "clickCount": 1}
    session.send("Input.dispatchMouseEvent", {"type": event_type, **event})


def send_touch(session, event_type, *points):
    touches = [{"id": index, "x": float(x), "y": float(y)} for index, (x, y) in enumerate(points)]
    session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touches})


def test_header_counts_and_filmstrip_follow_saves(canvas):
    page = canvas.page
    header, thumbnail = page.locator(".st-key-heading"), page.locator(".filmstrip button")
    canvas.click((100, 100))
    expect(header).to_contain_text("1 partly labelled")
    expect(thumbnail).to_have_attribute("data-state", "partly")
    page.keyboard.press("]"), page.keyboard.press("]"), page.keyboard.press("e")
    canvas.click((100, 100))
    expect(header).to_contain_text("1 untouched")
    expect(thumbnail).to_have_attribute("data-state", "untouched")


def test_rapid_strokes_from_two_tabs_are_all_saved(visit, read_labels):
    first, second = (CanvasDriver(visit("text_label"), "regions") for _ in range(2))
    for row in range(0, 24, 6):
        draw_strokes(first, range(row, row + 3))
        draw_strokes(second, range(row + 3, row + 6))
    second.page.close()
    first.wait("editor.log.state.shapes.length === 24")
    assert sorted(round((shape.points[0][1] - 20) / 15) for shape in read_labels().shapes) == list(range(24))


def test_offline_strokes_are_saved_after_restart(canvas, visit, server, read_labels):
    draw_strokes(canvas, range(3))
    server.kill()
    canvas.page.wait_for_timeout(7000)  # until Streamlit opens its "Connection error" dialog
    draw_strokes(canvas, range(3, 6))
    canvas.expect_status("offline")
    server.start()
    canvas.expect_status("saved")
    assert len(read_labels().shapes) == 6

    server.kill()
    draw_strokes(canvas, range(6, 9))
    canvas.page.close()
    server.start()
    visit().wait_for_function(OUTBOX_IS_EMPTY)
    assert len(read_labels().shapes) == 9


def test_offline_strokes_are_saved_after_restart_on_another_port(browser, server, collection, read_labels):
    path, context = f"/text_label?collection={collection.id}", driver.create_context(browser)

    def open_canvas(url):
        page = context.new_page()
        page.goto(url + path)
        return CanvasDriver(page, "regions")

    def draw_offline(canvas, server, rows):
        driver.wait_until_idle(canvas.page)
        server.kill()
        draw_strokes(canvas, rows)
        canvas.expect_status("offline")

    with driver.Server(server.store) as first_server:
        closed_tab = open_canvas(first_server.url)
        draw_offline(closed_tab, first_server, range(3))
        closed_tab.page.close()
    with socket.create_server(("127.0.0.1", first_server.port)), driver.Server(server.store) as second_server:
        open_tab = open_canvas(second_server.url)
        open_tab.wait("editor.log.state.shapes.length === 3")
        draw_offline(open_tab, second_server, range(3, 5))
    open_canvas(server.url).wait("editor.log.state.shapes.length === 5")
    open_tab.page.wait_for_url(f"{server.url}/**")
    assert len(read_labels().shapes) == 5
    open_tab.page.wait_for_function("!document.cookie.includes('outbox')")
    context.close()


# Model-based test. Every shape covers the center of one grid cell, where the labels are compared.

CELLS = [(x, y) for x in (200, 400, 600) for y in (200, 400)]
CLASS_KEYS = {"text": "1", "non-text": "2", "dont-care": "3"}


@dataclass(frozen=True, eq=False)
class ReferenceShape:
    cell: tuple[int, int]
    label: str
    is_imported: bool = False


class ReferenceEditor:
    """The expected behavior: a stack of complete snapshots, each a list of shapes in painting order."""

    def __init__(self):
        self.snapshots, self.undone_snapshots = [[]], []

    @property
    def shapes(self):
        return self.snapshots[-1]

    def commit(self, shapes):
        self.snapshots.append(shapes)
        self.undone_snapshots.clear()

    def undo(self):
        if len(self.snapshots) > 1:
            self.undone_snapshots.append(self.snapshots.pop())

    def redo(self):
        if self.undone_snapshots:
            self.snapshots.append(self.undone_snapshots.pop())

    def find_visible_shape(self, cell):
        visible = None
        for shape in self.shapes:
            if shape.cell == cell and not (shape.is_imported and visible):
                visible = None if shape.label == "erase" else shape
        return visible


def read_painted_labels(canvas, points):
    """Return the class whose color the browser has painted at each point, or "erase" for none."""
    pixels = canvas.read(
        f"""new Promise(requestAnimationFrame).then(() => {np.array(points).tolist()}.map(([x, y]) => {{
            const {{viewport, root}} = editor, context = root.querySelector(".fills").getContext("2d");
            const [left, top] = [viewport.x + x * viewport.scale, viewport.y + y * viewport.scale];
            return [...context.getImageData(left, top, 1, 1).data];
        }}))"""
    )
    labels = {
        (*palette.parse_hex_color(color), 255): name for name, color in palette.REGION_CLASS_COLORS.items()
    }
    return [{**labels, (0, 0, 0, 0): "erase"}[tuple(pixel)] for pixel in pixels]


def apply_random_action(rng, canvas, reference, store, item):
    """Perform one action in the browser and on `reference`, and return its name."""
    press, shapes = canvas.page.keyboard.press, reference.shapes
    (cell, other_cell), label = rng.sample(CELLS, 2), rng.choice(list(CLASS_KEYS))
    target, (x, y) = reference.find_visible_shape(cell), cell
    names = ["box", "brush", "erase", "erase", "import", "undo", "undo", "undo", "redo", "redo"]
    name = rng.choice(names + ["move", "move", "move", "relabel", "delete"] * 2 * bool(target))
    if name in ("move", "relabel", "delete"):
        press("v"), press("Escape")
        canvas.drag(cell, *[other_cell] * (name == "move"))
    match name:
        case "box":
            press("r"), press(CLASS_KEYS[label])
            canvas.drag((x - 50, y - 50), (x + 50, y + 50))
            reference.commit([*shapes, ReferenceShape(cell, label)])
        case "brush" | "erase":
            press(name[0]), press(CLASS_KEYS[label])
            canvas.click(cell)
            reference.commit([*shapes, ReferenceShape(cell, label if name == "brush" else "erase")])
        case "move":
            reference.commit(
                [*(shape for shape in shapes if shape is not target), replace(target, cell=other_cell)]
            )
        case "relabel" if label != target.label:
            press(CLASS_KEYS[label])
            reference.commit([replace(shape, label=label) if shape is target else shape for shape in shapes])
        case "delete":
            press("Delete")
            reference.commit([shape for shape in shapes if shape is not target])
        case "import":  # a bulk replacement by another process
            canvas.expect_status("saved")
            deletions = [delete_shape(shape.id) for shape in store.read(item.id).shapes if shape.beneath]
            box = Shape("box", label, ((x - 50, y - 50), (x + 50, y + 50)), beneath=True)
            store.apply(item.id, [*deletions, put_shape(box, "imported")])
            canvas.read("editor.log.refresh()")
            drawn = [shape for shape in shapes if not shape.is_imported]
            reference.commit([*drawn, ReferenceShape(cell, label, is_imported=True)])
        case "undo" | "redo":
            press("Control+z" if name == "undo" else "Control+Shift+z")
            getattr(reference, name)()
    return name


def test_random_edits_match_reference_in_browser_and_mask(canvas, store, item):
    rng, reference, history = random.Random(0), ReferenceEditor(), []
    for step in range(1, 91):
        history.append(apply_random_action(rng, canvas, reference, store, item))
        if step % 40 == 0:
            canvas.page.reload()  # possibly while the action is still in the outbox
            canvas = CanvasDriver(canvas.page, "regions")
        canvas.expect_status("saved")
        expected = [shape.label if shape else "erase" for shape in map(reference.find_visible_shape, CELLS)]
        labels = store.read(item.id)
        mask = build_item_mask(labels, item, 800)
        assert [shape.label for shape in labels.shapes] == [shape.label for shape in reference.shapes], (
            history
        )
        assert [mask[y, x] for x, y in CELLS] == [MASK_VALUES[label] for label in expected], history
        assert read_painted_labels(canvas, CELLS) == expected, history
    assert {"move", "erase", "import", "undo", "redo"} <= set(history)
