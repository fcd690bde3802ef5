import string

import cv2
import numpy as np
import pytest

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.near_duplicates import Fingerprint, find_earlier_duplicates
from paarvai.imaging.resize import fit_image
from paarvai.synth.scenes import scene


def draw_form(seed, filled_field_count=12):
    """Draw a printed form whose first `filled_field_count` fields hold random letters."""
    rng, page = np.random.default_rng(seed), np.full((1000, 760, 3), 245, np.uint8)
    cv2.putText(page, "APPLICATION FOR A LICENCE", (60, 70), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (0, 0, 0), 3)
    for row in range(12):
        top, prompt = (
            110 + 70 * row,
            "".join(np.random.default_rng(row).choice(list(string.ascii_letters), 14)),
        )
        cv2.rectangle(page, (40, top), (720, top + 55), (0, 0, 0), 2)
        cv2.putText(page, f"{row + 1}. {prompt}", (50, top + 35), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (0, 0, 0), 2)
        if row < filled_field_count:
            answer = "".join(rng.choice(list(string.ascii_lowercase), 16))
            cv2.putText(page, answer, (400, top + 35), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (30, 30, 90), 2)
    return page


def rotate_image(image, degrees):
    matrix = cv2.getRotationMatrix2D((image.shape[1] / 2, image.shape[0] / 2), degrees, 1)
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def find_duplicates_of_last(images):
    fingerprints = [Fingerprint.from_image(image) for image in images]
    thumbnails = np.stack([fingerprint.thumbnail for fingerprint in fingerprints])
    return find_earlier_duplicates(fingerprints, thumbnails, len(images) - 1)


@pytest.mark.parametrize("filled_field_count", [3, 12])
def test_pages_that_share_a_printed_form_are_not_duplicates(filled_field_count):
    pages = [rotate_image(draw_form(seed, filled_field_count), 0.3 * seed) for seed in range(5)]
    assert find_duplicates_of_last(pages) == []


@pytest.mark.parametrize("draw", [draw_form, lambda seed: scene(seed)[0]], ids=["form", "scene"])
@pytest.mark.parametrize(
    "transform",
    [
        lambda image: image[30:-20, 25:],
        lambda image: fit_image(image, 700),
        lambda image: rotate_image(image, 2),
        lambda image: (image * 0.85).astype(np.uint8),
    ],
    ids=["crop", "shrink", "rotate", "darken"],
)
def test_a_recompressed_copy_matches_only_its_original(draw, transform):
    originals = [draw(seed) for seed in range(2)]
    copy = decode(encode_jpeg(np.ascontiguousarray(transform(originals[1])), 60))
    assert find_duplicates_of_last([*originals, copy]) == [1]


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (300, 300, 3)])
def test_featureless_images_are_handled(shape):
    assert find_duplicates_of_last([draw_form(0), np.full(shape, 255, np.uint8)]) == []
