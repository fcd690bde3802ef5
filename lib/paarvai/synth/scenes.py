"""Synthetic photos of signs, posters and pages, with a polygon for every text line."""

import cv2
import numpy as np

from paarvai.core.shapes import Shape
from paarvai.synth import scene_parts as parts

WIDTH, HEIGHT = 1024, 768
BACKGROUND_MARGIN = 160  # pixels of background beyond the frame, which perspective can bring into view
SHADOW_OPACITY = 0.45

# A background generator, then each panel's generator, center, size and maximum rotation in degrees.
SCENE_TEMPLATES = (
    (
        parts.generate_brick_texture,
        (parts.generate_signboard, (512, 140), (680, 160), 0),
        (parts.generate_awning, (512, 275), (820, 70), 0),
        (parts.generate_poster, (210, 520), (250, 350), 3),
        (parts.generate_shutters, (540, 510), (290, 300), 0),
        (parts.generate_note, (835, 450), (190, 110), 2),
    ),
    (
        parts.generate_wood_texture,
        (parts.generate_page, (285, 385), (420, 580), 8),
        (parts.generate_keyboard, (760, 190), (420, 160), 8),
        (parts.generate_note, (670, 400), (170, 120), 20),
        (parts.generate_poster, (830, 585), (170, 230), 14),
    ),
    (
        parts.generate_plaster_texture,
        (parts.generate_poster, (215, 290), (280, 400), 4),
        (parts.generate_page, (560, 300), (320, 440), 4),
        (parts.generate_shutters, (865, 290), (190, 380), 0),
        (parts.generate_signboard, (330, 625), (480, 130), 2),
        (parts.generate_awning, (790, 630), (300, 110), 0),
    ),
)


def scene(seed: int) -> tuple[np.ndarray, list[Shape]]:
    """Return a uint8 RGB (HEIGHT, WIDTH, 3) image and a polygon with its transcription for each text line.

    `seed` cycles through a shop front, a desk and a notice wall.
    """
    rng = np.random.default_rng(seed)
    generate_background, *panels = SCENE_TEMPLATES[seed % len(SCENE_TEMPLATES)]
    camera, flipped = _sample_camera_homography(rng), rng.random() < 0.5
    background = generate_background(rng, WIDTH + 2 * BACKGROUND_MARGIN, HEIGHT + 2 * BACKGROUND_MARGIN)
    image = _warp_to_frame(background, camera @ _build_translation(-BACKGROUND_MARGIN, -BACKGROUND_MARGIN))
    shapes = []
    for generate_panel, (x, y), (width, height), max_rotation in panels:
        panel = generate_panel(rng, width, height)
        rotation = np.vstack(
            [cv2.getRotationMatrix2D((0, 0), rng.uniform(-max_rotation, max_rotation), 1), (0, 0, 1)]
        )
        homography = (
            camera
            @ _build_translation(WIDTH - x if flipped else x, y)
            @ rotation
            @ _build_translation(-width / 2, -height / 2)
        )
        _composite_panel(image, panel.pixels, homography)
        for box, text in panel.lines:
            corners = _project_outline(Shape.from_box(*box, "text"), homography).round(1).tolist()
            shapes.append(Shape("polygon", "text", tuple(map(tuple, corners)), text=text))
    shaded = parts.add_multiplicative_noise(image, rng, (900, 900), 0.05)
    return parts.add_multiplicative_noise(cv2.GaussianBlur(shaded, (3, 3), 0.5), rng, (1, 1), 0.012), shapes


def _sample_camera_homography(rng: np.random.Generator) -> np.ndarray:
    """Return a random perspective transform that keeps the whole frame in view."""
    frame = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], np.float32)
    projected = frame.copy()
    upper, lower = parts.choose_random(rng, ((0, 3), (1, 2)))
    projected[upper, 1] += rng.uniform(20, 80)
    projected[lower, 1] -= rng.uniform(20, 80)
    left, right = parts.choose_random(rng, ((0, 1), (3, 2)))
    projected[left, 0] += rng.uniform(0, 45)
    projected[right, 0] -= rng.uniform(0, 45)
    return cv2.getPerspectiveTransform(frame, projected)


def _build_translation(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _project_outline(shape: Shape, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(np.array([shape.get_outline()], float), homography)[0]


def _warp_to_frame(pixels: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.warpPerspective(pixels, homography, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def _composite_panel(image: np.ndarray, pixels: np.ndarray, homography: np.ndarray) -> None:
    """Warp `pixels` by `homography` onto `image` in place, with a drop shadow."""
    alpha = cv2.warpPerspective(np.ones(pixels.shape[:2], np.float32), homography, (WIDTH, HEIGHT))
    shadow = 1 - SHADOW_OPACITY * cv2.blur(alpha, (15, 15), anchor=(11, 13))
    cv2.multiply(image, cv2.merge([shadow] * 3), image, dtype=cv2.CV_8U)
    image[:] = cv2.blendLinear(_warp_to_frame(pixels, homography), image, alpha, 1 - alpha)
