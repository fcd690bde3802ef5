"""The last stage of the cascade: a printed page that lies at any angle, and may be bent."""

from collections.abc import Iterator

import numpy as np

from paarvai.imaging.quads import UNIT_SQUARE, make_rectangle, transform_points
from paarvai.slides.auto.deformation import DeformableView
from paarvai.slides.auto.orientation import build_rotated_region, estimate_text_angle
from paarvai.slides.auto.search import PHOTO_LEVELS, SCREEN_WITH_MARGIN, SlideSearch
from paarvai.slides.auto.verification import VERIFICATION_SIZE

DOCUMENT_SIZE = (384, 576)  # at which portrait pages are verified: small print needs more pixels than slides
# A flexible warp also raises the score of a wrong page, the more so the less text constrains it.
DOCUMENT_DISCOUNT, SLIDE_DISCOUNT = 0.9, 0.7
MAX_UPRIGHT_DEGREES = 4  # up to this angle, the features of the planar search are reused
PAGE_LEVELS = (560, 400, 283)  # pyramid levels for the features of a rectified page
MAX_PROPOSAL_COUNT, GEOMETRIC_SLACK = 3, 3.0
MIN_INLIER_COUNT, MIN_INLIER_RATIO = 15, 0.6  # the ratio is to the best proposal
# Undiscounted scores of a page that may be partly registered. Misaligned small print scores very low.
MIN_DOCUMENT_RETRY_SCORE, MIN_SLIDE_RETRY_SCORE, MAX_RETRY_SCORE = 0.05, 0.25, 0.75
MIN_PLANAR_SCORE = 0.25  # a planar match with this score has an accurate pose
ACCEPT_SCORE = 0.5


def search_printed_page(search: SlideSearch, corners: np.ndarray | None) -> None:
    """Add non-rigid matches to `search`, within the (4, 2) `corners`, or anywhere if they are None."""
    planar_slides = {match.slide_index for match in search.matches if match.score >= MIN_PLANAR_SCORE}
    for region in _generate_regions(search) if corners is None else [corners]:
        results = search.query_local_features(region, PHOTO_LEVELS, MAX_PROPOSAL_COUNT, GEOMETRIC_SLACK)
        for inlier_count, slide_index, pose in results:
            if inlier_count < max(MIN_INLIER_COUNT, MIN_INLIER_RATIO * results[0][0]):
                break
            if _verify_deformed(search, slide_index, pose) and slide_index not in planar_slides:
                # With the perspective removed, more features match, and they give a better pose.
                page = transform_points(SCREEN_WITH_MARGIN, UNIT_SQUARE, pose)
                for _, index, refined in search.query_local_features(page, PAGE_LEVELS, 2, GEOMETRIC_SLACK):
                    if index == slide_index:
                        _verify_deformed(search, slide_index, refined)
        if search.best_score >= ACCEPT_SCORE:
            return


def _generate_regions(search: SlideSearch) -> Iterator[np.ndarray]:
    """Yield the photo along its text lines. With documents indexed, also yield the other quarter turns."""
    size, angle = (search.photo.width, search.photo.height), estimate_text_angle(search.photo.levels[0])
    yield (
        make_rectangle(0, 0, *size)
        if abs(angle) <= MAX_UPRIGHT_DEGREES
        else build_rotated_region(size, angle)
    )
    if search.repository.has_documents:
        yield from (build_rotated_region(size, angle + turn) for turn in (180, 90, -90))


def _verify_deformed(search: SlideSearch, slide_index: int, corners: np.ndarray) -> bool:
    """Register and verify a slide in up to two passes. Return whether it is still only partly registered."""
    is_document = search.repository.signatures[slide_index].is_portrait
    size, discount = (
        (DOCUMENT_SIZE, DOCUMENT_DISCOUNT) if is_document else (VERIFICATION_SIZE, SLIDE_DISCOUNT)
    )
    min_score = MIN_DOCUMENT_RETRY_SCORE if is_document else MIN_SLIDE_RETRY_SCORE
    deformable = DeformableView(search.photo, corners, size)
    for _ in range(2):
        deformable.register(search.get_slide_gray(slide_index, size))
        gray, visibility = deformable.warp(size), deformable.compute_visibility(size)
        view = search.build_view(slide_index, corners, deformable.shifts, gray, visibility, discount)
        score = search.verify_slide(slide_index, view).evidence.match_score
        if not min_score < score < MAX_RETRY_SCORE:
            return False
    return True
