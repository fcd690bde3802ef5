"""Fine-tuning on one book's corrected lines: the sequence layers, and a language model of its text.

The backbone stays frozen. Against catastrophic forgetting, each step also distills the pretrained network's
output on a crop of a replay buffer of synthetic lines.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from paarvai.core.bundle import Bundle
from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import Progress, ignore_progress
from paarvai.synth.degradation import Degradation, apply_degradation, apply_elastic_warp
from paarvai.tamil.auto import alphabet, recognizer, sequence
from paarvai.tamil.auto.ctc import compute_ctc_posteriors
from paarvai.tamil.auto.language_model import LanguageModel
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.layout.page import analyze_line_layout

OVERSAMPLING = 2  # of an example's image, relative to the network's input, for augmentation
LEARNING_RATE, WARMUP_STEP_COUNT = 6e-4, 10
ADAM_BETAS, ADAM_EPSILON = (0.9, 0.99), 1e-6
LINES_PER_STEP = 2
AUGMENTATION_COUNT = 12  # per example
REPLAY_WIDTH, REPLAY_CROP_COUNT = 560, 80
STEPS_PER_LINE, MIN_STEP_COUNT, MAX_STEP_COUNT = 12, 50, 600
MAX_LOSS_PER_SYMBOL, LOSS_MARGIN = 4.0, 20  # nats; a text with a higher CTC loss is that of another line
DEGRADATION_SEVERITY = 0.6
MAX_WARP_AMPLITUDE, CENTER_SIGMA, LOG_SCALE_SIGMA = 0.03, 0.05, 0.06  # the first two in x-heights


@dataclass(frozen=True)
class LineExample:
    """A `line_image` at `OVERSAMPLING` times the network's resolution, and its ground truth."""

    line_image: np.ndarray
    text: str
    _feature_cache: dict[int, np.ndarray] = field(default_factory=dict, init=False)

    def get_features(self, augmentation_index: int) -> np.ndarray:
        """Return the backbone's features of one augmentation. They are cached across training runs."""
        if augmentation_index not in self._feature_cache:
            rng = np.random.default_rng([augmentation_index, *self.text.encode()])
            augmented = _augment_line_image(self.line_image, rng)
            self._feature_cache[augmentation_index] = recognizer.extract_features(augmented)
        return self._feature_cache[augmentation_index]


def example_of(picture: np.ndarray, text: str) -> LineExample | None:
    """Build an example from the image of a line. Return None if it has no line, or clearly another `text`."""
    page, lines = analyze_line_layout(picture)
    if not lines or not (symbols := alphabet.encode_text(text)):
        return None
    line_image = lines[0].extract_image(page.darkness, alphabet.X_HEIGHT)
    frames = recognizer.compute_log_probabilities(line_image)
    if -compute_ctc_posteriors(np.exp(frames), symbols)[1] > MAX_LOSS_PER_SYMBOL * len(symbols) + LOSS_MARGIN:
        return None
    return LineExample(lines[0].extract_image(page.darkness, OVERSAMPLING * alphabet.X_HEIGHT), text)


