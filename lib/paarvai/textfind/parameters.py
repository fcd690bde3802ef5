"""The parameters of the three methods. Their names are stored keys."""

from dataclasses import dataclass
from typing import Any

from paarvai.core.parameters import Parameters, declare_parameter


def _declare_working_side(default: int) -> Any:
    meaning = "The long side at which pictures are analysed. More finds smaller text, and takes longer."
    return declare_parameter(default, "Working size", meaning, low=128, high=2048, step=32, unit="px")


def _declare_radius(default: int, label: str, high: int) -> Any:
    return declare_parameter(default, label, "The radius of the disc.", low=1, high=high, step=1, unit="px")


def _declare_threshold(default: float, label: str, side: str) -> Any:
    meaning = f"Text lies {side} this, in standard deviations from the picture's mean."
    return declare_parameter(default, label, meaning, low=-3.0, high=10.0, step=0.05, unit="σ")


@dataclass(frozen=True)
class FindParameters(Parameters):
    """The parameters that all methods have; `auto` and `measures` have no others."""

    working_side: int = _declare_working_side(1024)
    threshold: float = declare_parameter(
        0.5,
        "Threshold",
        "A pixel is text when its probability is above this.",
        low=0.01,
        high=0.99,
        step=0.01,
    )


@dataclass(frozen=True)
class PaperParameters(FindParameters):
    working_side: int = _declare_working_side(640)
    variance_radius: int = _declare_radius(3, "Variance radius", 16)
    density_radius: int = _declare_radius(6, "Edge density radius", 32)
    change_radius: int = _declare_radius(3, "Histogram change radius", 16)
    asymmetry_radius: int = _declare_radius(16, "Edge asymmetry radius", 48)
    concentration_radius: int = _declare_radius(16, "Edge concentration radius", 48)
    grey_bins: int = declare_parameter(
        16, "Grey-level bins", "Bins in the grey-level histogram.", choices=(4, 8, 16, 32, 64, 128, 256)
    )
    directions: int = declare_parameter(
        16, "Edge directions", "Bins in the edge-angle rose.", choices=(4, 8, 16, 32)
    )
    combine: str = declare_parameter(
        "network",
        "Combine by",
        "The 5-5-2 network, or five thresholds that a pixel must all pass.",
        choices=("network", "thresholds"),
    )
    variance_low: float = _declare_threshold(-0.35, "Least variance", "above")
    variance_high: float = _declare_threshold(10.0, "Most variance", "below")
    density_low: float = _declare_threshold(0.2, "Least edge density", "above")
    change_high: float = _declare_threshold(4.0, "Most histogram change", "below")
    asymmetry_high: float = _declare_threshold(1.0, "Most edge asymmetry", "below")
    concentration_high: float = _declare_threshold(6.0, "Most edge concentration", "below")
    smoothing_radius: int = declare_parameter(
        16, "Smoothing radius", "The disc over which pixels vote.", low=0, high=48, step=1, unit="px"
    )
