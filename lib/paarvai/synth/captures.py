"""Simulated photos of a projected slide: room, projector, occlusion and camera degradations."""

from dataclasses import dataclass

import cv2
import numpy as np

from paarvai.imaging.quads import UNIT_SQUARE, compute_homography, make_rectangle, transform_points
from paarvai.imaging.resize import get_size, resize_image

Range = tuple[float, float]


@dataclass(frozen=True)
class CaptureConditions:
    """The distribution that a capture is sampled from. The last three fields are probabilities."""

    title: str
    frame_size: tuple[int, int]
    screen_width: Range  # pixels
    max_yaw: float  # degrees; pitch is up to half of it, and roll up to a quarter
    blur: Range  # Gaussian sigma, in pixels
    portrait: float
    partial: float  # that the photo cuts the screen off
    presenter: float


CONDITIONS = {
    "handheld": CaptureConditions(
        "A phone, anywhere in the room", (1024, 768), (360, 860), 32, (0.5, 1.5), 0.25, 0.2, 0.3
    ),
    "camcorder": CaptureConditions(
        "The paper's camera, on the whole screen", (720, 576), (550, 610), 14, (0.5, 1.1), 0, 0, 0
    ),
}


@dataclass(frozen=True)
class SimulatedCapture:
    photo: np.ndarray
    corners: np.ndarray  # (4, 2): those of the slide, in pixels; they may lie outside the photo


def simulate_capture(
    slide: np.ndarray, seed: int, conditions: CaptureConditions = CONDITIONS["handheld"]
) -> SimulatedCapture:
    """Photograph an RGB `slide` under `conditions`. The result is a deterministic function of `seed`."""
    rng = np.random.default_rng(seed)
    frame_size = conditions.frame_size[::-1] if rng.random() < conditions.portrait else conditions.frame_size
    corners = _sample_pose(get_size(slide), frame_size, conditions, rng)
    scene = _draw_room(frame_size, corners, rng)
    _project_slide(scene, slide, corners, rng)
    if rng.random() < conditions.presenter:
        _draw_presenter(scene, corners, rng)
    return SimulatedCapture(_simulate_camera(scene, conditions, rng), corners)


def apply_color_cast(image: np.ndarray, warmth: float, tint: float = 0.0) -> np.ndarray:
    """Apply channel gains: `warmth` from -1 (blue) to 1 (orange), `tint` from -1 (magenta) to 1 (green)."""
    gains = np.exp([0.4 * warmth, 0.4 * tint, -0.4 * warmth])
    return cv2.transform(image, np.diag(gains / gains.max()))


def _sample_pose(
    slide_size: tuple[int, int],
    frame_size: tuple[int, int],
    conditions: CaptureConditions,
    rng: np.random.Generator,
) -> np.ndarray:
    angles = np.radians(rng.uniform(-1, 1, 3) * conditions.max_yaw * np.array([0.5, 1, 0.25]))
    plane = np.column_stack([(UNIT_SQUARE - 0.5) * slide_size / max(slide_size), np.zeros(4)])
    rotated = plane @ cv2.Rodrigues(angles)[0].T
    corners = rotated[:, :2] / (1 + rotated[:, 2:] / rng.uniform(1.6, 3.5))
    corners = (corners - corners.min(axis=0)) / np.ptp(corners[:, 0])
    corners *= min(
        rng.uniform(*conditions.screen_width), *(0.95 * np.array(frame_size) / corners.max(axis=0))
    )
    extent = corners.max(axis=0)
    shift = rng.uniform(0.1, 0.9, 2) * (frame_size - extent)
    if rng.random() < conditions.partial:
        axis, hidden_fraction = rng.integers(2), rng.uniform(0.1, 0.3)
        shift[axis] = rng.choice(
            [-hidden_fraction * extent[axis], frame_size[axis] - (1 - hidden_fraction) * extent[axis]]
        )
    return corners + shift


def _fill_polygon(scene: np.ndarray, outline: np.ndarray, color: np.ndarray) -> None:
    cv2.fillPoly(scene, [np.rint(outline * 8).astype(np.int32)], color.tolist(), cv2.LINE_AA, shift=3)


