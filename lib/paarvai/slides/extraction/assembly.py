"""Assembly of a deck from stills: equal stills are merged, and each build keeps its last step."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np

from paarvai.imaging.quads import measure_sides, rectify_image
from paarvai.imaging.video import Frame
from paarvai.slides.extraction.comparison import (
    COMPARISON_SIZE,
    OCCLUDER_MARGIN,
    Difference,
    SlideView,
    compare_aligned_views,
    compare_unaligned_views,
    find_occluders,
)
from paarvai.slides.extraction.slide_area import SlideAreas, find_slide_areas
from paarvai.slides.extraction.stills import Still, compute_median, dilate_mask, segment_stills

MIN_STEP_SECONDS = 1.2  # in total; content that is shown more briefly is a transition or was skipped
CANDIDATE_COUNT = 3
MIN_CANDIDATE_SIMILARITY = 0.35
MAX_COMPOSITE_COUNT = 7
SEAM_WIDTH = 7  # pixels at COMPARISON_SIZE
MIN_WIDESCREEN_RATIO = 1.5  # a filmed screen is 16:9 above it, and otherwise 4:3
MIN_CAMERA_SLIDE_WIDTH = 960  # pixels


@dataclass(frozen=True)
class ExtractedSlide:
    """A uint8 RGB `image`, the time at which its slide first appears, and a time at which it is complete."""

    image: np.ndarray
    first_seconds: float
    complete_seconds: float


@dataclass(eq=False)
class _Step:
    """The indices of the stills that show the same content, and the step that extends it, if any."""

    indices: list[int] = field(default_factory=list)
    successor: _Step | None = None

    @property
    def last(self) -> _Step:
        step = self
        while step.successor:
            step = step.successor
        return step


def extract_slides(frames: Iterable[Frame]) -> Iterator[ExtractedSlide]:
    """Yield each distinct slide of a recording once, in order of first appearance.

    Args:
        frames: The recording, sampled about twice a second.
    """
    stills = list(segment_stills(frames))
    assembler = _Assembler(stills, find_slide_areas(stills))
    sequence = assembler.group_stills()
    assembler.link_builds(sequence)
    first_seconds: dict[_Step, float] = {}
    for step in sequence:
        first_seconds.setdefault(step.last, stills[step.indices[0]].start)
    for step, seconds in first_seconds.items():
        longest = stills[assembler.get_representative(step)]
        yield ExtractedSlide(assembler.composite_step(step), seconds, (longest.start + longest.end) / 2)


class _Assembler:
    def __init__(self, stills: list[Still], areas: SlideAreas) -> None:
        self.stills, self.areas = stills, areas
        self.get_view: Callable[[int], SlideView] = lru_cache(maxsize=32)(self._rectify_view)
        sides = np.array([measure_sides(corners) for corners in areas.corners if corners is not None])
        width, height = np.percentile(sides, 75, axis=0) if len(sides) else (1, 1)
        if areas.is_camera:
            aspect_ratio = 16 / 9 if width / height > MIN_WIDESCREEN_RATIO else 4 / 3
            width = max(width, MIN_CAMERA_SLIDE_WIDTH)
            height = width / aspect_ratio
        self.size = round(width), round(height)

    def group_stills(self) -> list[_Step]:
        """Return the step of each still in turn, without blank stills and briefly shown steps."""
        steps: list[_Step] = []
        sequence: list[_Step] = []
        descriptors: list[np.ndarray] = []
        for index, corners in enumerate(self.areas.corners):
            if corners is None or self.get_view(index).is_blank:
                continue
            descriptor = self.get_view(index).descriptor
            similarities = np.array([other @ descriptor for other in descriptors])
            ranked = np.argsort(-similarities)[:CANDIDATE_COUNT]
            similar = [steps[rank] for rank in ranked if similarities[rank] > MIN_CANDIDATE_SIMILARITY]
            candidates = dict.fromkeys([*sequence[-1:], *similar])
            step = next((step for step in candidates if self._is_same(step, index)), None)
            if step is None:
                steps.append(step := _Step())
                descriptors.append(descriptor)
            step.indices.append(index)
            if self.get_representative(step) == index:
                descriptors[steps.index(step)] = descriptor
            sequence.append(step)
        lasting = {
            step
            for step in steps
            if sum(self.stills[index].duration for index in step.indices) >= MIN_STEP_SECONDS
        }
        return [step for step in sequence if step in lasting]

    def link_builds(self, sequence: list[_Step]) -> None:
        """Link each step to the following one if that only adds content."""
        for step, following in dict.fromkeys(itertools.pairwise(sequence)):
            if step.successor is None and following.last is not step:
                first, second = max(
                    itertools.product(step.indices, following.indices),
                    key=lambda pair: (
                        self._is_same_view(*pair),
                        min(self.stills[index].duration for index in pair),
                    ),
                )
                if not self._compare_stills(first, second).has_removed:
                    step.successor = following

    def get_representative(self, step: _Step) -> int:
        """Return the index of the longest still of `step`, whose median is the cleanest."""
        return max(step.indices, key=lambda index: self.stills[index].duration)

    def composite_step(self, step: _Step) -> np.ndarray:
        """Return the median of the step's stills, with occluded areas taken from a still that shows them."""
        representative = self.get_representative(step)
        indices = [index for index in step.indices if self._is_same_view(representative, index)]
        indices = sorted(indices, key=lambda index: -self.stills[index].duration)[:MAX_COMPOSITE_COUNT]
        images = [self._rectify(index, self.size) for index in indices]
        composite = compute_median(images) if len(images) > 2 else images[0]
        # The longest still is pasted last, so each pixel comes from the longest one that shows it.
        for index, image in reversed(list(zip(indices, images, strict=True))) if self.areas.is_camera else ():
            occluded = cv2.blur(self.get_view(index).unstable.astype(np.float32), (SEAM_WIDTH, SEAM_WIDTH))
            weights = cv2.resize(occluded, self.size)
            composite = cv2.blendLinear(composite, image, weights, 1 - weights)
        return composite

    def _is_same(self, step: _Step, index: int) -> bool:
        """Compare with the step's longest still, preferring the same view, which needs no alignment."""
        reference = max(
            step.indices, key=lambda other: (self._is_same_view(index, other), self.stills[other].duration)
        )
        return self._compare_stills(reference, index) == Difference(False, False)

    def _is_same_view(self, first: int, second: int) -> bool:
        return self.areas.view_indices[first] == self.areas.view_indices[second]

    def _compare_stills(self, first: int, second: int) -> Difference:
        reference, view = self.get_view(first), self.get_view(second)
        if self._is_same_view(first, second):
            return compare_aligned_views(reference, view, self.areas.is_camera)
        return compare_unaligned_views(reference, view)

    def _rectify(self, index: int, size: tuple[int, int]) -> np.ndarray:
        corners = self.areas.corners[index]
        assert corners is not None
        return rectify_image(self.stills[index].decode_rgb(), corners, size)

    def _rectify_view(self, index: int) -> SlideView:
        still, corners = self.stills[index], self.areas.corners[index]
        assert corners is not None
        rgb, unstable = still.decode_rgb(), still.decode_unstable_mask()
        mask = rectify_image(
            255 * unstable, corners * (len(unstable) / len(rgb)), COMPARISON_SIZE, outside=255
        )
        rectified, moving = rectify_image(rgb, corners, COMPARISON_SIZE), (mask > 127).view(np.uint8)
        ignored = dilate_mask(moving, OCCLUDER_MARGIN)
        return SlideView(rectified, ignored | find_occluders(rectified) if self.areas.is_camera else ignored)
