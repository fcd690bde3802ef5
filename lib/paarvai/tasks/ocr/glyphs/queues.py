"""The review queues of the grid. Each sorts some glyphs into groups that one label should fit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from paarvai.tamil.paper.model import get_class_label
from paarvai.tamil.paper.outliers import sort_by_typicality, suggest_label_corrections
from paarvai.tasks.ocr.glyphs.glyph_index import GlyphIndex

QUEUES = ("unlabelled", "disagree", "mistaken", "labelled", "confused")
MIN_CONFIDENT_PROBABILITY = 0.9
NEUTRAL_CONFIDENCE = 0.5
TYPICAL_FRACTION = 2 / 3  # of a group; the rest are its outliers
HOMOGLYPHS = ("ர", "ா")  # identical in old type, so neither is evidence against the other


@dataclass(frozen=True)
class GlyphGroup:
    """`rows` of the index that share a current `label` (None if unlabeled) and a proposed one."""

    label: str | None
    proposal: str
    rows: np.ndarray

    @property
    def name(self) -> str:
        return self.proposal if self.label in (None, self.proposal) else f"{self.label} {self.proposal}"


def build_queue_groups(
    index: GlyphIndex,
    queue: str,
    confusions: Mapping[tuple[str, str], tuple[str, str]],
    hidden_rows: list[int],
) -> list[GlyphGroup]:
    """Return the groups of `queue`, one of `QUEUES`, largest first.

    Args:
        confusions: For the "confused" queue, `ValidationPredictions.confusions_by_key`.
        hidden_rows: Rows of `index` to leave out.
    """
    table = index.table
    is_visible = np.ones(len(table), bool)
    is_visible[hidden_rows] = False
    if queue in ("unlabelled", "disagree"):
        is_queued = (table.hmm_predictions != table.svm_predictions) | (queue == "unlabelled")
        rows = np.flatnonzero(is_visible & ~table.is_named & is_queued)
        return [
            GlyphGroup(None, name, members) for name, members in _group_rows(rows, table.predictions[rows])
        ]
    rows = np.flatnonzero(is_visible & table.is_named)
    labels = proposals = table.labels[rows]
    if queue == "confused":
        proposals = labels.copy()
        for position, (row, label) in enumerate(zip(rows.tolist(), labels.tolist(), strict=True)):
            confusion = confusions.get((index.get_item(row).id, table.ids[row]))
            if confusion and confusion[0] == get_class_label(label):  # else it has been relabeled since
                proposals[position] = confusion[1]
    elif queue == "mistaken" and len(rows):
        confident = np.where(
            table.confidences[rows] > MIN_CONFIDENT_PROBABILITY, table.predictions[rows], labels
        )
        proposals = suggest_label_corrections(table.vectors[rows].astype(np.float32), labels, confident)
        proposals = np.where(np.isin(labels, HOMOGLYPHS) & np.isin(proposals, HOMOGLYPHS), labels, proposals)
    if queue != "labelled":
        disputed = [
            position
            for position in np.flatnonzero(proposals != labels)
            if not index.is_verified(rows[position])
        ]
        rows, labels, proposals = rows[disputed], labels[disputed], proposals[disputed]
    groups = [
        GlyphGroup(label, proposal, rows[members])
        for label, positions in _group_rows(np.arange(len(rows)), labels)
        for proposal, members in _group_rows(positions, proposals[positions])
    ]
    return sorted(groups, key=lambda group: -len(group.rows))


def sort_group_rows(index: GlyphIndex, group: GlyphGroup) -> np.ndarray:
    """Return the group's rows, outliers last. The others are in page order, so one save touches few files."""
    table, rows = index.table, group.rows
    # The confidence in another class says nothing about the proposed one.
    confidences = np.where(
        table.predictions[rows] == group.proposal, table.confidences[rows], NEUTRAL_CONFIDENCE
    )
    rows = rows[sort_by_typicality(table.vectors[rows].astype(np.float32), confidences)]
    rows[: int(len(rows) * TYPICAL_FRACTION)].sort()
    return rows


def _group_rows(rows: np.ndarray, names: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Return `rows` grouped by the parallel array `names`, the largest group first."""
    name_indices: dict[str, int] = {}
    inverse = np.array([name_indices.setdefault(name, len(name_indices)) for name in names.tolist()], int)
    groups = np.split(rows[np.argsort(inverse, kind="stable")], np.cumsum(np.bincount(inverse))[:-1])
    return sorted(zip(name_indices, groups, strict=False), key=lambda pair: -len(pair[1]))
