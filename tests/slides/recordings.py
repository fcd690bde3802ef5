"""Synthetic recordings of a talk, as functions from a time in seconds to an RGB frame."""

from functools import lru_cache

import cv2
import numpy as np

from paarvai.imaging.resize import fit_size, get_size, resize_image
from paarvai.imaging.video import Frame
from paarvai.synth.captures import CaptureConditions, simulate_capture

FRAME_SIZE = (1280, 720)
SCENE_SIZE = (1480, 840)  # a camera pans within it
WIDE_SHOT = CaptureConditions("Wide shot", SCENE_SIZE, (560, 680), 20, (0.6, 1.1), 0, 0, 0)
CLOSE_SHOT = CaptureConditions("Close shot", SCENE_SIZE, (720, 800), 12, (0.6, 1.1), 0, 0, 0)
FADE_SECONDS, PAN_SECONDS = 0.6, 2.0


class Talk:
    """Shows `pages` (RGB images) in order for 4 to 10 seconds each, and sometimes goes back."""

    def __init__(self, pages, seed):
        self.pages, self.seed = pages, seed
        rng = np.random.default_rng(seed)
        self.order = []
        for index in range(len(pages)):
            self.order.append(index)
            if index > 2 and rng.random() < 0.1:
                self.order += [int(rng.integers(index)), index]
        self.starts = np.r_[0, np.cumsum(rng.uniform(4, 10, len(self.order)))]
        self.duration = float(self.starts[-1])

    def get_position(self, seconds):
        return int(np.clip(np.searchsorted(self.starts, seconds, "right") - 1, 0, len(self.order) - 1))

    def get_page_index(self, seconds):
        return self.order[self.get_position(seconds)]


def sample_recording(render, duration, interval=0.5):
    for start in np.arange(0, duration, interval):
        yield Frame(float(start), float(start + interval), cv2.cvtColor(render(start), cv2.COLOR_RGB2BGR))


def create_screen_recording(talk):
    """Letterboxed slides with a pointer that moves and rests. Odd seeds add fades and a webcam inset."""
    rng = np.random.default_rng(talk.seed)
    rests = rng.uniform(0.1, 0.9, (int(talk.duration / 3) + 2, 2)) * FRAME_SIZE

    @lru_cache(maxsize=2)
    def render_page(index):
        page = talk.pages[index]
        scale = min(np.divide(FRAME_SIZE, get_size(page)))
        page = resize_image(page, fit_size(get_size(page), round(scale * max(get_size(page)))))[:720, :1280]
        x, y = np.subtract(FRAME_SIZE, get_size(page))
        return cv2.copyMakeBorder(page, y // 2, y - y // 2, x // 2, x - x // 2, cv2.BORDER_CONSTANT)

    def render(seconds):
        position = talk.get_position(seconds)
        frame, age = render_page(talk.order[position]).copy(), seconds - talk.starts[position]
        if talk.seed % 2:
            if position and age < FADE_SECONDS:
                weight = age / FADE_SECONDS
                frame = cv2.addWeighted(frame, weight, render_page(talk.order[position - 1]), 1 - weight, 0)
            inset = frame[590:, 1100:]
            inset[:] = (150, 140, 120)
            draw_presenter(inset, 90 + 8 * np.sin(1.7 * seconds), 20, 330, seconds)
        index, phase = divmod(seconds, 3)
        start, end = rests[int(index) : int(index) + 2]
        arrow = (start + (end - start) * min(phase, 1) + np.array([(0, 0), (0, 19), (13, 14)])).astype(
            np.int32
        )
        cv2.polylines(cv2.fillPoly(frame, [arrow], (0, 0, 0)), [arrow], True, (255, 255, 255))
        return frame

    return render


def create_hall_recording(talk):
    """Two cameras that pan, cuts between them and to the presenter, who also walks in front of the screen."""
    rng = np.random.default_rng(talk.seed)
    shot_starts = np.r_[0, np.cumsum(rng.uniform(15, 45, int(talk.duration / 15) + 1))]
    offsets = rng.uniform(0, 1, (len(shot_starts) + 1, 2))
    cameras = np.cumsum(rng.random(len(shot_starts)) < 0.6) % 2
    has_cutaway = rng.random(len(shot_starts)) < 0.3
    stops = rng.uniform(-0.35, 1.35, int(talk.duration / 9) + 2)
    noise = rng.normal(0, 2, (3, *FRAME_SIZE[::-1], 1)).astype(np.int8).repeat(3, axis=3)
    wall = resize_image(rng.integers(40, 130, (5, 8, 3), np.uint8), FRAME_SIZE)
    cv2.rectangle(wall, (150, 90), (720, 430), (35, 60, 45), -1)

    @lru_cache(maxsize=2)
    def capture_page(index, camera):
        page = resize_image(talk.pages[index], get_size(talk.pages[0]))
        return simulate_capture(page, 2 * talk.seed + camera, (WIDE_SHOT, CLOSE_SHOT)[camera])

    def render(seconds):
        shot = np.searchsorted(shot_starts, seconds, "right") - 1
        if has_cutaway[shot] and shot_starts[shot + 1] - seconds < 2.5:
            frame = wall.copy()
            draw_presenter(frame, 800 + 15 * np.sin(seconds), 150, 1500, seconds)
        else:
            capture = capture_page(talk.get_page_index(seconds), int(cameras[shot]))
            is_pan = shot and cameras[shot] == cameras[shot - 1]
            progress = min((seconds - shot_starts[shot]) / PAN_SECONDS, 1) if is_pan else 1
            low, high = capture.corners.min(axis=0), capture.corners.max(axis=0)
            first, last = (
                np.maximum(high - FRAME_SIZE, 0),
                np.minimum(low, np.subtract(SCENE_SIZE, FRAME_SIZE)),
            )
            offset = offsets[shot] + progress * (offsets[shot + 1] - offsets[shot])
            left, top = (first + offset * (last - first)).astype(int)
            frame = capture.photo[top : top + FRAME_SIZE[1], left : left + FRAME_SIZE[0]].copy()
            index, phase = divmod(seconds, 9)
            x = np.interp(phase, (0, 3), stops[int(index) : int(index) + 2]) + 0.008 * np.sin(1.3 * seconds)
            width, height = high - low
            draw_presenter(
                frame, low[0] - left + x * width, low[1] - top + 0.55 * height, 0.85 * height, seconds
            )
        return cv2.add(frame, noise[int(seconds * 10) % len(noise)], dtype=cv2.CV_8U)

    return render


def draw_presenter(frame, x, top, height, seconds):
    """Draw a person of `height` pixels, with a striped shirt and a moving arm."""

    def to_pixels(*points):
        return (np.array(points) * height + (x, top)).astype(np.int32)

    torso = to_pixels((-0.11, 0.17), (0.11, 0.17), (0.1, 1), (-0.1, 1))
    cv2.fillPoly(frame, [torso], (45, 50, 80), cv2.LINE_AA)
    stripes = [to_pixels((-0.09, y), (0.09, y)) for y in np.arange(0.22, 0.55, 0.06)]
    cv2.polylines(frame, stripes, False, (110, 110, 130), 2, cv2.LINE_AA)
    arm = to_pixels((0.1, 0.2), (0.18, 0.33), (0.27, 0.3 + 0.12 * np.sin(0.9 * seconds)))
    cv2.polylines(frame, [arm], False, (45, 50, 80), int(0.05 * height), cv2.LINE_AA)
    cv2.circle(frame, to_pixels((0, 0.09))[0].tolist(), int(0.08 * height), (140, 100, 80), -1, cv2.LINE_AA)
