import itertools
import math

import numpy as np
import pytest

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InvalidInputError
from paarvai.core.ocr_result import Letter, Line, OcrResult, Word
from paarvai.tamil import script
from paarvai.tamil.auto import sequence
from paarvai.tamil.auto.alphabet import SPACE, SYMBOL_INDICES, SYMBOLS, encode_text
from paarvai.tamil.auto.beam_search import decode_ctc
from paarvai.tamil.auto.ctc import compute_ctc_posteriors
from paarvai.tamil.auto.language_model import SYMBOL_CLASSES, LanguageModel, extend_context
from paarvai.tamil.auto.line_joining import join_paragraphs
from paarvai.tamil.auto.reader import LineReader, ReaderParameters
from paarvai.tamil.scoring import Errors, diff_letters
from tests.printed import generate_scan


def build_frames(*columns):
    """Return log probabilities. Each of `columns` is a symbol, or a dict of symbol probabilities."""
    probabilities = np.full((len(columns), len(SYMBOLS)), 1e-9)
    for row, column in zip(probabilities, columns, strict=True):
        for symbol, probability in (column if isinstance(column, dict) else {column: 1}).items():
            row[SYMBOL_INDICES[symbol]] = probability
    return np.log(probabilities)


def decode_frames(log_probabilities, weight=0.0):
    return decode_ctc(log_probabilities, LineReader(ReaderParameters(weight)).prior)


def join_text(letters):
    return "".join(letter.text for letter in letters)


def test_error_rates_match_hand_computed_values():
    assert Errors.of("கொடி  மலர்\n", "கெ\u0bbeடி\u200c மலர்") == Errors(0, 9, 0, 2)
    pooled = Errors.of("கொடி மலர்", "கோடி மலர்") + Errors.of("a", "")
    assert (pooled.cer, pooled.wer) == (2 / 10, 2 / 3)
    assert Errors.of("", "").cer == 0
    assert diff_letters("கொடி மலர்", "கோடி மலர") == [("கொ", "கோ"), ("டி மல", "டி மல"), ("ர்", "ர")]


def test_decode_ctc_collapses_frames_into_logical_order():
    letters = decode_frames(build_frames(" ", "ெ", "க", "க", "ா", "", "ட", "", "ட", "ி", " ", " ", "1"))
    assert [(letter.text, letter.first_frame, letter.last_frame) for letter in letters] == [
        ("கொ", 1, 4),
        ("ட", 6, 6),
        ("டி", 8, 9),
        (" ", 10, 10),
        ("1", 12, 12),
    ]


def test_decode_ctc_reports_alternatives_with_posteriors():
    tail = [symbol for _ in range(5) for symbol in "மல"]
    first, *rest = decode_frames(build_frames({"க": 0.6, "ச": 0.4}, "ு", *tail))
    assert (first.text, first.alternatives) == ("கு", (("சு", 0.4),))
    assert first.confidence < 0.6 and all(letter.confidence > 0.99 for letter in rest)


def test_language_model_breaks_near_tie_unless_weight_is_zero():
    near_tie = build_frames("அ", "வ", {"ண": 0.6, "ன": 0.4}, "்", " ")
    assert join_text(decode_frames(near_tie, 0.4)).strip() == "அவன்"
    assert join_text(decode_frames(near_tie, 0.0)).strip() == "அவண்"


@pytest.mark.parametrize("seed", range(20))
def test_random_frames_decode_to_well_formed_text(seed):
    scores = 5 * np.random.default_rng(seed).standard_normal((40, len(SYMBOLS)))
    scores[:, 60:] -= 6  # mostly Tamil letters and signs
    assert script.is_well_formed(
        join_text(decode_frames(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True), 0.4))
    )


def test_language_model_is_normalized_and_prefers_training_text():
    model = LanguageModel.from_arrays(
        LanguageModel.from_texts(map(encode_text, ["அம்மா", "அப்பா", "அம்மி"] * 3)).to_arrays("x"), "x"
    )
    context = SPACE
    for symbol in encode_text("அம்மாவின்"):
        assert sum(
            model.compute_probability(context, symbol_class)
            for symbol_class in set(SYMBOL_CLASSES[1:].tolist())
        ) == pytest.approx(1, abs=0.01)
        context = extend_context(context, symbol)
    assert (
        model.compute_log_probability(encode_text("அம்மா"))
        > model.compute_log_probability(encode_text("அம்பா")) + 1
    )


def test_ctc_posteriors_match_path_enumeration():
    probabilities, symbols = np.random.default_rng(0).dirichlet(np.ones(3), 6), [1, 1, 2]
    expected = np.zeros_like(probabilities)
    for path in itertools.product(range(3), repeat=6):
        if [symbol for symbol, _ in itertools.groupby(path) if symbol] == symbols:
            expected[range(6), path] += probabilities[range(6), path].prod()
    posteriors, log_likelihood = compute_ctc_posteriors(probabilities, symbols)
    assert log_likelihood == pytest.approx(math.log(expected[0].sum()))
    assert posteriors == pytest.approx(expected / expected[0].sum())
    assert compute_ctc_posteriors(probabilities[:3], symbols)[1] == -math.inf