def recognize_example(reader: LineReader, example: LineExample) -> str:
    """Return the text that `reader` recognizes in the image of `example`."""
    scale = 1 / OVERSAMPLING
    line_image = cv2.resize(example.line_image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return "".join(letter.text for letter in reader.decode_line_images([line_image])[0]).strip()


def learnt(
    reader: LineReader, examples: Sequence[LineExample], progress: Progress = ignore_progress, seed: int = 0
) -> LineReader:
    """Fine-tune the pretrained network on `examples` with Adam and the CTC loss.

    Args:
        reader: Supplies the parameters of the result. Its own fine-tuning is not continued.
        examples: From `example_of`.
        progress: Is called at each step.
        seed: Determines the order of the examples and their augmentations.
    """
    if not examples:
        raise InsufficientLabelsError("There are no confirmed lines to learn from.")
    rng = np.random.default_rng(seed)
    texts = [alphabet.encode_text(example.text) for example in examples]
    weights = {name: array.copy() for name, array in recognizer.load_pretrained_weights().items()}
    moments = {name: np.zeros((2, *array.shape), np.float32) for name, array in weights.items()}
    step_count = int(np.clip(STEPS_PER_LINE * len(examples), MIN_STEP_COUNT, MAX_STEP_COUNT))
    for step in range(step_count):
        progress(step / step_count, "Learning from the corrected lines")
        indices = rng.choice(len(examples), min(LINES_PER_STEP, len(examples)), replace=False)
        replay_features, replay_targets = _get_replay_sample(step % REPLAY_CROP_COUNT)
        features = [examples[index].get_features(int(rng.integers(AUGMENTATION_COUNT))) for index in indices]
        activations: sequence.Activations = []
        log_probabilities = sequence.compute_log_probabilities(
            [*features, replay_features], weights, activations
        )
        outputs = [np.exp(frames) for frames in log_probabilities]
        targets = [
            compute_ctc_posteriors(frames, texts[index])[0]
            for frames, index in zip(outputs, indices, strict=False)
        ]
        logit_gradients = [
            output - target for output, target in zip(outputs, [*targets, replay_targets], strict=True)
        ]
        learning_rate = LEARNING_RATE * min((step + 1) / WARMUP_STEP_COUNT, 1, 2 * (1 - step / step_count))
        for name, gradient in sequence.compute_gradients(logit_gradients, weights, activations).items():
            weights[name] -= learning_rate * _compute_adam_step(moments[name], gradient, step + 1)
    arrays = {name: array.astype(np.float16) for name, array in weights.items()}
    return dataclasses.replace(
        reader, fine_tuned_arrays=arrays | LanguageModel.from_texts(texts).to_arrays("book")
    )


@cache
def _get_replay_sample(crop_index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the features of a crop of the replay buffer, and the pretrained network's probabilities."""
    buffer = _load_replay_buffer()
    start = crop_index * (buffer.shape[1] - REPLAY_WIDTH) // REPLAY_CROP_COUNT
    features = recognizer.extract_features(buffer[:, start : start + REPLAY_WIDTH])
    return features, np.exp(
        sequence.compute_log_probabilities([features], recognizer.load_pretrained_weights())[0]
    )


@cache
def _load_replay_buffer() -> np.ndarray:
    return Bundle.read(recognizer.MODEL_DIRECTORY / "replay_buffer.npz").arrays["strip"]


def _augment_line_image(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Degrade, warp, shift and rescale an example's `image`, and resize it to the network's input."""
    x_height = OVERSAMPLING * alphabet.X_HEIGHT
    if rng.random() < 0.5:
        bitmap = (alphabet.normalize_contrast(image).clip(0, 1) * 255).astype(np.uint8)
        image = apply_degradation(bitmap, x_height, Degradation.sample(rng, DEGRADATION_SEVERITY), rng)
    image = apply_elastic_warp(image, rng.uniform(0, MAX_WARP_AMPLITUDE) * x_height, x_height, rng)
    crop_scale, stretch = np.exp(rng.normal(0, LOG_SCALE_SIGMA, 2))
    center = image.shape[1] / 2, len(image) / 2 + rng.normal(0, CENTER_SIGMA * x_height)
    image = cv2.getRectSubPix(image, (image.shape[1], round(len(image) * crop_scale)), center)
    width = round(image.shape[1] / OVERSAMPLING * stretch / crop_scale)
    return cv2.resize(image, (width, alphabet.LINE_IMAGE_HEIGHT), interpolation=cv2.INTER_AREA)


def _compute_adam_step(moments: np.ndarray, gradient: np.ndarray, step_number: int) -> np.ndarray:
    """Update the two `moments` in place, and return Adam's bias-corrected step. `step_number` is from 1."""
    (mean, mean_square), (beta1, beta2) = moments, ADAM_BETAS
    mean += (1 - beta1) * (gradient - mean)
    mean_square += (1 - beta2) * (gradient * gradient - mean_square)
    return mean / (1 - beta1**step_number) / (np.sqrt(mean_square / (1 - beta2**step_number)) + ADAM_EPSILON)
