"""The records that define a lesson."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paarvai.core.parameters import Parameters
from paarvai.workspace.collection import Collection


@dataclass(frozen=True)
class Figure:
    """Images by caption, shown side by side, and the metrics measured on them."""

    panels: Mapping[str, np.ndarray]
    metrics: Mapping[str, float]
    metric_format: str = ".0%"


@dataclass(frozen=True)
class Step:
    """`draw` takes the lesson's image and `parameters`, of which the user changes only `parameter_name`."""

    title: str
    observation: str
    draw: Callable[[np.ndarray, Any], Figure]
    parameters: Parameters
    parameter_name: str
    accepts_any_image: bool = False  # otherwise the step needs the generated example's ground truth
    formula: str = ""


@dataclass(frozen=True)
class LessonImage:
    title: str
    load: Callable[[], np.ndarray]


@dataclass(frozen=True)
class Lesson:
    citation: str
    steps: Mapping[str, Step]  # by the `step` query parameter
    load_example: Callable[[], np.ndarray]
    list_images: Callable[[Collection], Mapping[str, LessonImage]]


def compute_fraction(mask: np.ndarray | Sequence[bool]) -> float:
    return float(np.mean(mask))
