"""Model-based tests: random sessions in each editor must match a simple reference after every step."""

import dataclasses
import random

import numpy as np
import pytest

from paarvai.core.ocr_result import OcrResult
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import png
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.ocr.glyph_labels import GLYPH, GLYPH_LAYER
from paarvai.tasks.ocr.glyphs.glyph_index import count_labels, get_glyph_index
from paarvai.tasks.ocr.glyphs.inference import predict_pending_items
from paarvai.tasks.ocr.history import step_history
from paarvai.tasks.ocr.line_labels import CONFIRMED, EDITED, LINE_LAYER, PREDICTED, REMOVED
from paarvai.tasks.ocr.lines import inference
from paarvai.tasks.ocr.lines.book import export_book
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.lines.search import replace_all, undo_replace_all
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from paarvai.workspace.operations import BLOCKS_MARK, delete_shape, put_shape, set_mark
from tests import glyph_images
from tests.ocr_samples import ReferenceHistory, make_label, make_layout, make_line

WORDS = ("கடல்", "மலை", "வானம்", "நிலா")
PAGE_COUNT, STEP_COUNT = 2, 50
# Line 2 is short, and its center lies inside the outline of line 1, as a date under a signature does.
LINE_BOXES = (
    (0, 0, 900, 44),
    (0, 50, 900, 125),
    (40, 98, 260, 140),
    (0, 150, 420, 194),
    (480, 150, 900, 194),
)


def predict_text(method, page_index, slot):
    return " ".join(random.Random(f"{method}/{page_index}/{slot}").choices(WORDS, k=2))


class ProofreaderSession:
    """Edits a book as the proofreader does. The reference's keys are (page index, slot or "order")."""

    def __init__(self, collection, items, rng):
        self.collection, self.items, self.rng = collection, items, rng
        self.store, self.history = collection.get_annotation_store(LINE_LAYER), ReferenceHistory()
        self.reference, self.replacements = get_pretrained_model("auto"), []

    def list_expected(self, page_index):
        state, slots = self.history.state, range(len(LINE_BOXES))
        lines = [
            (
                slot,
                *state.get(
                    (page_index, slot), (predict_text(self.reference.method, page_index, slot), PREDICTED)
                ),
            )
            for slot in state.get((page_index, "order"), slots)
        ]
        return [line for line in lines if line[2] != REMOVED]

    def list_actual(self, page_index):
        return get_page_lines(self.collection, self.items[page_index], self.reference)

    def edit_line(self):
        page_index = self.rng.randrange(PAGE_COUNT)
        if expected := self.list_expected(page_index):
            index, state = (
                self.rng.randrange(len(expected)),
                self.rng.choice([EDITED, CONFIRMED] * 3 + [REMOVED]),
            )
            slot, text, _ = expected[index]
            text = " ".join(self.rng.choices(WORDS, k=3)) if state == EDITED else text
            self.store.apply(
                self.items[page_index].id,
                [put_shape(make_label(self.list_actual(page_index)[index], text, state))],
            )
            self.history.apply({(page_index, slot): (text, state)})

    def reorder_lines(self):
        page_index = self.rng.randrange(PAGE_COUNT)
        pairs = list(zip(self.list_expected(page_index), self.list_actual(page_index), strict=True))
        self.rng.shuffle(pairs)
        layout = make_layout(("paragraph", False, [merged.line for _, merged in pairs]))
        self.store.apply(self.items[page_index].id, [set_mark(BLOCKS_MARK, layout)])
        self.history.apply({(page_index, "order"): [slot for (slot, _, _), _ in pairs]})

    def replace_word(self):
        old, new = self.rng.sample(WORDS, 2)
        writes = {
            (page_index, slot): (text.replace(old, new), CONFIRMED if state == CONFIRMED else EDITED)
            for page_index in range(PAGE_COUNT)
            for slot, text, state in self.list_expected(page_index)
            if old in text
        }
        replace_all(self.collection, self.reference, old, new)
        if writes:
            self.replacements.append(self.history.apply(writes))

    def undo_replacement(self):
        result, history = undo_replace_all(self.collection), self.history
        if not (indices := set(self.replacements) & set(history.undo_stack)):
            assert "no replacement" in result.message
            return
        later_keys = {
            key for index in history.undo_stack if index > max(indices) for key in history.get_writes(index)
        }
        superseded = [(key[0], *history.state[key]) for key in history.undo(max(indices)).keys() & later_keys]
        expected = [
            f"{self.items[page_index].title}: {text}"
            for page_index, text, state in superseded
            if state != REMOVED
        ]
        assert sorted(result.errors) == sorted(expected)

    def step_history(self):
        verb = self.rng.choice(["undo", "undo", "redo"])
        writes, step = getattr(self.history, verb)(), step_history(self.collection, LINE_LAYER, verb)
        assert set(step.item_ids) == {self.items[page_index].id for page_index, _ in writes}

    def read_again(self):
        self.reference = get_pretrained_model("paper" if self.reference.method == "auto" else "auto")
        inference.read_book(self.collection, self.reference.method)


