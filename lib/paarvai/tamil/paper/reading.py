"""Recognition of a page, a line or one glyph by the `paper` method."""

import itertools
from dataclasses import dataclass

import numpy as np

from paarvai.core.ocr_result import Box, Letter, Line, OcrResult, Word, compute_enclosing_box
from paarvai.imaging.resize import get_size
from paarvai.tamil import script
from paarvai.tamil.layout.page import assemble_result
from paarvai.tamil.paper import spelling
from paarvai.tamil.paper.features import GlyphFeatures
from paarvai.tamil.paper.glyph_extraction import extract_glyph
from paarvai.tamil.paper.lattice import SHORTLIST_LENGTH, Lattice, build_lattices
from paarvai.tamil.paper.model import NOISE, GlyphModel, GlyphPredictions
from paarvai.tamil.paper.stages import PageStages, compute_stages

MIN_LINE_SCORE = -0.55  # mean SVM score of a line's letters
SHORT_LINE_MARGIN = 0.7  # divided by the letter count, and added to MIN_LINE_SCORE
DEFAULT_LETTER_GAP = 0.2  # x-heights, for a line too short to estimate it
WIDE_LETTER_GAP, WIDE_GAP_WEIGHT = 0.25, 0.5  # letter spacing above the first widens the word gap
MIN_ALTERNATIVE_PROBABILITY = 0.02


@dataclass(frozen=True)
class PageGlyphs:
    """A page's glyphs in reading order, one entry each in every field.

    `boxes` are in page pixels. `labels` are the fused predictions, with homoglyphs resolved by spelling.
    """

    boxes: list[Box]
    bitmaps: list[np.ndarray]
    labels: list[str]
    lines: np.ndarray
    starts_word: np.ndarray
    features: GlyphFeatures
    predictions: GlyphPredictions


def read_page(image: np.ndarray, model: GlyphModel | None = None, one_line: bool = False) -> OcrResult:
    """Recognize a uint8 RGB or gray `image` with `model`, by default the pretrained one.

    With `one_line`, the image is taken as a single upright line.
    """
    model = model or GlyphModel.shipped()
    stages = compute_stages(image, model.parameters, one_line)
    return build_result(stages, find_glyphs(stages, model))


def read_line(image: np.ndarray, model: GlyphModel | None = None) -> OcrResult:
    """Recognize an image of one text line, as `read_page` does."""
    return read_page(image, model, one_line=True)


def read_glyph(image: np.ndarray, model: GlyphModel | None = None) -> OcrResult:
    """Recognize an image of one glyph or whole letter. A bare vowel sign gives the most similar letter."""
    model, (width, height) = model or GlyphModel.shipped(), get_size(image)
    bitmap = extract_glyph(image)
    if not bitmap.size:
        return OcrResult((width, height), ())
    predictions = model.predict_letters(model.extract_features([bitmap]))
    label, box = predictions.get_labels()[0], (0.0, 0.0, float(width), float(height))
    letter = Letter(label, box, float(predictions.confidences[0]), predictions.get_alternatives(0))
    line = Line(((0, 0), (width, 0), (width, height), (0, height)), (Word((letter,)),))
    return OcrResult((width, height), (line,) if label != NOISE else ())


def find_glyphs(stages: PageStages, model: GlyphModel) -> PageGlyphs:
    """Segment and classify the glyphs of every line of `stages`."""
    model, empty_scores = model.page_model, np.zeros((0, len(model.page_model.labels)), np.float32)
    boxes, bitmaps, lines, gaps = [], [], [], []
    parts, svm, position_penalties = [model.extract_features([])], [empty_scores], [empty_scores]
    for line_index, lattice in build_lattices(stages, range(len(stages.lines)), model).items():
        if path := lattice.find_best_path(model.prior_penalty):
            boxes += [
                stages.transform_box_to_page(lattice.get_preprocessed_box(candidate)) for candidate in path
            ]
            bitmaps += [lattice.bitmaps[candidate] for candidate in path]
            lines += [line_index] * len(path)
            gaps += [np.inf, *_compute_relative_gaps(lattice, path, model.parameters.word_gap)]
            parts.append(lattice.features[path])
            svm.append(lattice.svm[path])
            position_penalties.append(lattice.position_penalty[path])
    features = GlyphFeatures.concatenate(parts)
    hmm = model.hmm.compute_scores(
        features.frames, model.svm.select_shortlist(features.vectors, SHORTLIST_LENGTH)
    )
    scores, starts = (np.vstack(svm), hmm), np.diff(lines, prepend=-1) > 0
    follows_gap = [gap > 1 for gap in gaps]
    context_penalties = spelling.compute_context_penalties(
        model.fuse_scores(*scores, np.vstack(position_penalties)).get_labels(), follows_gap, model.labels
    )
    predictions = model.fuse_scores(*scores, np.vstack(position_penalties) + context_penalties)
    shapes = predictions.get_labels()
    for index in range(1, len(shapes)):
        starts[index] |= gaps[index] > spelling.get_min_word_gap(shapes[index]) and spelling.is_space_allowed(
            *shapes[index - 1 : index + 1]
        )
    labels = spelling.disambiguate_words(shapes, starts)
    return PageGlyphs(boxes, bitmaps, labels, np.array(lines, int), starts, features, predictions)


