"""Seeded generation of a page: template, paper, print defects and capture."""

import random
from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.synth.degradation import generate_smooth_noise, simulate_sensor
from recipes.page_layout.canvas import Canvas, Frame
from recipes.page_layout.elements import sample_photo
from recipes.page_layout.templates import Template
from recipes.page_layout.typesetter import Resources, Typesetter

WARP_GRID_STEP = 16  # pixels between the points at which the geometric distortion is evaluated


@dataclass(frozen=True)
class GeneratedPage:
    """An RGB `image`. `canvas` has the ground truth; `mapping` (height × width × 2) takes pixels to it."""

    image: np.ndarray
    canvas: Canvas
    mapping: np.ndarray


def generate_page(
    template: Template, resources: Resources, x_height: float, seed: int, severity: float = 1.0
) -> GeneratedPage:
    """Generate one page.

    Args:
        template: The layout.
        resources: Fonts, words and photos.
        x_height: Of the body text, in pixels.
        seed: Determines the page, together with the other arguments.
        severity: From 0 for a clean scan to 1 for an old book or a photo.
    """
    rng = random.Random(seed)
    height, width = (
        round(rng.uniform(*sides) * x_height) for sides in (template.height_range, template.width_range)
    )
    setter = Typesetter(
        Canvas.from_background(np.zeros((height, width, 3), np.uint8)), resources, x_height, seed
    )
    canvas, is_aged = setter.canvas, not template.is_graphic and setter.sample_flag(0.45 * severity)
    if template.is_graphic:
        canvas.background[:] = sample_photo(setter, height, width)
    else:
        level = rng.randint(170 if is_aged else 228, 255)
        yellowing = rng.uniform(0, 45) * is_aged
        canvas.fill_rectangle(canvas.frame, (level, round(level - yellowing / 3), round(level - yellowing)))
    max_margin = rng.choice((0.03, 0.08, 0.2 if template.is_graphic else 0.12))
    left, top, right, bottom = (
        x_height / 2 + side * rng.uniform(0.2, 1) * max_margin for side in (width, height) * 2
    )
    template.draw(setter, Frame(left, top, width - right, height - bottom))
    if is_aged:
        _add_aging(setter, Frame(left, top, width - right, height - bottom))
    alpha = canvas.coverage.astype(np.float32) / 255
    image = cv2.blendLinear(canvas.foreground, canvas.background, alpha, 1 - alpha)
    mapping = _sample_mapping(setter, severity, template.is_graphic)
    border_color = rng.choice((canvas.background[0, 0].tolist(),) * 3 + (setter.sample_color(0, 90),))
    image = cv2.remap(image, mapping, None, cv2.INTER_CUBIC, borderValue=border_color)
    if setter.sample_flag(0.4 * severity):  # uneven illumination
        shading = 1 - rng.uniform(0.05, 0.25) * np.abs(
            generate_smooth_noise(image.shape, max(image.shape), setter.rng)
        )
        image = cv2.multiply(image, cv2.merge([shading.clip(0.4)] * 3), dtype=cv2.CV_8U)
    blur = x_height * rng.uniform(0.02, 0.04 + 0.06 * severity)
    return GeneratedPage(simulate_sensor(image, setter.rng, blur, 0, rng.randint(40, 95)), canvas, mapping)


