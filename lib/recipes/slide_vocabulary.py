"""Train the visual vocabulary (PCA and k-means) on generated slides: `python -m recipes.slide_vocabulary`."""

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA

from paarvai.core.bundle import Bundle
from paarvai.imaging.decode import decode
from paarvai.slides.auto.local_features import SLIDE_SIDES, VOCABULARY_PATH, describe_patches
from paarvai.synth.decks import generate_deck

DECK_COUNT, PAGE_COUNT, WORD_COUNT, DIMENSION_COUNT = 32, 12, 2048, 64


def generate_descriptors(rng: np.random.Generator) -> np.ndarray:
    """Return (n, 128) patch descriptors of generated slides, augmented by random scale and rotation."""
    descriptors = []
    for seed in range(1000, 1000 + DECK_COUNT):
        deck = generate_deck(seed, PAGE_COUNT)
        for page in range(PAGE_COUNT):
            gray = cv2.cvtColor(decode(deck, page, 640), cv2.COLOR_RGB2GRAY)
            if rng.random() < 0.2:
                gray = cv2.rotate(gray, int(rng.integers(3)))
            scale = rng.uniform(0.6, 1.4)
            descriptors.append(
                describe_patches(gray, tuple(round(side * scale) for side in SLIDE_SIDES)).descriptors
            )
    return np.concatenate(descriptors)


def train_vocabulary() -> Bundle:
    rng = np.random.default_rng(0)
    descriptors = generate_descriptors(rng)
    pca = PCA(DIMENSION_COUNT, random_state=0).fit(descriptors)
    # Partial whitening and a random rotation balance the variance over the bits of the Hamming embedding.
    rotation = np.linalg.qr(rng.standard_normal((DIMENSION_COUNT, DIMENSION_COUNT)))[0]
    axes = pca.components_.T / pca.explained_variance_**0.25 @ rotation
    clusters = MiniBatchKMeans(
        WORD_COUNT, init="random", batch_size=8192, max_iter=12, n_init=1, random_state=0
    )
    clusters.fit(((descriptors - pca.mean_) @ axes).astype(np.float32))
    arrays = {"mean": pca.mean_, "axes": axes, "words": clusters.cluster_centers_}
    settings = {"data": f"{len(descriptors)} patches of {DECK_COUNT * PAGE_COUNT} generated slides"}
    return Bundle(settings, {name: array.astype(np.float16) for name, array in arrays.items()})


if __name__ == "__main__":
    train_vocabulary().write(VOCABULARY_PATH)
