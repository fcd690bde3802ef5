"""Generated pages and scenes, labelled at every granularity of the detector."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from paarvai.core.regions import NON_TEXT
from paarvai.core.shapes import Box
from paarvai.imaging.resize import get_size, resize_image
from paarvai.textfind.auto.network import GRANULARITIES
from paarvai.textfind.examples import Example
from recipes.text.hard_negatives import add_hard_negative
from recipes.text.text_blocks import Style, TextBlock, enclose_boxes

IMAGE_SIDE = 704
ARC_POINT_COUNT = 7  # along each long side of a curved box
type PointMap = Callable[[np.ndarray], np.ndarray]


@dataclass
class SyntheticImage:
    """`ignored` is true on the text of the background photo. `polygons` maps granularities to outlines."""

    image: np.ndarray
    ignored: np.ndarray
    polygons: dict[str, list[np.ndarray]] = field(
        default_factory=lambda: {name: [] for name in GRANULARITIES}
    )

    def add_boxes(self, boxes: dict[str, list[Box]], transform: PointMap, point_count: int = 2) -> None:
        for name, instances in boxes.items():
            for left, top, right, bottom in instances:
                xs = np.linspace(left, right, point_count)
                outline = [*((x, top) for x in xs), *((x, bottom) for x in xs[::-1])]
                self.polygons[name].append(transform(np.array(outline)))


def generate_page(fonts: Path, photo: Example, rng: np.random.Generator) -> SyntheticImage:
    """Return a page of paragraphs, verse, forms and tables, aged and scanned. `photo` supplies stains."""
    side = IMAGE_SIDE
    block, rules = TextBlock(np.zeros((side, side), np.uint8)), np.zeros((side, side), np.uint8)
    style = Style.sample(fonts, np.exp(rng.uniform(np.log(9), np.log(30))), 0.15, rng)
    column_count, gutter = int(rng.choice([1, 1, 2, 2, 3])), style.size * rng.uniform(1.5, 4)
    margins, table_probability = side * rng.uniform(0.01, 0.17, 4), rng.choice([0, 0.1, 0.8])
    edges = np.linspace(margins[0], side - margins[1] + gutter, column_count + 1)
    for left, right in zip(edges[:-1], edges[1:] - gutter, strict=True):
        top = margins[2]
        while top < side - margins[3] - 2 * style.size:
            current = style
            if rng.random() < 0.25:
                current = Style.sample(fonts, style.size * rng.uniform(0.85, 2), 0.4, rng)
            row_count = int(rng.integers(1, 18 if current is style else 3))
            height = current.size * (1 + current.line_pitch * (row_count - 1))
            box = (left, top, right, min(top + height, side - margins[3]))
            if rng.random() < table_probability:
                _write_table(block, rules, current, Style.sample(fonts, current.size, 0.3, rng), box, rng)
            elif rng.random() < 0.92:
                align, raggedness = float(rng.choice([0, 0, 0, 0, 0.5])), float(rng.choice([0, 0, 0.3, 0.7]))
                block.write_paragraph(current, box, align, raggedness, rng)
            top = box[3] + current.size * (current.line_pitch - 1 + rng.uniform(0.7, 2.5))
        if rng.random() < 0.2:  # a rule or a flourish in the gutter
            ys = np.linspace(0, side, 60)
            xs = right + gutter / 2 + rng.choice([0, gutter / 4]) * np.sin(ys * rng.uniform(0.02, 0.3))
            cv2.polylines(rules, [np.int32(np.column_stack([xs, ys]))], False, 255, 1, cv2.LINE_AA)
    page = SyntheticImage(_print_page(block.alpha, rules, photo, rng), np.zeros((side, side), bool))
    page.add_boxes(block.boxes, lambda points: points)
    if rng.random() < 0.35:
        page = _photograph_page(page, photo, rng)
    return page


def generate_scene(fonts: Path, photo: Example, rng: np.random.Generator) -> SyntheticImage:
    """Return a view of `photo` with straight, curved and faint lettering, some of it on signs."""
    scene = _crop_background(photo, rng)
    occupied = np.zeros_like(scene.ignored)
    for _ in range(rng.integers(3, 22)):
        _add_lettering(scene, occupied, fonts, rng)
    return scene


def _write_table(
    block: TextBlock, rules: np.ndarray, style: Style, value_style: Style, box: Box, rng: np.random.Generator
) -> None:
    left, top, right, bottom = box
    count = int(np.clip(rng.integers(2, 6), 1, max(1, (right - left) // (6 * style.size))))
    widths = rng.uniform(1, 3, count)
    edges = left + (right - left) * np.append(0, widths.cumsum()) / widths.sum()
    pitch = style.size * max(style.line_pitch, 1.05)
    ruling = rng.choice(["none", "none", "rows", "grid", "dots"]) if pitch > 1.2 * style.size else "none"
    aligns, gap = rng.choice([0, 0, 0.5, 1], count), style.size * rng.uniform(0.7, 1.1)
    value_style = replace(value_style if rng.random() < 0.4 else style, line_pitch=style.line_pitch)
    for baseline in np.arange(top + style.size, bottom + 1, pitch):
        y = round(baseline + min(0.35 * style.size, (pitch - 0.7 * style.size) / 2))
        for index, align in enumerate(aligns):
            start, end = edges[index] + gap, edges[index + 1] - gap
            slack = (end - start) * rng.uniform(0, 0.7)
            start, end = start + align * slack, end - (1 - align) * slack
            current = value_style if index % 2 else style
            if rng.random() < 0.85 and (line := block.write_line(current, start, end, baseline, align, rng)):
                block.boxes["paragraph"].append(line)
            if ruling == "grid":
                cv2.rectangle(
                    rules, (round(edges[index]), round(y - pitch)), (round(edges[index + 1]), y), 255
                )
        if ruling in ("rows", "dots") and 0 <= y < len(rules):
            rules[y, round(edges[rng.integers(count)]) : round(right) : 3 if ruling == "dots" else 1] = 255


def _generate_noise(rng: np.random.Generator, size: tuple[int, int], cell_side: float) -> np.ndarray:
    """Return smooth float32 noise of about unit variance and of `size` (width, height)."""
    shape = [max(2, round(side / cell_side)) for side in size[::-1]]
    return cv2.resize(rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)


def _print_page(alpha: np.ndarray, rules: np.ndarray, photo: Example, rng: np.random.Generator) -> np.ndarray:
    size = get_size(alpha)
    foreground = np.maximum(alpha, rules * np.float32(rng.uniform(0.3, 1))) / np.float32(255)
    if rng.random() < 0.5:  # an unsteady pen, or cockled paper
        ys, xs = np.indices(alpha.shape, np.float32)
        amplitude, cell_side = rng.uniform(0.2, 0.8), rng.uniform(4, 16)
        xs, ys = (axis + amplitude * _generate_noise(rng, size, cell_side) for axis in (xs, ys))
        foreground = cv2.remap(foreground, xs, ys, cv2.INTER_LINEAR)
    foreground *= (1 + rng.uniform(0, 0.3) * _generate_noise(rng, size, int(rng.choice([2, 8, 90])))).clip(
        0.35, 1.5
    )
    if rng.random() < 0.3:  # a photocopy
        noise = rng.uniform(0, 0.08) * _generate_noise(rng, size, 1.5)
        foreground = (cv2.GaussianBlur(foreground, (3, 3), 0.6) + noise - rng.uniform(0.1, 0.25)) * 3
    if rng.random() < 0.35:  # show-through from the reverse side
        reverse = np.roll(alpha[:, ::-1], rng.integers(-60, 60, 2), (0, 1))
        foreground = np.maximum(
            foreground, cv2.GaussianBlur(reverse, (5, 5), 1.2) * np.float32(rng.uniform(0, 8e-4))
        )
    if rng.random() < 0.3:  # specks and blots
        foreground = np.maximum(
            foreground, 2 * (_generate_noise(rng, size, rng.uniform(2, 7)) - rng.uniform(2.4, 3.2))
        )
    paper = (
        rng.uniform(170, 255) - rng.uniform(0, 35) * np.array([0, 0.7, 2], np.float32) + rng.normal(0, 5, 3)
    )
    stains = rng.uniform(0, 12) * _generate_noise(rng, size, 150) + rng.uniform(0, 5) * _generate_noise(
        rng, size, 6
    )
    shading = resize_image(resize_image(photo.image, (12, 12)), size) - np.float32(128)
    background = np.float32(paper) + stains[..., None] + np.float32(rng.uniform(0, 0.2)) * shading
    color = np.float32(rng.uniform(0, 90) + rng.normal(0, rng.choice([4, 30]), 3))
    printed = background + foreground.clip(0, 1)[..., None] * np.float32(rng.uniform(0.6, 1)) * (
        color - background
    )
    return printed.clip(0, 255).astype(np.uint8)


def _photograph_page(page: SyntheticImage, photo: Example, rng: np.random.Generator) -> SyntheticImage:
    scene, side = _crop_background(photo, rng), IMAGE_SIDE
    corners = np.array([(0, 0), (side, 0), (side, side), (0, side)], np.float32)
    moved = corners + np.sign(side / 2 - corners) * rng.uniform(-0.03, 0.12, (4, 2)) * side
    view = cv2.getPerspectiveTransform(corners, np.float32(moved))
    cover = cv2.warpPerspective(np.ones((side, side), np.float32), view, (side, side))
    warped = cv2.warpPerspective(page.image, view, (side, side), borderMode=cv2.BORDER_REPLICATE)
    scene.image = cv2.blendLinear(warped, scene.image, cover, 1 - cover)
    scene.ignored &= cover < 0.5
    for name, polygons in page.polygons.items():
        scene.polygons[name] = [cv2.perspectiveTransform(polygon[None], view)[0] for polygon in polygons]
    return scene


def _crop_background(photo: Example, rng: np.random.Generator) -> SyntheticImage:
    for _ in range(rng.choice([0, 0, 1, 2])):
        photo = add_hard_negative(photo, rng)
    size = (IMAGE_SIDE, IMAGE_SIDE)
    center = np.multiply(get_size(photo.image), rng.uniform(0.2, 0.8, 2))
    view = cv2.getRotationMatrix2D(
        center.tolist(), rng.choice([0, 90, 180]) + rng.normal(0, 15), rng.uniform(0.8, 2.5)
    )
    view[:, 2] += IMAGE_SIDE / 2 - center
    image = cv2.warpAffine(photo.image, view, size, borderMode=cv2.BORDER_REFLECT)
    ignored = cv2.warpAffine(
        (photo.labels != NON_TEXT).view(np.uint8), view, size, borderMode=cv2.BORDER_REFLECT
    )
    if rng.random() < 0.5:  # more saturated, and in other hues
        mixing = np.eye(3) + rng.normal(0, 0.6, (3, 3))
        mixing += (1 - mixing.sum(axis=1, keepdims=True)) / 3
        image = cv2.transform(image, np.column_stack([mixing, rng.normal(0, 30, 3)]))
    return SyntheticImage(image, cv2.dilate(ignored, np.ones((9, 9), np.uint8)).view(bool))


def _add_lettering(
    scene: SyntheticImage, occupied: np.ndarray, fonts: Path, rng: np.random.Generator
) -> None:
    """Add one block of lettering to `scene`, unless the position drawn for it is `occupied`."""
    size = float(np.clip(np.exp(rng.normal(3.3, 0.65)), 10, 170))
    style = Style.sample(fonts, size, 0.6, rng)
    row_count, padding = int(rng.choice([1, 1, 1, 2, 2, 3, 5])), round(0.9 * size)
    width = round(min(size * rng.uniform(2.5, 12), IMAGE_SIDE * 0.9)) + 2 * padding
    height = round(size * (1 + style.line_pitch * (row_count - 1))) + 2 * padding
    is_curved = row_count <= 2 and rng.random() < 0.3
    transform, invert = _sample_placement((width, height), is_curved, rng)
    probe = np.stack(np.meshgrid(np.linspace(0, width, 12), np.linspace(0, height, 5)), -1).reshape(-1, 2)
    hull = np.int32(transform(probe))
    (left, top), (right, bottom) = hull.min(axis=0).clip(0, IMAGE_SIDE), hull.max(axis=0).clip(0, IMAGE_SIDE)
    if min(right - left, bottom - top) < 8:
        return
    window = np.s_[top:bottom, left:right]
    grid = np.stack(np.meshgrid(np.arange(left, right) + 0.5, np.arange(top, bottom) + 0.5), -1)
    source = (invert(grid.reshape(-1, 2)).reshape(grid.shape) - 0.5).astype(np.float32)
    footprint = (
        np.abs(source - (width / 2, height / 2)) < (width / 2 - padding / 2, height / 2 - padding / 2)
    ).all(-1)
    if (footprint & occupied[window]).any():
        return
    block = TextBlock(np.zeros((height, width), np.uint8))
    block.write_paragraph(
        style, (padding, padding, width - padding, height - padding), float(rng.choice([0, 0.5])), 0.3, rng
    )
    if not block.boxes["line"]:
        return

    def paint_layer(alpha: np.ndarray, color: np.ndarray, opacity: float = 1) -> np.ndarray:
        cover = cv2.remap(alpha, source, None, cv2.INTER_LINEAR) * np.float32(opacity / 255)
        pixels = scene.image[window]
        fill = np.full(pixels.shape, color.clip(0, 255), np.uint8)
        scene.image[window] = cv2.blendLinear(fill, pixels, cover, 1 - cover)
        return cover

    background = scene.image[window].mean(axis=(0, 1))
    is_busy = scene.image[window].std(axis=(0, 1)).mean() > 45 or (footprint & scene.ignored[window]).any()
    if is_busy or rng.random() < 0.3:
        background = rng.uniform(0, 255) + rng.normal(0, rng.choice([8, 60]), 3)
        panel = np.zeros_like(block.alpha)
        margins = size * rng.uniform(0.05, 0.6, 4) * (-1, -1, 1, 1)
        box = np.add(enclose_boxes(block.boxes["line"]), margins).astype(int).tolist()
        cv2.rectangle(panel, box[:2], box[2:], 255, -1)
        if has_edge := is_curved or rng.random() < 0.6:
            block.boxes["sign"] = [] if is_curved else [tuple(box)]
        else:  # a smooth patch of the surface
            background = scene.image[window].mean(axis=(0, 1))
            panel = cv2.blur(cv2.dilate(panel, np.ones((padding // 2,) * 2, np.uint8)), (padding // 2,) * 2)
        scene.ignored[window] &= paint_layer(panel, background, rng.uniform(0.9, 1)) < 0.8
        if has_edge and rng.random() < 0.6:
            frame = cv2.rectangle(
                np.zeros_like(panel), box[:2], box[2:], 255, max(1, round(size * rng.uniform(0, 0.12)))
            )
            paint_layer(frame, rng.uniform(0, 255) + rng.normal(0, 20, 3))
    _paint_glyphs(block.alpha, size, background.clip(0, 255), paint_layer, rng)
    occupied[window] |= footprint
    scene.add_boxes(block.boxes, transform, ARC_POINT_COUNT if is_curved else 2)


def _paint_glyphs(
    alpha: np.ndarray,
    size: float,
    background: np.ndarray,
    paint_layer: Callable[..., np.ndarray],
    rng: np.random.Generator,
) -> None:
    """Paint `alpha` in a color that differs from `background`: plain, shadowed, outlined, or weathered."""
    direction = 1 if rng.uniform(60, 195) > background.mean() else -1
    color = background + direction * rng.uniform(50, 220) + rng.normal(0, rng.choice([8, 50]), 3)
    thickness, effect = max(2, round(size * rng.uniform(0.03, 0.1))), rng.random()
    square = np.ones((thickness + 1, thickness + 1), np.uint8)
    if effect < 0.12:
        paint_layer(
            np.roll(alpha, rng.integers(-thickness, thickness + 1, 2), (0, 1)),
            background * rng.uniform(0, 0.6),
        )
    elif effect < 0.24:
        paint_layer(cv2.dilate(alpha, square), rng.uniform(0, 255, 3))
    elif effect < 0.5 and size > 14:  # the paint has worn off, and its edge or its relief remains
        edge = cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        remaining = (0.7 + 0.4 * _generate_noise(rng, get_size(alpha), size / rng.uniform(1, 8))).clip(0, 1)
        paint_layer(
            np.uint8(edge * remaining),
            color if rng.random() < 0.7 else 2 * background - color,
            rng.uniform(0.05, 0.5),
        )
        paint_layer(alpha, color, rng.uniform(0.05, 0.3))
        return
    paint_layer(alpha, color, rng.uniform(0.6, 1))


def _sample_placement(
    size: tuple[int, int], is_curved: bool, rng: np.random.Generator
) -> tuple[PointMap, PointMap]:
    """Return a map from a block of `size` to the scene, and its inverse, on (point count, 2) arrays."""
    center = np.divide(size, 2)
    radius = rng.choice([-1, 1]) * max(size[0] / rng.uniform(0.5, 2.6), 1.3 * size[1])
    angle = rng.normal(0, 0.12) if rng.random() < 0.8 else rng.uniform(-1.7, 1.7)
    cos, sin = np.cos(angle), np.sin(angle)
    linear = np.array([[cos, -sin], [sin, cos]]) @ [
        [rng.uniform(0.7, 1.1), rng.normal(0, 0.08)],
        [rng.normal(0, 0.08), 1],
    ]
    view = np.vstack(
        [np.column_stack([linear, (0, 0)]), (*rng.normal(0, 0.12, 2).clip(-0.3, 0.3) / max(size), 1)]
    )
    view = (
        np.array(
            [
                [1, 0, rng.uniform(0.1, 0.9) * IMAGE_SIDE],
                [0, 1, rng.uniform(0.05, 0.95) * IMAGE_SIDE],
                [0, 0, 1],
            ]
        )
        @ view
    )

    def transform(points: np.ndarray) -> np.ndarray:
        x, y = (points - center).T
        if is_curved:
            x, y = (radius - y) * np.sin(x / radius), radius - (radius - y) * np.cos(x / radius)
        return cv2.perspectiveTransform(np.column_stack([x, y])[None], view)[0]

    def invert(points: np.ndarray) -> np.ndarray:
        x, y = cv2.perspectiveTransform(points[None], np.linalg.inv(view))[0].T
        if is_curved:
            sign = np.sign(radius)
            x, y = radius * np.arctan2(sign * x, sign * (radius - y)), radius - sign * np.hypot(x, radius - y)
        return np.column_stack([x, y]) + center

    return transform, invert