def _add_aging(setter: Typesetter, text_frame: Frame) -> None:
    """Add show-through, uneven inking, stains, specks, creases, a border and stamps."""
    canvas, rng, uniform, randint = setter.canvas, setter.rng, setter.random.uniform, setter.random.randint
    height, width = shape = canvas.coverage.shape
    shade = 1 - uniform(0, 0.12) * generate_smooth_noise(shape, setter.sample_length(2, 20), rng).clip(0)
    if setter.sample_flag(0.5):
        verso = np.roll(canvas.coverage[:, ::-1], randint(-height // 8, height // 8), 0)
        shade *= 1 - np.float32(uniform(0.05, 0.3) / 255) * cv2.GaussianBlur(
            verso, (0, 0), setter.sample_length(0.05, 0.15)
        )
    canvas.background[:] = cv2.multiply(
        canvas.background, cv2.merge([shade, shade, shade**1.5]), dtype=cv2.CV_8U
    )
    density = uniform(0.55, 1.5) + uniform(0, 0.25) * generate_smooth_noise(
        shape, setter.sample_length(2, 12), rng
    )
    density += uniform(0, 0.4) * generate_smooth_noise(shape, setter.sample_length(0.2, 0.5), rng)
    canvas.coverage[:] = cv2.multiply(canvas.coverage, density, dtype=cv2.CV_8U)
    for _ in range(int(rng.exponential(40))):
        radius = round(min(rng.exponential(0.08), 0.6) * setter.x_height)
        cv2.circle(
            canvas.background,
            (randint(0, width), randint(0, height)),
            radius,
            setter.sample_color(20, 130),
            -1,
        )
    for _ in range(setter.random.choice((0, 0, 1, 3))):
        points = (
            rng.normal(0, setter.sample_length(0.3, 2), (30, 2)) + rng.normal(0, setter.x_height, 2)
        ).cumsum(0)
        points = np.add(points, (randint(0, width), randint(0, height))).astype(np.int32)
        cv2.polylines(canvas.background, [points], False, setter.sample_color(40, 160), 1, cv2.LINE_AA)
    if setter.sample_flag(0.2):
        canvas.draw_border(
            text_frame.inset(-setter.sample_length(0.7, 2)), setter.style.color, setter.sample_length(0, 0.4)
        )
    if setter.sample_flag(0.25):
        _add_stamp(setter)


def _add_stamp(setter: Typesetter) -> None:
    """Add a rotated round or rectangular stamp. Its words are not ground truth."""
    radius = round(setter.sample_length(5, 10))
    stamp = Canvas.from_background(np.zeros((2 * radius, 2 * radius, 3), np.uint8))
    style = setter.vary_style(setter.random.uniform(0.7, 1.2), align="center")
    if setter.sample_flag(0.6):
        for fraction in (0.97, setter.random.uniform(0.6, 0.92)):
            cv2.circle(
                stamp.coverage,
                (radius, radius),
                round(fraction * radius),
                255,
                max(radius // 40, 1),
                cv2.LINE_AA,
            )
    else:
        cv2.rectangle(
            stamp.coverage, (radius // 8, radius // 2, 7 * radius // 4, radius), 255, max(radius // 40, 1)
        )
    for top in (0.55 * radius, radius):
        stamp.draw_line([setter.sample_word("capitals")], style, stamp.frame._replace(top=top))
    rotation = cv2.getRotationMatrix2D((radius, radius), setter.random.gauss(0, 30), 1)
    alpha = (
        cv2.warpAffine(stamp.coverage, rotation, stamp.coverage.shape) / 255 * setter.random.uniform(0.4, 0.9)
    )
    height, width = setter.canvas.coverage.shape
    window = setter.canvas.background[setter.random.randrange(height) :, setter.random.randrange(width) :][
        : 2 * radius, : 2 * radius
    ]
    absorption = setter.random.choice(((0.5, 0.8, 0.2), (0.8, 0.7, 0.2), (0.2, 0.8, 0.5)))
    window[:] = window * (1 - alpha[: len(window), : window.shape[1], None] * absorption)


def _sample_mapping(setter: Typesetter, severity: float, is_graphic: bool) -> np.ndarray:
    """Return the canvas coordinates of each output pixel: rotation, perspective and page curvature."""
    height, width = setter.canvas.coverage.shape
    gauss, is_photo = setter.random.gauss, setter.sample_flag((0.6 if is_graphic else 0.2) * severity)
    angle = np.radians(gauss(0, 3 if is_photo else 0.7))
    tilt_x, tilt_y = (gauss(0, 0.2 if is_graphic else 0.06) * is_photo for _ in range(2))
    curvature = gauss(0, 0.008) * setter.sample_flag(severity if is_photo else 0.2 * severity)
    # The output is enlarged so that no text is cut off.
    scale = 1 + abs(angle) * max(height / width, width / height) ** 0.5 + abs(tilt_x) / 2 + abs(tilt_y) / 2
    output_size = round(width * scale), round(height * scale)
    grid_x, grid_y = (
        ((np.arange(count) + 0.5) / count - 0.5) * side
        for side in output_size
        for count in [side // WARP_GRID_STEP + 2]
    )
    x, y = np.meshgrid(grid_x, grid_y)
    depth = np.clip(1 + tilt_x * x / width + tilt_y * y / height, 0.6, None)
    x, y = (x * np.cos(angle) - y * np.sin(angle)) / depth, (x * np.sin(angle) + y * np.cos(angle)) / depth
    y += (
        curvature
        * width
        * np.sin(x / width * np.pi * setter.random.uniform(1, 2) + setter.random.uniform(0, np.pi))
    )
    grid = np.dstack([x + (width - 1) / 2, y + (height - 1) / 2]).astype(np.float32)
    return cv2.resize(grid, output_size, interpolation=cv2.INTER_LINEAR)