def test_gradients_match_finite_differences(monkeypatch):
    monkeypatch.setattr(sequence, "matmul", np.matmul)  # differences need double precision
    rng = np.random.default_rng(0)
    lines = [rng.normal(size=(frames, 4)) for frames in (15, 3, 6)]
    weights = {"output": rng.normal(size=(4, 3)), "output_bias": np.zeros(3)}
    for index in range(len(sequence.DILATIONS)):
        weights |= {f"layer{index}": rng.normal(0, 0.2, (12, 4)), f"layer{index}_bias": rng.normal(0, 0.2, 4)}

    def compute_loss(overrides):  # line by line, which also checks that concatenated lines are independent
        outputs = (sequence.compute_log_probabilities([line], weights | overrides)[0] for line in lines)
        return -sum(compute_ctc_posteriors(np.exp(frames), [1, 2])[1] for frames in outputs)

    activations = []
    probabilities = map(np.exp, sequence.compute_log_probabilities(lines, weights, activations))
    logit_gradients = [frames - compute_ctc_posteriors(frames, [1, 2])[0] for frames in probabilities]
    for name, gradient in sequence.compute_gradients(logit_gradients, weights, activations).items():
        step = 1e-6 * rng.normal(size=gradient.shape)
        assert compute_loss({name: weights[name] + step}) - compute_loss({}) == pytest.approx(
            (gradient * step).sum(), rel=1e-3
        )


@pytest.mark.parametrize("text", ["ஸ்ரீ ஜானகி ஹரிஷ் க்ஷேமம்", "பக்கம் 1948, விலை (Rupees) 75", "ஔவையார் கௌரவம் அஃது"])
def test_read_line_with_grantha_digits_and_english(text):
    assert (
        Errors.of(
            text, LineReader.get_pretrained().read_line(generate_scan((text,), 250)).text
        ).character_edits
        <= 2
    )


def test_read_line_with_slant_and_tracking():
    text = "மலர்கள் மணம் வீசும் சோலை"
    result = LineReader.get_pretrained().read_line(generate_scan((text,), 250, slant=0.25, tracking=0.3))
    assert Errors.of(text, result.text).character_edits <= 2


def test_ocr_result_round_trips_through_dict():
    result = LineReader.get_pretrained().read_page(generate_scan())
    assert OcrResult.from_dict(result.to_dict()) == result


def test_from_bundle_rejects_unknown_base_network():
    with pytest.raises(InvalidInputError, match="Learn from the corrections again"):
        LineReader.from_bundle(Bundle({"base": "other", "parameters": {}}, {"output": np.zeros(1)}))


@pytest.mark.parametrize(
    "arrays", [{"output": np.zeros((2, 2))}, {"output_bias": np.full(len(SYMBOLS), np.nan)}]
)
def test_from_bundle_rejects_corrupt_arrays(arrays):
    with pytest.raises(InvalidInputError, match="damaged"):
        LineReader.from_bundle(Bundle(LineReader.get_pretrained().to_bundle().settings, arrays))


def test_numeral_homoglyph_is_decoded_as_letter_within_word():
    assert join_text(decode_frames(build_frames({"௨": 0.7, "உ": 0.3}, "ல", "க", "ு"))) == "உலகு"
    assert join_text(decode_frames(build_frames({"௨": 0.7, "உ": 0.3}, "௩"))) == "௨௩"


def test_join_paragraphs_rejoins_only_broken_words():
    rows = [
        (40, 600, "அந்தக் கிராமத்தில் வசித்து வந்த மனிதர்"),
        (0, 600, "கள் எல்லோரும் நல்லவர்கள் என்று சொல்லுகி"),
        (0, 600, "றார்கள். அவர்கள் கோயிலுக்குப் போவார்கள்"),
        (0, 200, "பிறகு திரும்புவார்கள்."),
        (0, 600, "A new para-"),
        (0, 600, "graph starts."),
        (40, 600, "And another."),
    ]
    lines = [
        Line(
            ((left, 50 * row), (right, 50 * row), (right, 50 * row + 40), (left, 50 * row + 40)),
            tuple(Word((Letter(word, (0, 0, 1, 1)),)) for word in text.split()),
        )
        for row, (left, right, text) in enumerate(rows)
    ]
    assert join_paragraphs(lines).split("\n\n") == [
        "அந்தக் கிராமத்தில் வசித்து வந்த மனிதர்கள் எல்லோரும் நல்லவர்கள் என்று சொல்லுகிறார்கள். "
        "அவர்கள் கோயிலுக்குப் போவார்கள் பிறகு திரும்புவார்கள்.",
        "A new paragraph starts.",
        "And another.",
    ]
    assert join_paragraphs([]) == ""
