import numpy as np
import pytest
from sklearn.svm import SVC

from paarvai.tamil.paper.features import FRAME_COUNT, FRAME_SIZE
from paarvai.tamil.paper.fusion import FusionInputs, FusionNetwork
from paarvai.tamil.paper.gradient_directions import compute_direction_maps
from paarvai.tamil.paper.hmm import Hmm
from paarvai.tamil.paper.model import GlyphModel, GlyphPredictions
from paarvai.tamil.paper.outliers import sort_by_typicality, suggest_label_corrections
from paarvai.tamil.paper.svm import Svm
from tests.glyph_images import generate_handwritten_glyph


def generate_blobs(count, size, spread=0.25):
    rng = np.random.default_rng(0)
    classes = np.arange(count) % 4
    return (rng.normal(size=(4, *size))[classes] + rng.normal(0, spread, (count, *size))).astype("f"), classes


def compute_all_scores(classifier, glyphs, classes=4):
    return classifier.compute_scores(glyphs, np.tile(np.arange(classes), (len(glyphs), 1)))


def test_direction_maps_point_to_foreground_and_are_mirror_equivariant():
    bar, letter = np.full((40, 6), 255, np.uint8), generate_handwritten_glyph("க", 0)
    (edges, plain, mirrored) = compute_direction_maps([bar, letter, letter[:, ::-1].copy()])
    assert edges.sum() == pytest.approx(1, abs=1e-3)
    assert edges[:, :9].sum(axis=(0, 1)).argmax() == 0  # on the left, bitmap grows rightwards
    assert edges[:, 9:].sum(axis=(0, 1)).argmax() == 4
    assert mirrored[:, ::-1, [4, 3, 2, 1, 0, 7, 6, 5]] == pytest.approx(plain, abs=1e-3)


def test_svm_scores_approximate_sklearn_svc():
    vectors, classes = generate_blobs(600, (3,), spread=0.6)
    scores = compute_all_scores(Svm.create_empty(3, gamma=0.5).fit(vectors, classes, cost=2), vectors)
    for index in range(4):
        plain = SVC(C=2, gamma=0.5).fit(vectors, classes == index).decision_function(vectors)
        assert np.abs(scores[:, index] - plain).max() < 0.2  # the margin is 2 wide
        assert np.median(np.abs(scores[:, index] - plain)) < 0.05


def test_svm_fit_adds_class_from_one_example_and_preserves_others():
    vectors, classes = generate_blobs(80, (5,))
    svm = Svm.create_empty(5, gamma=0.5).fit(vectors[classes < 3], classes[classes < 3], cost=2)
    svm = svm.fit(vectors[3:4], classes[3:4], cost=2)
    assert compute_all_scores(svm, vectors).argmax(axis=1).tolist() == classes.tolist()
    assert compute_all_scores(svm.select_classes(np.array([1, 3])), vectors, 2) == pytest.approx(
        compute_all_scores(svm, vectors)[:, [1, 3]]
    )


def test_shortlist_contains_class_of_outlier_example():
    vectors, classes = generate_blobs(80, (5,), spread=0.1)
    classes[2] = 0  # one example of class 0 looks like class 2
    vectors[2] += 1.5
    svm = Svm.create_empty(5, gamma=0.5).fit(vectors, classes, cost=2)
    shortlist = svm.select_shortlist(vectors, 1)
    assert shortlist[:, 0].tolist() == classes.tolist()
    assert svm.compute_scores(vectors, shortlist).max(axis=1) == pytest.approx(
        compute_all_scores(svm, vectors).max(axis=1), abs=1e-4
    )


def test_batched_viterbi_matches_hmmlearn():
    frames, classes = generate_blobs(24, (FRAME_COUNT, FRAME_SIZE))
    hmm = Hmm.create_empty().fit(frames, classes)
    scores = compute_all_scores(hmm, frames)
    assert scores.argmax(axis=1).tolist() == classes.tolist()
    for glyph, index in ((0, 0), (0, 1), (5, 3)):
        score, path = hmm._build_hmmlearn_model(hmm.means[index], hmm.transitions[index]).decode(
            frames[glyph] @ hmm._whitening
        )
        assert scores[glyph, index] == pytest.approx(score / FRAME_COUNT, rel=1e-4)
        assert hmm.decode_state_path(frames[glyph], index).tolist() == path.tolist()
        assert path[0] == 0 and set(np.diff(path)) <= {0, 1, 2}


def test_hidden_units_are_gaussians():
    network = FusionNetwork(np.array([[0.0, 0, 0], [3, 4, 0]]), 5.0, np.zeros(2))
    assert network.compute_activations(np.zeros(3)) == pytest.approx([1, np.exp(-0.5)])


@pytest.mark.parametrize("reliable", [0, 1])
def test_fusion_network_learns_the_reliable_classifier(reliable):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(6, size=500), rng.normal(0, 0.4, (2, 500, 6))
    scores[reliable, np.arange(500), truth] += 2
    fusion_inputs = FusionInputs.from_scores(*scores)
    probabilities = (
        FusionNetwork.from_kmeans(fusion_inputs)
        .fit(fusion_inputs, truth, 0.1)
        .predict_probabilities(fusion_inputs)
    )
    assert (
        np.mean(
            GlyphPredictions(tuple("abcdef"), *scores, fusion_inputs, probabilities).get_labels()
            == np.array([*"abcdef"])[truth]
        )
        > 0.95
    )


def test_fusion_network_decides_only_on_disagreement():
    svm, hmm = np.array([[1.0, 0], [1, 0]]), np.array([[1.0, 0], [0, 1]])
    predictions = GlyphPredictions(
        ("அ", "ஆ"), svm, hmm, FusionInputs.from_scores(svm, hmm), np.array([[0.1, 0.9], [0.1, 0.9]])
    )
    assert predictions.get_labels() == ["அ", "ஆ"]


def test_model_bundle_round_trip():
    model = GlyphModel.shipped()
    assert (
        GlyphModel.from_bundle(model.to_bundle()).to_bundle().compute_digest()
        == model.to_bundle().compute_digest()
    )


def test_outliers_sort_last_and_wrong_label_is_corrected():
    vectors, classes = generate_blobs(80, (8,))
    group = np.r_[1, np.flatnonzero(classes == 0)]
    assert 0 in sort_by_typicality(vectors[group], np.ones(len(group)))[-5:]
    labels = np.array([*"அஆஇஈ"])[classes]
    noisy_labels = labels.copy()
    noisy_labels[7] = "அ"
    # The model has learnt the mistake by heart, and makes one of its own.
    predicted = np.where(np.arange(80) == 9, "இ", noisy_labels)
    assert suggest_label_corrections(vectors, noisy_labels, predicted).tolist() == labels.tolist()
