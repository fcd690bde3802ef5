"""A columnar table of glyphs, so that tens of thousands can be filtered and sorted at once."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from paarvai.core.ocr_result import Box
from paarvai.imaging.encode import png
from paarvai.tamil.paper.model import GlyphPredictions
from paarvai.tasks.ocr.glyph_labels import create_glyph_shape

MAX_THUMBNAIL_SIZE = (64, 44)  # width and height in pixels
LABEL_DTYPE = "U6"  # the longest label, க்ஷ with a sign, is four code points


@dataclass(frozen=True)
class GlyphTable:
    """Every column has one row per glyph, and shape (n,) unless stated. The class of noise is ""."""

    ids: np.ndarray
    boxes: np.ndarray  # (n, 4), in page pixels
    line_indices: np.ndarray  # in reading order; -1 for a box that the user drew
    starts_word: np.ndarray
    predictions: np.ndarray  # the fusion's class
    confidences: np.ndarray
    hmm_predictions: np.ndarray
    svm_predictions: np.ndarray
    alternatives: np.ndarray  # (n, k): the fusion's next most probable classes
    vectors: np.ndarray  # (n, feature count), float16
    thumbnails: np.ndarray  # PNG bytes
    labels: np.ndarray  # the user's class, where `is_named`
    is_named: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: np.ndarray | list[int]) -> GlyphTable:
        return GlyphTable(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def concatenate(cls, tables: Sequence[GlyphTable]) -> Self:
        return cls(
            **{name: np.concatenate([vars(table)[name] for table in tables]) for name in vars(tables[0])}
        )

    @classmethod
    def from_predictions(
        cls,
        boxes: Sequence[Box],
        bitmaps: Sequence[np.ndarray],
        predictions: GlyphPredictions,
        vectors: np.ndarray,
        thumbnail_scale: float,
    ) -> Self:
        """Return unlabeled glyphs that belong to no line."""
        count = len(boxes)
        alternatives = [[label for label, _ in predictions.get_alternatives(row)] for row in range(count)]
        return cls(
            ids=np.array([create_glyph_shape(box, "").id for box in boxes], object),
            boxes=np.array(boxes, float).reshape(-1, 4),
            line_indices=np.full(count, -1),
            starts_word=np.zeros(count, bool),
            predictions=np.array(predictions.get_labels(), LABEL_DTYPE),
            confidences=predictions.confidences.astype(np.float32),
            hmm_predictions=np.array(predictions.get_labels("HMM"), LABEL_DTYPE),
            svm_predictions=np.array(predictions.get_labels("SVM"), LABEL_DTYPE),
            alternatives=np.array(alternatives, LABEL_DTYPE).reshape(
                count, predictions.probabilities.shape[1] - 1
            ),
            vectors=vectors.astype(np.float16),
            thumbnails=np.array([encode_thumbnail(bitmap, thumbnail_scale) for bitmap in bitmaps], object),
            labels=np.full(count, "", LABEL_DTYPE),
            is_named=np.zeros(count, bool),
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return pickle-free arrays for the cache."""
        buffer = np.frombuffer(b"".join(self.thumbnails), np.uint8)
        offsets = np.cumsum([0, *map(len, self.thumbnails)])
        return {**vars(self), "ids": self.ids.astype(str), "thumbnails": buffer, "offsets": offsets}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        columns = dict(arrays)
        buffer, offsets = columns["thumbnails"].tobytes(), columns.pop("offsets").tolist()
        thumbnails = np.array([buffer[start:end] for start, end in itertools.pairwise(offsets)], object)
        return cls(**{**columns, "ids": columns["ids"].astype(object), "thumbnails": thumbnails})


def encode_thumbnail(bitmap: np.ndarray, scale: float) -> bytes:
    """Return a dark-on-white PNG of a 255-on-0 `bitmap`, at `scale` but within `MAX_THUMBNAIL_SIZE`."""
    height, width = bitmap.shape
    scale = min(scale, MAX_THUMBNAIL_SIZE[0] / width, MAX_THUMBNAIL_SIZE[1] / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    resized = cv2.resize(bitmap, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    return png(255 - (resized >> 4) * 17)  # 16 gray levels compress to half the size
