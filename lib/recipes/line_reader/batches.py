"""Rounds of synthetic lines, batched for training. Each round is a function of its seed alone."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paarvai.core.ocr_result import UNREADABLE
from paarvai.tamil import script
from paarvai.tamil.auto import alphabet
from recipes.line_reader.line_generator import LineGenerator
from recipes.line_reader.line_renderer import LineRenderer

LINES_PER_ROUND = 1000
COLUMNS_PER_BATCH = 18_000
MAX_BATCH_SIZE = 128
WIDTH_MULTIPLE = 32


class Batch(NamedTuple):
    """Lines that are padded to one width.

    Attributes:
        line_images: float16, lines × 1 × height × width.
        symbols: The symbol indices of all lines, concatenated.
        symbol_counts: The number of symbols in each line.
        has_transcript: False for a line with another script, which has no CTC loss.
        script_labels: Lines × frames: 1 for Tamil, -1 for another script, 0 for neither or both.
    """

    line_images: np.ndarray
    symbols: np.ndarray
    symbol_counts: list[int]
    has_transcript: np.ndarray
    script_labels: np.ndarray


def generate_round(renderer: LineRenderer, words: Sequence[str], seed: int) -> list[Batch]:
    """Generate `LINES_PER_ROUND` lines, and batch them by width. An incomplete last batch is dropped."""
    generator = LineGenerator(renderer, words, seed)
    lines = [generator.generate_line() for _ in range(LINES_PER_ROUND)]
    batches, pending = [], []
    for line in sorted(lines, key=lambda line: line[0].shape[1]):
        pending.append(line)
        # Each width has one batch size, since every new tensor shape is slow on a GPU.
        width = -(-line[0].shape[1] // WIDTH_MULTIPLE) * WIDTH_MULTIPLE
        batch_size = min(COLUMNS_PER_BATCH // width, MAX_BATCH_SIZE)
        if len(pending) >= batch_size:
            batches.append(_build_batch(pending[:batch_size], width, generator.random))
            pending = pending[batch_size:]
    generator.random.shuffle(batches)
    return batches


def _build_batch(lines: Sequence[tuple[np.ndarray, str]], width: int, rng: random.Random) -> Batch:
    line_images = np.zeros((len(lines), 1, alphabet.LINE_IMAGE_HEIGHT, width), np.float16)
    script_labels = np.zeros((len(lines), width), np.float32)
    for row, (line_image, text) in enumerate(lines):
        start = rng.choice((0, width - line_image.shape[1]))
        end = start + line_image.shape[1]
        line_images[row, 0, :, start:end] = rng.uniform(0.8, 1.2) * alphabet.normalize_contrast(line_image)
        script_labels[row, start + alphabet.X_HEIGHT : end - alphabet.X_HEIGHT] = _get_script_label(text)
    texts = [alphabet.encode_text(text) for _, text in lines]
    has_transcript = np.array([UNREADABLE not in text for _, text in lines])
    symbols = np.array([symbol for text in texts for symbol in text], np.int64)
    return Batch(
        line_images,
        symbols,
        list(map(len, texts)),
        has_transcript,
        script_labels[:, :: alphabet.STRIDE].copy(),
    )


def _get_script_label(text: str) -> int:
    has_other_script = UNREADABLE in text or any(symbol.isascii() and symbol.isalnum() for symbol in text)
    return script.has_tamil(text) - has_other_script
