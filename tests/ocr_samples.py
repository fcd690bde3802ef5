"""Hand-built OCR results, and shortcuts for the tests of the two Tamil editors."""

import numpy as np

from paarvai.core.ocr_result import Letter, Line, Word
from paarvai.core.shapes import Shape
from paarvai.tamil.script import split_letters
from paarvai.tasks.ocr.line_labels import CONFIRMED


def make_line(text, left, top, right, bottom, block=None):
    """Return a line whose letters and spaces divide its box evenly."""
    letters = split_letters(text)
    edges = np.linspace(left, right, len(letters) + 1).tolist()
    words = [[]]
    for index, letter in enumerate(letters):
        if letter == " ":
            words.append([])
        else:
            words[-1].append(Letter(letter, (edges[index], top, edges[index + 1], bottom)))
    outline = Shape.from_box(left, top, right, bottom, CONFIRMED).get_outline()
    return Line(outline, tuple(Word(tuple(word)) for word in words), block)


def make_label(merged, text=None, state=CONFIRMED):
    """Return the shape that the proofreader saves for the `MergedLine` `merged`."""
    return Shape(
        "polygon", state, merged.line.outline, text=merged.text if text is None else text, id=merged.id
    )


def make_layout(*blocks):
    """Return the value of the blocks mark. Each block is (kind, is excluded, lines)."""
    return [
        {
            "kind": kind,
            "excluded": is_excluded,
            "centers": [np.mean(line.outline, axis=0).tolist() for line in lines],
        }
        for kind, is_excluded, lines in blocks
    ]


class ReferenceHistory:
    """The specification of undo: the state is the writes of all actions that are not undone, in order."""

    def __init__(self):
        self._actions, self.undo_stack, self._redo_stack = [], [], []

    @property
    def state(self):
        return {
            key: value for index in sorted(self.undo_stack) for key, value in self._actions[index].items()
        }

    def get_writes(self, index):
        return self._actions[index]

    def apply(self, writes):
        self._actions.append(writes)
        self.undo_stack.append(len(self._actions) - 1)
        self._redo_stack.clear()
        return self.undo_stack[-1]

    def undo(self, index=None):
        """Undo the action `index`, or else the latest, and return its writes."""
        if not self.undo_stack:
            return {}
        self._redo_stack.append(self.undo_stack.pop(-1 if index is None else self.undo_stack.index(index)))
        return self._actions[self._redo_stack[-1]]

    def redo(self):
        if not self._redo_stack:
            return {}
        self.undo_stack.append(self._redo_stack.pop())
        return self._actions[self.undo_stack[-1]]
