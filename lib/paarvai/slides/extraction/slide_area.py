"""Localization of the slide in each still: a screen is a lit quadrilateral whose content changes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from paarvai.imaging.quads import (
    UNIT_SQUARE,
    is_convex,
    make_rectangle,
    measure_sides,
    transform_points,
)
from paarvai.imaging.resize import fit_image, get_size
from paarvai.slides.extraction.homography import Features, detect_features, estimate_homography
from paarvai.slides.extraction.stills import (
    THUMBNAIL_SIDE,
    Still,
    compute_change_mask,
    create_thumbnail,
    dilate_mask,
)
from paarvai.slides.screens import find_screens

ASPECT_RATIOS = (4 / 3, 16 / 10, 16 / 9)
ASPECT_TOLERANCE = 0.025  # relative
MIN_VIEW_CORRELATION = 0.6  # of edge maps
VIEW_DESCRIPTOR_SIZE = (160, 90)
MAX_EDGE_MAGNITUDE = 12  # gray levels; clipping gives the room's faint edges the weight of the slide's
MAX_STILLS_PER_VIEW = 6  # that propose screens
KNOWN_SCREEN_WEIGHT = 4.0  # votes
RANK_DECAY = 0.8  # of a proposal's vote
SAME_QUAD_DISPLACEMENT = 0.03  # relative to the sides
RING_WIDTH = 0.12  # of the sides; activity in this ring means that a proposal cuts the slide
SCREEN_ACTIVITY_FRACTION = 0.5  # inside one screen; a hall can have two
RING_EXPONENT = 4
ACTIVITY_FLOOR = 0.3  # a view may show only one slide
ACTIVITY_PSEUDOCOUNT = 50  # pixels
MIN_INSET_ACTIVITY_FRACTION = 0.97
MIN_SCREEN_AREA_FRACTION = 0.04
BORDER_OFFSET = 3  # thumbnail pixels on each side of a border
BORDER_QUANTILE = 0.3  # along a side, which a presenter can cross
DARK_OFFSET = 20.0  # gray levels, added before a ratio
MIN_BORDER_CONTRAST, MAX_BORDER_CONTRAST = 0.08, 0.7  # log ratios
MAX_UPRIGHT_SLOPE = 0.01
MIN_SCREEN_DURATION_FRACTION = 0.3  # of the recording; below it, the slides fill the frame
THICK_CHANGE_RADIUS = 3  # thumbnail pixels; thicker changes are people rather than text
BAR_LEVEL = 24  # gray levels; letterbox bars are darker
MAX_INSET_FRACTION = 0.35  # of a bar, which a webcam inset can cover
MAX_BAR_CONTENT_FRACTION = 0.01  # of a quadrant; a pointer covers less
MAX_BAR_STILL_COUNT = 20
MAX_REFERENCE_COUNT = 3  # views from which a screen is transferred
MIN_DRIFT, MAX_DRIFT = 0.4, 6  # thumbnail pixels
MAX_OUTSIDE_FRACTION = 0.08  # of the frame, by which a screen's corner can lie outside it


@dataclass(frozen=True)
class SlideAreas:
    """For each still, the slide's (4, 2) corners in pixels, or None, and the index of its camera view."""

    corners: list[np.ndarray | None]
    view_indices: list[int]
    is_camera: bool


@dataclass
class _View:
    """The stills of one static camera pose."""

    descriptor_sum: np.ndarray
    size: tuple[int, int]
    indices: list[int] = field(default_factory=list)


def find_slide_areas(stills: Sequence[Still]) -> SlideAreas:
    """Locate the slide in each of `stills`, for a camera in a hall or for a screen recording."""
    views = _cluster_views(stills)
    durations = np.array([sum(stills[index].duration for index in view.indices) for view in views])
    screens: list[np.ndarray | None] = [None] * len(views)
    for view_index in np.argsort(-durations):
        # A very different slide can start a new view although the camera has not moved.
        view = views[view_index]
        known = [
            screen
            for screen, other in zip(screens, views, strict=True)
            if screen is not None and other.size == view.size
        ]
        screens[view_index] = _find_screen([stills[index] for index in view.indices], known)
    has_screen = np.array([screen is not None for screen in screens], bool)
    if durations[has_screen].sum() <= MIN_SCREEN_DURATION_FRACTION * durations.sum():
        return SlideAreas(_trim_bars(stills, views), [0] * len(stills), False)
    corners: list[np.ndarray | None] = [None] * len(stills)
    view_indices = [0] * len(stills)
    for view_index, (view, screen) in enumerate(zip(views, screens, strict=True)):
        for index in view.indices:
            corners[index], view_indices[index] = screen, view_index
    for view in itertools.compress(views, ~has_screen):
        screen = _transfer_screen(stills, corners, view_indices, view)
        for index in view.indices:
            corners[index] = screen
    for view in views:
        _compensate_drift(stills, corners, view)
    is_camera = not all(_is_upright(screen) for screen in screens if screen is not None)
    return SlideAreas(corners, view_indices, is_camera)


