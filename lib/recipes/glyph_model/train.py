"""Train the glyph model from fonts: python -m recipes.glyph_model.train FONTS CORPUS [OUT]"""

import dataclasses
import itertools
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from paarvai.tamil import script
from paarvai.tamil.paper.features import GlyphFeatures, Projection, extract_features
from paarvai.tamil.paper.fusion import FusionNetwork
from paarvai.tamil.paper.glyph_extraction import crop_to_foreground
from paarvai.tamil.paper.hmm import Hmm
from paarvai.tamil.paper.model import (
    CLASSIFIERS,
    PRETRAINED_PATH,
    QUANTIZATION_SCALE,
    SHORTLIST_LENGTH,
    GlyphModel,
    get_class_label,
)
from paarvai.tamil.paper.svm import NO_CLASS, Svm
from paarvai.tamil.paper.training import SVM_COST, assign_folds, concatenate_fusion_inputs
from recipes.glyph_model.glyph_generator import GlyphGenerator

SEED = 4
VECTOR_SIZE = 126
GAMMA = 3.2
HANDWRITING_FRACTION = 0.2
SHAPE_SAMPLE_COUNT, LETTER_SAMPLE_COUNT = 60, 36  # per class
FREQUENCY_SAMPLE_COUNT = 1100  # multiplied by the square root of a shape's frequency
OLD_SHAPE_SAMPLE_COUNT = 120
MIN_HARD_NEGATIVE_SCORE, MAX_HARD_NEGATIVE_SCORE = -0.55, 0.35
MIN_RARE_CLASS_FREQUENCY = 0.002
FUSION_REGULARIZATION = 0.1
MISSEGMENTATION_COUNT = 9000
HEAVILY_DEGRADED_COUNT = 9000
LABELS = tuple(
    dict.fromkeys(map(get_class_label, (*script.SHAPES, *script.LETTERS, *script.GRANTHA_LETTERS)))
)


def main(font_directory: Path, corpus_path: Path, output_path: Path = PRETRAINED_PATH) -> None:
    rng = np.random.default_rng(SEED)
    generator = GlyphGenerator(font_directory, rng)
    corpus_shapes = script.shapes(corpus_path.read_text(encoding="utf-8")[:600_000])
    frequencies = _compute_class_frequencies(corpus_shapes)
    sizes = [
        round(
            (SHAPE_SAMPLE_COUNT if label in script.SHAPES else LETTER_SAMPLE_COUNT)
            + FREQUENCY_SAMPLE_COUNT * frequency**0.5 * (label in script.SHAPES)
        )
        + OLD_SHAPE_SAMPLE_COUNT * (label in script.OLD_SHAPES)
        for label, frequency in zip(LABELS, frequencies, strict=True)
    ]
    classes = np.repeat(np.arange(len(LABELS)), sizes)
    is_handwritten = rng.random(len(classes)) < HANDWRITING_FRACTION
    samples = [
        generator.generate_sample(LABELS[class_index], handwritten)
        for class_index, handwritten in zip(classes, is_handwritten, strict=True)
    ]
    raw = extract_features([sample.bitmap for sample in samples])
    projection = Projection.fit(raw.vectors, classes, VECTOR_SIZE)
    features = GlyphFeatures(_quantize_vectors(projection(raw.vectors)), raw.frames)
    missegmentations = _quantize_vectors(
        extract_features(_generate_missegmentations(generator, corpus_shapes, rng), projection).vectors
    )
    edges = np.array([(sample.top, sample.bottom) for sample in samples])
    vertical_extents = [
        [edges[classes == index].mean(axis=0), edges[classes == index].std(axis=0)]
        for index in range(len(LABELS))
    ]
    empty_model = GlyphModel(
        LABELS,
        projection,
        Svm.create_empty(VECTOR_SIZE, GAMMA),
        Hmm.create_empty(),
        FusionNetwork(np.zeros((1, 3)), 1.0, np.zeros(1)),
        np.array(vertical_extents, np.float32).transpose(0, 2, 1).reshape(-1, 4),
        frequencies,
        np.zeros(len(LABELS), int),
    )

    def fit_classifiers(rows: np.ndarray) -> GlyphModel:
        svm = empty_model.svm.fit(features.vectors[rows], classes[rows], SVM_COST)
        # A missegmentation that equals a glyph (half of ள is ெ) must not be a negative example.
        best = svm.compute_scores(
            missegmentations, svm.select_shortlist(missegmentations, SHORTLIST_LENGTH)
        ).max(axis=1)
        hard_negatives = missegmentations[(best > MIN_HARD_NEGATIVE_SCORE) & (best < MAX_HARD_NEGATIVE_SCORE)]
        svm = svm.fit(hard_negatives, np.full(len(hard_negatives), NO_CLASS), SVM_COST)
        return dataclasses.replace(
            empty_model, svm=svm, hmm=empty_model.hmm.fit(features.frames[rows], classes[rows])
        )

    # The fusion network trains on print in font families that the classifiers have not seen. They disagree
    # most on heavily degraded glyphs, so those are added for the network alone.
    degraded_classes = rng.choice(
        len(LABELS), HEAVILY_DEGRADED_COUNT, p=_compute_shape_probabilities(frequencies)
    )
    degraded_samples = [
        generator.generate_sample(LABELS[class_index], severity_range=(1, 2))
        for class_index in degraded_classes
    ]
    fusion_features = GlyphFeatures.concatenate(
        [features, extract_features([sample.bitmap for sample in degraded_samples], projection)]
    )
    true_labels, fold_predictions = [LABELS[class_index] for class_index in (*classes, *degraded_classes)], []
    folds = assign_folds([sample.family for sample in (*samples, *degraded_samples)])
    for fold in np.unique(folds):
        rows = np.flatnonzero((folds == fold) & ~np.pad(is_handwritten, (0, HEAVILY_DEGRADED_COUNT)))
        predictions = fit_classifiers(folds[: len(classes)] != fold).predict(fusion_features[rows])
        fold_predictions.append((rows, predictions))
        accuracies = (
            f"{name} {np.mean(np.array(true_labels)[rows] == predictions.get_labels(name)):.1%}"
            for name in CLASSIFIERS[:2]
        )
        print(f"Fold {fold}:", *accuracies, flush=True)
    fusion_inputs, true_classes = concatenate_fusion_inputs(fold_predictions, true_labels)
    fusion = FusionNetwork.from_kmeans(fusion_inputs).fit(fusion_inputs, true_classes, FUSION_REGULARIZATION)
    model = dataclasses.replace(fit_classifiers(np.ones(len(classes), bool)), fusion=fusion)
    model.to_bundle().write(output_path)
    print(f"{len(classes):,} glyphs, {len(LABELS)} classes, {len(model.svm.vectors):,} support vectors")