def _draw_room(frame_size: tuple[int, int], corners: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a wall with rectangular clutter, and often a framed canvas that is larger than the slide."""
    brightness = rng.uniform(25, 140)
    wall = brightness * rng.uniform(0.8, 1.1, 3) * rng.uniform(0.8, 1.15, (4, 5, 1))
    scene = resize_image(wall.astype(np.uint8), frame_size)
    for _ in range(rng.integers(3, 9)):
        left, top = rng.uniform(-0.7, 1.3, 2)
        board = make_rectangle(left, top, left + rng.uniform(0.05, 0.6), top + rng.uniform(0.05, 0.7))
        _fill_polygon(
            scene,
            transform_points(board, UNIT_SQUARE, corners),
            brightness * rng.uniform(0.2, 1.4) * rng.uniform(0.7, 1.1, 3),
        )
    if rng.random() < 0.6:
        x, y = rng.uniform(0, 0.07, 2)
        for border, shade in ((0.02, 0.15), (0, 0.75)):
            canvas = make_rectangle(-x - border, -y - border, 1 + x + border, 1 + y + border)
            _fill_polygon(
                scene, transform_points(canvas, UNIT_SQUARE, corners), np.full(3, min(brightness, 70) * shade)
            )
    return scene


def _project_slide(
    scene: np.ndarray, slide: np.ndarray, corners: np.ndarray, rng: np.random.Generator
) -> None:
    """Warp `slide` into `scene`, with a raised black level, a gamma curve and the lamp's vignetting."""
    width = round(np.ptp(corners[:, 0]))
    slide = resize_image(slide, (width, max(1, round(width * slide.shape[0] / slide.shape[1]))))
    black, white, gamma = rng.uniform(20, 85), rng.uniform(180, 255), rng.uniform(0.8, 1.3)
    projected = cv2.LUT(slide, (black + (white - black) * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))
    squared_distance = np.square(np.mgrid[0:1:9j, 0:1:9j] - rng.uniform(0.2, 0.8, (2, 1, 1))).sum(axis=0)
    vignette = (255 * (1 - rng.uniform(0, 0.35) * squared_distance)).astype(np.uint8)
    projected = cv2.multiply(
        projected, resize_image(np.dstack([vignette] * 3), get_size(projected)), scale=1 / 255
    )
    to_scene = compute_homography(make_rectangle(0, 0, *get_size(projected)) - 0.5, corners - 0.5)
    cv2.warpPerspective(projected, to_scene, get_size(scene), dst=scene, borderMode=cv2.BORDER_TRANSPARENT)


def _draw_presenter(scene: np.ndarray, corners: np.ndarray, rng: np.random.Generator) -> None:
    x, y = rng.uniform(0, 1), rng.uniform(0.5, 0.8)
    hand = x + rng.choice([-1, 1]) * rng.uniform(0.15, 0.3), y + rng.uniform(-0.15, 0.25)
    body = [(x - 0.07, y + 0.07), (x + 0.07, y + 0.07), (x + 0.1, y + 0.2), (x + 0.08, 1.5), (x - 0.09, 1.5)]
    arm = [(x, y + 0.09), hand, (hand[0], hand[1] + 0.035), (x, y + 0.18)]
    angles = np.linspace(0, 2 * np.pi, 24)
    head = np.column_stack([x + 0.04 * np.cos(angles), y + 0.075 * np.sin(angles)])
    coat, skin = rng.uniform(10, 80, 3), np.array([150, 110, 90]) * rng.uniform(0.3, 1)
    for outline, color in ((body, coat), (arm, coat), (head, skin)):
        _fill_polygon(scene, transform_points(np.array(outline), UNIT_SQUARE, corners), color)


def _simulate_camera(
    scene: np.ndarray, conditions: CaptureConditions, rng: np.random.Generator
) -> np.ndarray:
    """Apply a white balance error, defocus, motion blur, sensor noise and JPEG compression."""
    photo = apply_color_cast(scene, rng.uniform(-0.4, 0.4), rng.uniform(-0.2, 0.2))
    blur = rng.uniform(*conditions.blur)
    motion_kernel = np.zeros((7, 7), np.float32)
    motion = np.rint(rng.uniform(-1, 1, 2) * blur).astype(int)
    cv2.line(motion_kernel, (3 - motion).tolist(), (3 + motion).tolist(), 1)
    photo = cv2.filter2D(cv2.GaussianBlur(photo, (0, 0), blur), -1, motion_kernel / motion_kernel.sum())
    noise = rng.standard_normal((251, 251, 3), np.float32) * rng.uniform(1.5, 6)
    noise = cv2.copyMakeBorder(noise, 0, photo.shape[0] - 251, 0, photo.shape[1] - 251, cv2.BORDER_WRAP)
    photo = cv2.add(photo, noise, dtype=cv2.CV_8U)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 92))]
    return cv2.imdecode(cv2.imencode(".jpg", photo[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB)