def _compensate_drift(stills: Sequence[Still], corners: list[np.ndarray | None], view: _View) -> None:
    """Shift each still's `corners` by its translation from the view's longest still, by phase correlation."""
    longest = max(view.indices, key=lambda index: stills[index].duration)
    if (screen := corners[longest]) is None:
        return
    reference = stills[longest].decode_thumbnail().astype(np.float32)
    window = cv2.createHanningWindow(get_size(reference), cv2.CV_32F)
    for index in view.indices:
        shift, _ = cv2.phaseCorrelate(reference * window, stills[index].decode_thumbnail() * window)
        if MIN_DRIFT < np.hypot(*shift) < MAX_DRIFT:
            corners[index] = screen + np.multiply(shift, view.size) / get_size(reference)


def _cluster_views(stills: Sequence[Still]) -> list[_View]:
    """Assign each still to the view whose mean edge map correlates best with its own, or to a new view."""
    views: list[_View] = []
    for index, still in enumerate(stills):
        gray = still.decode_thumbnail()
        edges = np.minimum(cv2.subtract(dilate_mask(gray, 1), gray), MAX_EDGE_MAGNITUDE).astype(np.float32)
        edges = cv2.resize(edges, VIEW_DESCRIPTOR_SIZE, interpolation=cv2.INTER_AREA)
        descriptor = _normalize(edges - cv2.blur(edges, (7, 7)))
        scores = [
            np.vdot(_normalize(view.descriptor_sum), descriptor) * (view.size == still.size) for view in views
        ]
        if max(scores, default=0) < MIN_VIEW_CORRELATION:
            views.append(_View(descriptor, still.size, [index]))
        else:
            view = views[np.argmax(scores)]
            view.descriptor_sum += descriptor
            view.indices.append(index)
    return views


def _normalize(values: np.ndarray) -> np.ndarray:
    return values / (np.linalg.norm(values) + 1e-6)


def _find_screen(stills: list[Still], known: list[np.ndarray]) -> np.ndarray | None:
    """Return the lit quadrilateral that most stills of a view propose, and that encloses their changes.

    The `known` screens of other views, in pixels, are proposed too, with a strong vote.
    """
    longest = sorted(stills, key=lambda still: -still.duration)[:MAX_STILLS_PER_VIEW]
    images = [fit_image(still.decode_rgb(), THUMBNAIL_SIDE) for still in longest]
    changes = (_compute_text_changes(*pair) for pair in itertools.pairwise(map(create_thumbnail, images)))
    activity = sum(changes, np.zeros(images[0].shape[:2]))
    # The maximum removes a dark presenter and dark slides.
    brightest = np.max(images, axis=0)
    brightness = create_thumbnail(brightest)
    activity *= np.square(brightness / max(int(brightness.max()), 1))  # discounts people beside the screen
    proposals = [find_screens(image)[:-1] for image in (brightest, *images)]
    quads = np.array([quad for ranked in proposals for quad in ranked]).reshape(-1, 4, 2)
    weights = np.array([RANK_DECAY**rank for ranked in proposals for rank in range(len(ranked))])
    scale = np.divide(stills[0].size, get_size(brightest))
    quads = np.concatenate([quads, np.reshape(known, (-1, 4, 2)) / scale])
    weights = np.r_[weights, np.full(len(known), KNOWN_SCREEN_WEIGHT)]
    best_score, best = 0.0, None
    for quad in quads:
        is_same = np.abs((quads - quad) / measure_sides(quad)).max(axis=(1, 2)) < SAME_QUAD_DISPLACEMENT
        consensus = np.median(quads[is_same], axis=0)
        score = np.sqrt(weights[is_same].sum()) * _measure_border_contrast(brightest, consensus)
        if score > best_score and (score := score * _score_activity(activity, consensus)) > best_score:
            best_score, best = score, consensus
    return None if best is None else best * scale


