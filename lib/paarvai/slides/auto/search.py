"""The state of one photo's search: slides are proposed, registered to the photo, and verified."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from paarvai.imaging.quads import (
    UNIT_SQUARE,
    compute_corner_displacement,
    is_convex,
    make_rectangle,
    measure_sides,
    transform_points,
)
from paarvai.imaging.resize import get_size, resize_image
from paarvai.slides.auto.filters import ImagePyramid, filter_band_pass, filter_strokes
from paarvai.slides.auto.global_descriptor import DESCRIPTOR_VIEW_SIZE, compute_global_descriptor
from paarvai.slides.auto.local_features import extract_local_features
from paarvai.slides.auto.reflow import compensate_reflow
from paarvai.slides.auto.registration import (
    estimate_distortion,
    extract_search_window,
    refine_corners,
    undistort,
)
from paarvai.slides.auto.verification import (
    VERIFICATION_SIZE,
    MatchEvidence,
    compute_correlation,
    compute_evidence,
)
from paarvai.slides.repository import Repository

# Factors on the score of a match that needed reflow compensation, or that lies on no screen.
REFLOW_DISCOUNT, OFF_SCREEN_DISCOUNT = 0.9, 2 / 3
# Similarities of global descriptors.
MIN_MIRROR_SIMILARITY, MIN_NEIGHBOR_SIMILARITY = 0.35, 0.8
REPEATED_SLIDE_PENALTY, FIRST_SCREEN_PENALTY = 0.05, 0.1
# Corner displacements, as fractions of the screen size.
SAME_POSE_DISPLACEMENT, REGISTERED_DISPLACEMENT = 0.01, 0.02
OFF_SCREEN_DISPLACEMENT, OTHER_SCREEN_DISPLACEMENT = 0.1, 1
MIN_COARSE_SCORE_RATIO = 0.7  # relative to the best proposal of the round
BLUR_SIGMAS = ((0.7, 0.7), (1.1, 0.9), (1.6, 1.2), (2.3, 1.7))  # (x, y) in pixels
MIN_BLUR_GAIN = 0.005  # in correlation
# Pyramid levels for local features: the square root of the area, in pixels.
SCREEN_LEVELS, PHOTO_LEVELS = (400, 283, 200), (640, 452, 320, 226)
SCREEN_WITH_MARGIN = make_rectangle(-0.1, -0.12, 1.1, 1.12)

Proposal = tuple[int, np.ndarray]  # a slide index, and the slide's approximate (4, 2) corners in the photo


@dataclass(frozen=True)
class RegisteredView:
    """The photo, warped to the coordinates of a slide."""

    corners: np.ndarray
    distortion: np.ndarray
    gray: np.ndarray
    strokes: np.ndarray
    visibility: np.ndarray
    blur_sigmas: tuple[float, float]  # the blur that best matches the slide to the photo
    discount: float  # the factor on the score of every match on this view


@dataclass(frozen=True)
class SlideMatch:
    slide_index: int
    view: RegisteredView
    evidence: MatchEvidence
    score: float


class SlideSearch:
    """Collects in `matches` every slide that is verified against one gray photo."""

    def __init__(self, gray: np.ndarray, repository: Repository) -> None:
        self.photo, self.repository = ImagePyramid(gray), repository
        self.matches: list[SlideMatch] = []
        self._gray_cache: dict[tuple[int, tuple[int, int]], np.ndarray] = {}
        self._feature_cache: dict[tuple[bytes, tuple[int, ...]], np.ndarray] = {}
        self._descriptor_cache: dict[bytes, np.ndarray] = {}

    @property
    def best_match(self) -> SlideMatch | None:
        return max(self.matches, key=lambda match: match.score, default=None)

    @property
    def best_score(self) -> float:
        return max((match.score for match in self.matches), default=0.0)

    def rank_slides(self) -> list[SlideMatch]:
        """Return the best match of each slide, best first."""
        best_matches: dict[int, SlideMatch] = {}
        for match in sorted(self.matches, key=lambda match: -match.score):
            best_matches.setdefault(match.slide_index, match)
        return list(best_matches.values())

    def propose_by_global_descriptor(self, screens: Sequence[np.ndarray], count: int) -> list[Proposal]:
        """Propose the `count` most similar (slide, screen) pairs, with penalties that diversify both."""
        descriptors = np.array([self._describe_screen(screen) for screen in screens])
        similarities = descriptors @ self.repository.global_descriptors.T
        proposals = []
        for rank in range(count):
            screen_index, row = np.unravel_index(similarities.argmax(), similarities.shape)
            slide_index, framing_index = self.repository.descriptor_owners[row].tolist()
            screen, framings = screens[screen_index], self.repository.signatures[slide_index].framings
            proposals.append((slide_index, transform_points(UNIT_SQUARE, framings[framing_index], screen)))
            similarities[screen_index, row] = -1
            similarities[:, row] -= REPEATED_SLIDE_PENALTY
            if rank == 0:
                displacements = np.array([compute_corner_displacement(screen, other) for other in screens])
                similarities[displacements < OTHER_SCREEN_DISPLACEMENT] -= FIRST_SCREEN_PENALTY
        return [(slide_index, corners) for slide_index, corners in proposals if is_convex(corners)]

    def find_mirror_screens(self, match: SlideMatch, screens: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return the other `screens` that appear to show the slide of `match`, most similar first."""
        descriptors = self.repository.signatures[match.slide_index].global_descriptors.astype(np.float32)
        others = [
            screen
            for screen in screens
            if compute_corner_displacement(match.view.corners, screen) > OTHER_SCREEN_DISPLACEMENT
        ]
        similarities = [float((descriptors @ self._describe_screen(screen)).max()) for screen in others]
        return [others[i] for i in np.argsort(similarities)[::-1] if similarities[i] > MIN_MIRROR_SIMILARITY]

    def propose_by_local_features(
        self, region: np.ndarray, levels: tuple[int, ...], max_count: int
    ) -> list[Proposal]:
        return [result[1:] for result in self.query_local_features(region, levels, max_count)]

    def query_local_features(
        self, region: np.ndarray, levels: tuple[int, ...], max_count: int, slack: float = 1.0
    ) -> list[tuple[int, int, np.ndarray]]:
        """Run `InvertedIndex.query` on the (4, 2) `region` at the pyramid `levels`, in photo pixels."""
        if (key := (region.tobytes(), levels)) not in self._feature_cache:
            width, height = measure_sides(region)
            stretch = np.sqrt(np.clip(width / height, 0.2, 5))
            view = self.photo.rectify(region, (round(levels[0] * stretch), round(levels[0] / stretch)))
            self._feature_cache[key] = extract_local_features(view, levels, words_per_patch=2)
        results = self.repository.inverted_index.query(self._feature_cache[key], max_count, slack)
        results = [
            (count, index, transform_points(corners, UNIT_SQUARE, region))
            for count, index, corners in results
        ]
        return [result for result in results if is_convex(result[2])]

    def verify_proposals(self, proposals: Iterable[Proposal], max_count: int) -> None:
        """Register all `proposals` coarsely, then register and verify up to `max_count` of the best."""
        ranked = sorted((self._register_coarsely(*proposal) for proposal in proposals), key=lambda r: -r[0])
        for score, slide_index, corners in ranked:
            is_promising = score >= MIN_COARSE_SCORE_RATIO * ranked[0][0]
            if max_count and is_promising and not self._is_registered(slide_index, corners):
                self.register_slide(slide_index, corners)
                max_count -= 1

    def register_slide(self, slide_index: int, corners: np.ndarray) -> SlideMatch:
        """Refine `corners`, estimate the distortion and blur, and verify the slide."""
        slide, size = self.get_slide_gray(slide_index), VERIFICATION_SIZE
        band = filter_band_pass(slide)
        for radius in (3, 2):
            window = extract_search_window(self.photo, corners, size, radius)
            previous, corners = corners, refine_corners(band, window, corners)
            if compute_corner_displacement(previous, corners) < SAME_POSE_DISPLACEMENT:
                break
        distortion = estimate_distortion(band, extract_search_window(self.photo, corners, size, 2))
        gray = undistort(self.photo.rectify(corners, size), distortion)
        visibility = cv2.erode(self.photo.compute_visibility(corners, size), np.ones((7, 7), np.uint8))
        return self.verify_slide(
            slide_index, self.build_view(slide_index, corners, distortion, gray, visibility)
        )

    def build_view(
        self,
        slide_index: int,
        corners: np.ndarray,
        distortion: np.ndarray,
        gray: np.ndarray,
        visibility: np.ndarray,
        discount: float = 1.0,
    ) -> RegisteredView:
        """Complete the fields of a view that is registered to a slide, by estimating its blur."""
        strokes = filter_strokes(gray) * visibility
        blur_sigmas = _estimate_blur(strokes, self.get_slide_gray(slide_index, get_size(gray)))
        return RegisteredView(corners, distortion, gray, strokes, visibility, blur_sigmas, discount)

    def reuse_registration(self, view: RegisteredView) -> RegisteredView:
        """Warp this photo as `view` warped an earlier frame from the same camera."""
        gray = undistort(self.photo.rectify(view.corners, VERIFICATION_SIZE), view.distortion)
        return replace(view, gray=gray, strokes=filter_strokes(gray) * view.visibility, discount=1.0)

    def find_similar_slides(self, view: RegisteredView, count: int) -> list[int]:
        """Return the indices of the `count` slides whose global descriptor is nearest to that of `view`."""
        gray, visibility = (
            resize_image(image, DESCRIPTOR_VIEW_SIZE) for image in (view.gray, view.visibility)
        )
        similarities = self.repository.global_descriptors @ compute_global_descriptor(gray, visibility)
        return self.repository.descriptor_owners[_find_top_indices(similarities, count), 0].tolist()

    def discount_off_screen_matches(self, screens: Sequence[np.ndarray]) -> None:
        """Discount the matches on none of `screens`: such a slide may only share a passage with the photo."""

        def is_off_screen(match: SlideMatch) -> bool:
            return all(
                compute_corner_displacement(
                    transform_points(framing, UNIT_SQUARE, match.view.corners), screen
                )
                > OFF_SCREEN_DISPLACEMENT
                for framing in self.repository.signatures[match.slide_index].framings
                for screen in screens
            )

        self.matches = [
            replace(match, score=match.score * OFF_SCREEN_DISCOUNT) if is_off_screen(match) else match
            for match in self.matches
        ]

    def verify_with_reflow(self, match: SlideMatch) -> None:
        """Verify the slide of `match` again, with text reflow compensated."""
        slide_strokes = filter_strokes(self.get_slide_gray(match.slide_index), match.view.blur_sigmas)
        strokes = compensate_reflow(match.view.strokes, slide_strokes)
        self.verify_slide(match.slide_index, replace(match.view, strokes=strokes, discount=REFLOW_DISCOUNT))

    def verify_slide(self, slide_index: int, view: RegisteredView) -> SlideMatch:
        """Score a slide against `view`, and record the match."""
        size = get_size(view.gray)
        slide_strokes = filter_strokes(self.get_slide_gray(slide_index, size), view.blur_sigmas)
        template = self.repository.get_template(slide_index, view.blur_sigmas, size)
        evidence = compute_evidence(view.strokes, slide_strokes, view.visibility, template)
        self.matches.append(SlideMatch(slide_index, view, evidence, evidence.match_score * view.discount))
        return self.matches[-1]

    def verify_neighbors(self, match: SlideMatch, count: int) -> None:
        """Verify at the pose of `match` its adjacent pages, and the slides most like it or like the photo."""
        repository, index = self.repository, match.slide_index
        descriptor = repository.signatures[index].global_descriptors[0].astype(np.float32)
        similarities = repository.global_descriptors @ descriptor
        rows = _find_top_indices(similarities, 2 * count)
        rows = rows[similarities[rows] > MIN_NEIGHBOR_SIMILARITY]
        neighbors = [
            *self.find_similar_slides(match.view, count),
            *repository.descriptor_owners[rows, 0].tolist(),
            *(other for other in (index - 1, index + 1) if other in repository.get_deck_range(index)),
        ]
        verified = {
            other.slide_index
            for other in self.matches
            if other.view.discount == match.view.discount
            and compute_corner_displacement(other.view.corners, match.view.corners) < SAME_POSE_DISPLACEMENT
        }
        for slide_index in sorted({repository.exact_duplicates[other][0] for other in neighbors} - verified):
            self.verify_slide(slide_index, match.view)

    def get_slide_gray(self, slide_index: int, size: tuple[int, int] = VERIFICATION_SIZE) -> np.ndarray:
        if (key := (slide_index, size)) not in self._gray_cache:
            self._gray_cache[key] = self.repository.signatures[slide_index].decode_gray(size)
        return self._gray_cache[key]

    def _describe_screen(self, screen: np.ndarray) -> np.ndarray:
        if (key := screen.tobytes()) not in self._descriptor_cache:
            self._descriptor_cache[key] = compute_global_descriptor(
                self.photo.rectify(screen, DESCRIPTOR_VIEW_SIZE),
                self.photo.compute_visibility(screen, DESCRIPTOR_VIEW_SIZE),
            )
        return self._descriptor_cache[key]

    def _register_coarsely(self, slide_index: int, corners: np.ndarray) -> tuple[float, int, np.ndarray]:
        """Return the stroke correlation at low resolution, `slide_index`, and the refined corners."""
        size = DESCRIPTOR_VIEW_SIZE
        slide = resize_image(self.get_slide_gray(slide_index), size)
        window = extract_search_window(self.photo, corners, size, 7)
        corners = refine_corners(filter_band_pass(slide), window, corners)
        visibility = self.photo.compute_visibility(corners, size)
        photo_strokes, slide_strokes = (
            (filter_strokes(image) * visibility)[3:-3, 3:-3]
            for image in (self.photo.rectify(corners, size), slide)
        )
        return compute_correlation(photo_strokes, slide_strokes), slide_index, corners

    def _is_registered(self, slide_index: int, corners: np.ndarray) -> bool:
        return any(
            match.slide_index == slide_index
            and compute_corner_displacement(match.view.corners, corners) < REGISTERED_DISPLACEMENT
            for match in self.matches
        )


def _estimate_blur(photo_strokes: np.ndarray, slide: np.ndarray) -> tuple[float, float]:
    """Increase the blur of the gray `slide` for as long as its correlation with the photo improves."""
    best_sigmas, best_correlation = BLUR_SIGMAS[0], -1.0
    for sigmas in BLUR_SIGMAS:
        correlation = compute_correlation(photo_strokes, filter_strokes(slide, sigmas))
        if correlation < best_correlation + MIN_BLUR_GAIN:
            break
        best_sigmas, best_correlation = sigmas, correlation
    return best_sigmas


def _find_top_indices(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, min(count, len(values) - 1))[:count]
