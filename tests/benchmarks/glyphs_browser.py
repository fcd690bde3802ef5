"""Glyph labeling in a real browser: a simulated user on a real page, and grid latency with 50,000 glyphs.

python -m tests.benchmarks.glyphs_browser DATA user|grid
"""

import itertools
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from paarvai.imaging.encode import png
from paarvai.tamil import script
from paarvai.tamil.paper.model import get_class_label
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER, create_glyph_shape
from paarvai.tasks.ocr.glyphs.inference import get_glyph_cache, get_predictions
from paarvai.tasks.ocr.glyphs.text_alignment import propose_labels_from_text
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from paarvai.workspace import users
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace
from tests.benchmarks.glyphs_speed import generate_dense_pages
from tests.benchmarks.tables import print_table
from tests.browser import driver

PRETRAINED = get_pretrained_model("paper")
TARGET_ACCURACY, GLYPH_COUNT, DISTINCT_PAGE_COUNT, REPEAT_COUNT = 0.95, 50_000, 3, 9
# Each script takes the element `.glyph-editor`.
IS_SETTLED = "(root) => root.querySelector('.glyphs').ariaBusy === 'false'"
IS_READY = (
    f"(root) => root.querySelector('.glyph') || (({IS_SETTLED})(root) && !root.querySelector('.groups *'))"
)
READ_SCREEN = """(root) => ({
    ids: [...root.querySelectorAll(".glyph")].map((tile) => tile.id.split("/")[1]),
    selected: [...root.querySelectorAll(".glyph")].map((tile) => tile.ariaChecked === "true"),
    proposals: [
        root.querySelector(".name").placeholder,
        ...[...root.querySelectorAll(".alternatives button")].map((button) => button.ariaLabel),
    ].map((label) => label.replace("\\u200b", "")),
    shows_outliers: root.querySelector(".question").textContent.startsWith("The odd ones"),
})"""


class SimulatedUser:
    """Knows the true label of each box, and counts clicks and keys. It skips a badly segmented box."""

    def __init__(self, page, true_labels):
        self.page, self.editor = page, page.locator(".glyph-editor")
        self.true_labels, self.action_count = true_labels, 0

    def label_screen(self):
        """Label or skip the glyphs on the screen. Return how many were labeled, or None if there are none."""
        self.page.wait_for_function(IS_READY, arg=self.editor.element_handle())
        screen = self.editor.evaluate(READ_SCREEN)
        if not screen["ids"]:
            return None
        truths, proposals = (
            [self.true_labels.get(shape_id) for shape_id in screen["ids"]],
            screen["proposals"],
        )
        counts = Counter(truths[:1] if screen["shows_outliers"] else filter(None, truths))
        label = max(
            counts, key=lambda candidate: (counts[candidate], candidate == proposals[0]), default=None
        )
        if label is None:
            self.press("ArrowRight")
            return 0
        for index, (truth, is_selected) in enumerate(zip(truths, screen["selected"], strict=True)):
            if (truth == label) != is_selected:
                self.click(self.page.locator(".glyph").nth(index))
        self.enter_label(label, proposals)
        return truths.count(label)

    def enter_label(self, label, proposals):
        if label in proposals[1:]:
            return self.click(self.page.locator(".alternatives button").nth(proposals.index(label, 1) - 1))
        if label != proposals[0] and label.isascii():
            self.press(label)
        elif label != proposals[0]:
            for key in dict.fromkeys((label[:-1] or label, label)):
                self.click(self.page.locator(".tamil-keyboard").get_by_label(key, exact=True))
        self.press("Enter")

    def press(self, key):
        self.page.keyboard.press(key)
        self.action_count += 1

    def click(self, locator):
        locator.click()
        self.action_count += 1


def align_labels(labels, reference):
    """Return, by index in `labels`, the element of `reference` that Levenshtein alignment pairs with it."""
    return {
        opcode.src_start + offset: reference[opcode.dest_start + offset]
        for opcode in Levenshtein.opcodes(labels, reference)
        if opcode.tag in ("equal", "replace")
        for offset in range(opcode.src_end - opcode.src_start)
    }


@contextmanager
def open_grid(collection):
    with driver.Server(collection.workspace.root) as server, driver.launch_chromium() as browser:
        page = driver.create_context(browser, 1366, 768).new_page()
        page.goto(f"{server.url}/tamil_label?collection={collection.id}")
        page.wait_for_selector(".glyph")
        yield page