@pytest.mark.parametrize("seed", range(5))
def test_proofreader_matches_reference(collection, monkeypatch, seed):
    def recognize_image(reference, image):
        """Each method finds the same lines, with other texts and slightly other outlines."""
        page_index, rng = int(image[0, 0, 0]), np.random.default_rng(len(reference.method))
        boxes = (np.array(LINE_BOXES) + rng.integers(-3, 4, (len(LINE_BOXES), 4))).tolist()
        lines = (
            make_line(predict_text(reference.method, page_index, slot), *box)
            for slot, box in enumerate(boxes)
        )
        return OcrResult((900, 200), tuple(lines))

    monkeypatch.setattr(inference, "recognize_image", recognize_image)
    store = collection.get_item_store(PAGE_STORE)
    items = [
        store.add_source(f"{index}.png", png(np.full((200, 900), index, np.uint8)))[0]
        for index in range(PAGE_COUNT)
    ]
    inference.read_book(collection)
    session = ProofreaderSession(collection, items, random.Random(seed))
    weights = {
        "edit_line": 6,
        "step_history": 4,
        "replace_word": 2,
        "undo_replacement": 2,
        "reorder_lines": 1,
        "read_again": 1,
    }
    for step_index, name in enumerate(
        session.rng.choices(list(weights), list(weights.values()), k=STEP_COUNT)
    ):
        getattr(session, name)()
        for page_index in range(PAGE_COUNT):
            actual = [(line.text, line.state) for line in session.list_actual(page_index)]
            assert actual == [line[1:] for line in session.list_expected(page_index)], (step_index, name)
    exported = b"".join(export_book(collection, session.reference, "txt")).decode().split("\f")
    expected_pages = [[text for _, text, _ in session.list_expected(index)] for index in range(PAGE_COUNT)]
    assert [page.splitlines() for page in exported] == expected_pages


def test_glyph_editor_matches_reference(collection):
    """The reference's keys are (item index, slot), where a slot is the index of a printed glyph."""
    rng, history, store = random.Random(0), ReferenceHistory(), collection.get_annotation_store(GLYPH_LAYER)
    for index in range(PAGE_COUNT):
        image = glyph_images.generate_page(glyph_images.LINES[:1], seed=index, noise=2)
        collection.get_item_store(PAGE_STORE).add_source(f"{index}.png", png(image))
    reference = get_pretrained_model("paper")
    predict_pending_items(collection)
    references = [reference, save_parameters(collection, reference, {"threshold_shift": -40})]
    predict_pending_items(collection)
    first, second = (get_glyph_index(collection, candidate) for candidate in references)
    assert set(first.table.ids) != set(second.table.ids), "reading again must move some boxes"
    slot_centers = first.table.boxes[first.item_indices == 0][:, ::2].mean(axis=1)
    all_keys = [(index, slot) for index in range(PAGE_COUNT) for slot in range(len(slot_centers))]

    def list_rows():
        index = get_glyph_index(collection, reference)
        slots = np.abs(index.table.boxes[:, ::2].mean(axis=1)[:, None] - slot_centers).argmin(axis=1)
        keys = list(zip(index.item_indices.tolist(), slots.tolist(), strict=True))
        assert sorted(keys) == all_keys, "every printed glyph has exactly one box"
        return index, {key: row for row, key in enumerate(keys)}

    for step_index in range(2 * STEP_COUNT):
        index, rows = list_rows()
        labels = {key: label for key, label in history.state.items() if label}
        assert {
            key: index.table.labels[row] for key, row in rows.items() if index.table.is_named[row]
        } == labels, step_index
        assert count_labels(collection, reference).total() == len(labels)
        action = rng.choice(["label", "label", "resize", "delete", "undo", "undo", "redo", "read again"])
        if action == "read again":
            reference = references[reference == references[0]]
        elif action in ("undo", "redo"):
            writes, step = getattr(history, action)(), step_history(collection, GLYPH_LAYER, action)
            assert set(step.item_ids) == {index.items[item_index][1].id for item_index, _ in writes}
        elif (
            keys := rng.sample(sorted(labels), min(len(labels), 1))
            if action == "delete"
            else rng.sample(all_keys, 5)
        ):
            label, operations = None if action == "delete" else rng.choice("கமப"), {}
            for row in (rows[key] for key in keys):
                box = index.table.boxes[row] + (
                    np.array([rng.choice([-0.5, 0.5]) for _ in range(4)]) * (action == "resize")
                )
                shape = dataclasses.replace(
                    Shape.from_box(*box.tolist(), GLYPH, label or ""), id=index.table.ids[row]
                )
                operations.setdefault(index.get_item(row).id, []).append(
                    put_shape(shape) if label else delete_shape(shape.id)
                )
            store.apply_bulk(operations)
            history.apply(dict.fromkeys(keys, label))
