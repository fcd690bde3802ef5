"""Bitmaps that line segmentation can mistake for text. The recognizer learns to output nothing for them."""

from random import Random

import cv2
import numpy as np

from paarvai.synth.degradation import apply_elastic_warp, generate_smooth_noise
from recipes.line_reader.line_renderer import BASELINE, ROW_COUNT, X_HEIGHT


def generate_ornament(random: Random, rng: np.random.Generator) -> np.ndarray:
    """Return a straight or wavy rule, a row of symmetric motifs, or a smear."""
    randint, width = random.randint, random.randint(3 * X_HEIGHT, 16 * X_HEIGHT)
    bitmap, center = np.zeros((ROW_COUNT, width), np.uint8), BASELINE - X_HEIGHT // 2
    match random.choice(("wave", "motifs", "smear")):
        case "wave":
            x = np.arange(X_HEIGHT, width - X_HEIGHT)
            y = center + randint(0, 8) * np.sin(x / random.uniform(1.5, 7))
            cv2.polylines(bitmap, [np.stack([x, y], 1).astype(np.int32)], False, 255, randint(2, 5))
        case "motifs":
            noise = generate_smooth_noise((randint(6, 20), randint(8, 40)), randint(2, 7), rng)
            motif = noise > random.random()
            motif = np.block([[motif, motif[:, ::-1]], [motif[::-1], motif[::-1, ::-1]]])
            row = np.tile(np.pad(motif, ((0, 0), (0, randint(0, 12)))), (1, 30))[:, : width - 2 * X_HEIGHT]
            bitmap[center - len(row) // 2 :][: len(row), X_HEIGHT : X_HEIGHT + row.shape[1]] = row * 255
            if random.random() < 0.5:
                cv2.line(bitmap, (X_HEIGHT // 2, center), (width - X_HEIGHT // 2, center), 255, 3)
        case "smear":
            noise = generate_smooth_noise(bitmap.shape, randint(2, 8), rng)
            noise += generate_smooth_noise(bitmap.shape, X_HEIGHT, rng)
            distance = np.abs(np.arange(ROW_COUNT) - center)[:, None] / X_HEIGHT
            bitmap[noise - distance > random.uniform(0.3, 2)] = 255
    return bitmap


def generate_dirt(random: Random, rng: np.random.Generator) -> np.ndarray:
    """Return up to three fragmented blobs and strokes."""
    randint, width = random.randint, random.randint(2 * X_HEIGHT, 4 * X_HEIGHT)
    bitmap = np.zeros((ROW_COUNT, width), np.uint8)
    for _ in range(randint(1, 3)):
        x, y = randint(X_HEIGHT, width - X_HEIGHT), BASELINE - randint(0, X_HEIGHT)
        if random.random() < 0.5:
            cv2.ellipse(bitmap, (x, y), (randint(3, 14), randint(3, 12)), randint(0, 180), 0, 360, 255, -1)
        else:
            dx, dy = random.choice(((randint(-6, 6), randint(15, 50)), (randint(5, 30), randint(-30, 30))))
            cv2.line(bitmap, (x - dx, y - dy), (x + dx, y + dy), 255, randint(1, 4))
    bitmap[generate_smooth_noise(bitmap.shape, randint(2, 6), rng) > random.uniform(0, 1.5)] = 0
    return cv2.convertScaleAbs(apply_elastic_warp(bitmap, 2, 8, rng), alpha=random.uniform(0.5, 1))