def measure_user(data_directory, scratch_directory):
    path, collection = data_directory / "tamil/pages/uoj027.png", Workspace(scratch_directory).collection()
    text = path.with_suffix(".gt.txt").read_text(encoding="utf-8")
    reference = [get_class_label(shape) for shape in script.shapes(text, old=True) if not shape.isspace()]
    (item,) = collection.get_item_store(PAGE_STORE).add_source(path.name, path.read_bytes())
    table = get_predictions(collection, PAGE_STORE, item, PRETRAINED)
    predictions = table.predictions.tolist()
    # The page has no true boxes. A misread box next to an insertion or deletion counts as badly segmented.
    true_labels = align_labels(predictions, reference)
    for opcode in Levenshtein.opcodes(predictions, reference):
        for index in (opcode.src_start - 1, opcode.src_end) if opcode.tag in ("insert", "delete") else ():
            if index in true_labels and true_labels[index] != predictions[index]:
                del true_labels[index]
    aligned_shapes = propose_labels_from_text(collection, item, PRETRAINED.load(), text).shapes

    def format_accuracy(labels):
        correct_count = sum(
            labels[index] == truth for index, truth in align_labels(labels, reference).items()
        )
        return f"{correct_count / len(reference):.1%}"

    labeled_count, actions_to_target = 0, None
    with open_grid(collection) as page:
        user = SimulatedUser(page, {table.ids[index]: label for index, label in true_labels.items()})
        while (count := user.label_screen()) is not None:
            labeled_count += count
            if labeled_count >= TARGET_ACCURACY * len(reference):
                actions_to_target = actions_to_target or user.action_count
    saved = {
        shape.id: shape.text for shape in collection.get_annotation_store(GLYPH_LAYER).read(item.id).shapes
    }
    final_accuracy = format_accuracy([saved[shape_id] for shape_id in table.ids if shape_id in saved])
    target = f"≤ {len(reference) // 5} clicks and keys"
    rows = [
        ["Guessed rightly by the shipped model", "", format_accuracy(predictions), ""],
        ["In bulk, until 95% are right", actions_to_target or "never", "95%", target],
        ["In bulk, until the queue is empty", user.action_count, final_accuracy, ""],
        ["By pasting the page's text", "", format_accuracy([shape.text for shape in aligned_shapes]), ""],
    ]
    print_table(
        [f"{path.name}, {len(reference)} glyphs", "Clicks and keys", "Rightly labelled", "Target"], rows
    )


def measure_grid(data_directory, scratch_directory):
    collection, glyph_count = Workspace(scratch_directory).collection(), 0
    contents = [png(image) for image, _ in generate_dense_pages(data_directory, DISTINCT_PAGE_COUNT)]
    cache, keys = collection.workspace.cache, []
    for index in itertools.count():
        # Trailing bytes make a copy another item. It gets the original's predictions, which saves minutes.
        content = contents[index % DISTINCT_PAGE_COUNT] + bytes(index)
        (item,) = collection.get_item_store(PAGE_STORE).add_source(f"{index}.png", content)
        keys.append(get_glyph_cache(collection, PRETRAINED).get_key(item))
        if index >= DISTINCT_PAGE_COUNT:
            cache.put(keys[-1], cache.get(keys[index % DISTINCT_PAGE_COUNT]))
        table = get_predictions(collection, PAGE_STORE, item, PRETRAINED)
        if index % 2:
            shapes = map(
                create_glyph_shape, map(tuple, table.boxes.tolist()), table.predictions.tolist(), strict=True
            )
            collection.get_annotation_store(GLYPH_LAYER).apply(
                item.id, [put_shape(shape) for shape in shapes]
            )
        if (glyph_count := glyph_count + len(table)) >= GLYPH_COUNT:
            break
    with open_grid(collection) as page:
        heading = [
            f"{glyph_count:,} glyphs; median (worst) ms",
            "New glyphs shown",
            "Target",
            "Saved and answered",
        ]
        print_table(heading, list(_measure_actions(page)))


def _measure_actions(page):
    root = page.locator(".glyph-editor").element_handle()

    def time_action(run_action):
        """Return the milliseconds until other tiles are shown, and until the server has saved and replied."""
        page.wait_for_function(IS_SETTLED, arg=root)
        root.evaluate("(root) => root.querySelector('.glyph').classList.add('old')")
        start = time.perf_counter()
        run_action()
        page.wait_for_function("(root) => root.querySelector('.glyph:first-child:not(.old)')", arg=root)
        shown_time = time.perf_counter()
        page.wait_for_function(IS_SETTLED, arg=root)
        return 1000 * (shown_time - start), 1000 * (time.perf_counter() - start)

    queues = itertools.cycle(["All labelled", "HMM and SVM disagree", "Unlabelled"])
    actions = {
        "Label a screenful": lambda: page.keyboard.press("Enter"),
        "Open another group": lambda: page.locator(".groups button").nth(7).dispatch_event("click"),
        "Undo": lambda: page.keyboard.press("Control+z"),
        "Open another queue": lambda: page.get_by_text(next(queues), exact=True).dispatch_event("click"),
    }
    for title, run_action in actions.items():
        durations = np.array([time_action(run_action) for _ in range(REPEAT_COUNT)]).T
        shown, settled = (f"{np.median(column):.0f} ({column.max():.0f})" for column in durations)
        yield title, shown, "≤ 300", settled


if __name__ == "__main__":
    users.set_current_user(users.HOST)
    with tempfile.TemporaryDirectory() as directory:
        {"user": measure_user, "grid": measure_grid}[sys.argv[2]](Path(sys.argv[1]), Path(directory))