def _compute_class_frequencies(corpus_shapes: list[str]) -> np.ndarray:
    """Return each class's relative frequency, with a floor for digits and old shapes."""
    counts = Counter(map(get_class_label, corpus_shapes)) | Counter(
        script.split_letters(script.compose(corpus_shapes))
    )
    frequencies = np.array([counts[label] for label in LABELS]) / counts.total()
    is_rare = np.isin(LABELS, (*script.DIGITS, *script.OLD_SHAPES, *"()-;:"))
    return np.maximum(frequencies, MIN_RARE_CLASS_FREQUENCY * is_rare).astype(np.float32)


def _compute_shape_probabilities(frequencies: np.ndarray) -> np.ndarray:
    weights = frequencies.astype(float) * np.isin(LABELS, script.SHAPES)
    return weights / weights.sum()


def _generate_missegmentations(
    generator: GlyphGenerator, corpus_shapes: list[str], rng: np.random.Generator
) -> list[np.ndarray]:
    """Return bitmaps of glyph fragments and of adjacent pairs that are not a letter."""
    tamil = set(LABELS) - set(script.PUNCTUATION) - set(script.DIGITS)
    standalone = tamil - {*script.LEFT_SIGNS, "ா"}
    pairs = [
        pair
        for pair in itertools.pairwise(corpus_shapes)
        if pair[0] in standalone and pair[1] in {*standalone, *".,"}
    ]
    shapes, missegmentations = [shape for shape in corpus_shapes if shape in tamil], []
    for _ in range(MISSEGMENTATION_COUNT // 2):
        missegmentations.append(generator.generate_sample("".join(pairs[rng.integers(len(pairs))])).bitmap)
        bitmap = generator.generate_sample(shapes[rng.integers(len(shapes))]).bitmap
        width = max(round(bitmap.shape[1] * rng.uniform(0.2, 0.7)), 1)
        missegmentations.append(
            crop_to_foreground(
                np.ascontiguousarray(bitmap[:, :width] if rng.random() < 0.5 else bitmap[:, -width:])
            )
        )
    return [bitmap for bitmap in missegmentations if bitmap.size]


def _quantize_vectors(vectors: np.ndarray) -> np.ndarray:
    return (np.rint(vectors * QUANTIZATION_SCALE).clip(-127, 127) / QUANTIZATION_SCALE).astype(np.float32)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