def build_result(stages: PageStages, glyphs: PageGlyphs) -> OcrResult:
    """Group `glyphs` into letters, words and lines, omitting the lines that are not text."""
    recognized_lines = []
    for line in _split_ranges(np.diff(glyphs.lines, prepend=-1) > 0):
        if _is_text(glyphs, line):
            words = (
                _build_word(glyphs, line[word.start : word.stop])
                for word in _split_ranges(glyphs.starts_word[line])
            )
            recognized_lines.append(
                (stages.lines[glyphs.lines[line.start]], [word for word in words if word.letters])
            )
    return assemble_result(stages.preprocessed, recognized_lines)


def _split_ranges(starts: np.ndarray) -> list[range]:
    return [
        range(start, end)
        for start, end in itertools.pairwise([*np.flatnonzero(starts).tolist(), len(starts)])
    ]


def _is_text(glyphs: PageGlyphs, line: range) -> bool:
    """Return False for ornaments and noise, which are classified as punctuation or with low scores."""
    letters = [row for row in line if glyphs.labels[row] not in (*script.PUNCTUATION, NOISE)]
    scores = glyphs.predictions.svm[letters].max(axis=1)
    return len(letters) > len(line) / 5 and float(np.mean(scores)) > MIN_LINE_SCORE + SHORT_LINE_MARGIN / len(
        letters
    )


def _compute_relative_gaps(lattice: Lattice, path: list[int], word_gap: float) -> list[float]:
    """Return the gap before each glyph but the first: 0 is the line's median gap, 1 the narrowest space."""
    lefts, rights = lattice.pieces.core_starts.tolist(), lattice.pieces.core_ends.tolist()
    starts, ends = np.array(
        [(min(lefts[start:end]), max(rights[start:end])) for start, end in lattice.spans[path].tolist()]
    ).T
    gaps = (starts[1:] - ends[:-1]) / lattice.x_height
    median_gap = float(np.median(gaps)) if len(gaps) > 3 else DEFAULT_LETTER_GAP
    return (
        (gaps - median_gap) / (word_gap + WIDE_GAP_WEIGHT * max(median_gap - WIDE_LETTER_GAP, 0))
    ).tolist()


def _build_word(glyphs: PageGlyphs, word: range) -> Word:
    rows, confidences = [row for row in word if glyphs.labels[row] != NOISE], glyphs.predictions.confidences
    letters = []
    for text, shape_range in spelling.group_letters([glyphs.labels[row] for row in rows]):
        letter_rows = rows[shape_range.start : shape_range.stop]
        weakest, alternatives = min(letter_rows, key=confidences.__getitem__), []
        for alternative, probability in glyphs.predictions.get_alternatives(weakest):
            if probability >= MIN_ALTERNATIVE_PROBABILITY:
                alternative_text = spelling.compose_text(
                    [alternative if row == weakest else glyphs.labels[row] for row in letter_rows]
                )
                alternatives += (
                    [(alternative_text, probability)] if alternative_text not in ("", text) else []
                )
        box = compute_enclosing_box([glyphs.boxes[row] for row in letter_rows])
        letters.append(Letter(text, box, round(float(confidences[weakest]), 3), tuple(alternatives)))
    return Word(tuple(letters))