def _measure_border_contrast(rgb: np.ndarray, quad: np.ndarray) -> float:
    """Return the mean log ratio of brightness across the sides of `quad`, or 0 if it is not a lit screen.

    One side need not be brighter inside, since it can be outside the frame or belong to a dark title bar.
    """
    if cv2.contourArea(quad.astype(np.float32)) < MIN_SCREEN_AREA_FRACTION * rgb[..., 0].size:
        return 0.0
    positions = np.linspace(0.05, 0.95, 24)[:, None, None]
    offset = BORDER_OFFSET / np.array(measure_sides(quad)) * (2 * UNIT_SQUARE - 1)
    levels = []
    for square in (UNIT_SQUARE - offset, UNIT_SQUARE + offset):
        points = transform_points(
            square + positions * (np.roll(square, -1, axis=0) - square), UNIT_SQUARE, quad
        )
        levels.append(
            cv2.remap(
                rgb, (points - 0.5).astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
        )
    ratios = np.log((levels[0] + DARK_OFFSET) / (levels[1] + DARK_OFFSET))
    gains = np.sort(np.quantile(ratios.max(axis=2), BORDER_QUANTILE, axis=0))
    contrasts = np.quantile(np.abs(ratios).max(axis=2), BORDER_QUANTILE, axis=0).clip(0, MAX_BORDER_CONTRAST)
    return float(np.sqrt(contrasts).mean() ** 2 * (gains[1] > MIN_BORDER_CONTRAST))


def _compute_text_changes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    change = compute_change_mask(first, second)
    thick = cv2.erode(change, np.ones((2 * THICK_CHANGE_RADIUS + 1,) * 2, np.uint8))
    return change & ~dilate_mask(thick, 2 * THICK_CHANGE_RADIUS)


def _score_activity(activity: np.ndarray, quad: np.ndarray) -> float:
    """Return how well `quad` encloses the changes of one screen."""
    outer = transform_points(UNIT_SQUARE + RING_WIDTH * (2 * UNIT_SQUARE - 1), UNIT_SQUARE, quad)
    inner_mask, outer_mask = (
        cv2.fillConvexPoly(np.zeros(activity.shape, np.uint8), np.rint(corners).astype(np.int32), 1).view(
            bool
        )
        for corners in (quad, outer)
    )
    inside, with_ring = activity[inner_mask].sum(), activity[outer_mask].sum()
    fraction = inside / (activity.sum() + ACTIVITY_PSEUDOCOUNT)
    if _is_upright(quad):
        # A box of the slide's own template is upright too, but it has another shape or excludes the title.
        aspect_error = np.abs(np.log(np.divide(*measure_sides(quad)) / np.array(ASPECT_RATIOS))).min()
        return float(aspect_error < ASPECT_TOLERANCE and fraction > MIN_INSET_ACTIVITY_FRACTION)
    return float(
        (ACTIVITY_FLOOR + min(fraction / SCREEN_ACTIVITY_FRACTION, 1))
        * ((inside + ACTIVITY_PSEUDOCOUNT) / (with_ring + ACTIVITY_PSEUDOCOUNT)) ** RING_EXPONENT
    )


def _is_upright(quad: np.ndarray) -> bool:
    """Return whether at least three sides are axis-aligned; an inset or a bar can mislead about one."""
    sides = np.abs(np.roll(quad, -1, axis=0) - quad)
    return bool(np.sum(sides.min(axis=1) < MAX_UPRIGHT_SLOPE * sides.max(axis=1)) >= 3)


def _trim_bars(stills: Sequence[Still], views: list[_View]) -> list[np.ndarray | None]:
    """Return the frame of each still without the letterbox bars that all stills of its size have."""
    corners: list[np.ndarray | None] = [None] * len(stills)
    for size in {view.size for view in views}:
        indices = [index for view in views if view.size == size for index in view.indices]
        brightest = np.zeros(size[::-1], np.uint8)
        for index in sorted(indices, key=lambda index: -stills[index].duration)[:MAX_BAR_STILL_COUNT]:
            cv2.max(brightest, cv2.cvtColor(stills[index].decode_rgb(), cv2.COLOR_RGB2GRAY), dst=brightest)
        x, y = _measure_bars(brightest > BAR_LEVEL)
        for index in indices:
            corners[index] = make_rectangle(x, y, size[0] - x, size[1] - y)
    return corners


def _measure_bars(is_lit: np.ndarray) -> tuple[int, int]:
    """Return the width and height of the symmetric bars around the mask `is_lit`; 0 where there are none."""
    profiles = (is_lit.mean(axis=axis) > MAX_INSET_FRACTION for axis in (0, 1))
    x, y = (int(min(profile.argmax(), profile[::-1].argmax())) for profile in profiles)
    height, width = is_lit.shape
    # On black slides, text beside a picture would be cropped. At most one corner may hold an inset.
    outside = is_lit.copy()
    outside[y : height - y, x : width - x] = False
    quadrants = [part for half in np.array_split(outside, 2) for part in np.array_split(half, 2, axis=1)]
    if sum(part.mean() > MAX_BAR_CONTENT_FRACTION for part in quadrants) > 1:
        return 0, 0
    return x, y


def _transfer_screen(
    stills: Sequence[Still], corners: list[np.ndarray | None], view_indices: list[int], view: _View
) -> np.ndarray | None:
    """Map the screen of a nearby view into `view` by an ORB and RANSAC homography, as after a pan or zoom."""
    target = max(view.indices, key=lambda index: stills[index].duration)
    references: dict[int, tuple[int, np.ndarray]] = {}
    for index in sorted(range(len(stills)), key=lambda index: abs(index - target)):
        if (screen := corners[index]) is not None and len(references) < MAX_REFERENCE_COUNT:
            references.setdefault(view_indices[index], (index, screen))
    features = _detect_still_features(stills[target])
    for index, screen in references.values():
        if (homography := estimate_homography(_detect_still_features(stills[index]), features)) is not None:
            mapped = cv2.perspectiveTransform(screen[None], homography)[0]
            if is_convex(mapped) and np.abs(mapped / view.size - 0.5).max() < 0.5 + MAX_OUTSIDE_FRACTION:
                return mapped
    return None


def _detect_still_features(still: Still) -> Features:
    return detect_features(cv2.cvtColor(still.decode_rgb(), cv2.COLOR_RGB2GRAY))
