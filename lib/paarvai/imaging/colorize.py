"""Rendering of maps and masks as color images. Colors are "#RRGGBB" strings, and results are uint8."""

from collections.abc import Mapping

import cv2
import numpy as np

from paarvai.core.palette import parse_hex_color

BACKGROUND_BRIGHTNESS = 0.75
DIVERGING_CENTER_COLOR = "#14171E"


def build_color_overlay(opacity: np.ndarray, color: str) -> np.ndarray:
    """Return a (height, width, 4) RGBA image of `color`, with alpha from `opacity` in [0, 1]."""
    overlay = np.empty((*opacity.shape, 4), np.uint8)
    overlay.view(np.uint32)[:] = np.array([*parse_hex_color(color), 0], np.uint8).view(np.uint32)
    overlay[..., 3] = opacity * 255
    return overlay


def blend_masks(image: np.ndarray, masks: Mapping[str, np.ndarray], opacity: float = 0.6) -> np.ndarray:
    """Return the RGB `image` in dimmed gray, blended with boolean (height, width) `masks` keyed by color."""
    gray = cv2.convertScaleAbs(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), alpha=BACKGROUND_BRIGHTNESS)
    background = cv2.cvtColor(gray, cv2.COLOR_GRAY2RGB)
    foreground = background.copy()
    for color, mask in masks.items():
        foreground[mask] = parse_hex_color(color)
    return cv2.addWeighted(foreground, opacity, background, 1 - opacity, 0)


def apply_sequential_colormap(values: np.ndarray) -> np.ndarray:
    """Map (height, width) `values` in [0, 1] to RGB by the inferno colormap."""
    levels = (values.clip(0, 1) * 255).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def apply_diverging_colormap(values: np.ndarray, low: str, high: str) -> np.ndarray:
    """Map (height, width) `values` to RGB: the color `low` at −1, near black at 0, and `high` at 1."""
    stops = np.array([parse_hex_color(color) for color in (low, DIVERGING_CENTER_COLOR, high)])
    table = np.stack([np.interp(np.arange(256), (0, 127.5, 255), channel) for channel in stops.T], axis=-1)
    levels = ((values.clip(-1, 1) + 1) * 127.5).astype(np.uint8)
    return cv2.applyColorMap(levels, table.astype(np.uint8)[:, None])
