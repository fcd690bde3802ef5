"""Recognition of a line of Latin script, by the pretrained PP-OCR recognizer."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from paarvai.core.onnx_session import open_session
from paarvai.imaging.resize import resize_image

RECOGNIZER_PATH = "rapidocr/models/PP-OCRv6_rec_small.onnx"  # in the rapidocr wheel
LINE_HEIGHT, LINE_WIDTH_RANGE = 48, (48, 2400)  # pixels


def recognize_latin(line: np.ndarray) -> tuple[str, float]:
    """Return the greedy CTC decoding of an RGB line image, and the mean probability of its characters."""
    session, alphabet = _load_recognizer()
    width = int(np.clip(LINE_HEIGHT * line.shape[1] / line.shape[0], *LINE_WIDTH_RANGE))
    bgr = cv2.cvtColor(resize_image(line, (width, LINE_HEIGHT)), cv2.COLOR_RGB2BGR)
    batch = bgr.transpose(2, 0, 1)[None].astype(np.float32) / 127.5 - 1
    probabilities = session.run(None, {session.get_inputs()[0].name: batch})[0][0]
    classes = probabilities.argmax(axis=1)
    frames = np.flatnonzero((classes > 0) & (np.diff(classes, prepend=0) != 0))
    text = "".join(alphabet[index] for index in classes[frames])
    return text, float(probabilities[frames, classes[frames]].mean()) if len(frames) else 0.0


@cache
def _load_recognizer() -> tuple[Any, list[str]]:
    """Load the model file directly, because importing rapidocr may download models."""
    session = open_session(Path(str(distribution("rapidocr").locate_file(RECOGNIZER_PATH))))
    characters = session.get_modelmeta().custom_metadata_map["character"].splitlines()
    return session, ["", *characters, " "]  # class 0 is the CTC blank
