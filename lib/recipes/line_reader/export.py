"""Write the pretrained files: a checkpoint's network, a corpus's language model, and the replay buffer.

python -m recipes.line_reader.export CORPUS FONTS CHECKPOINT
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

from paarvai.core.bundle import Bundle
from paarvai.core.ocr_result import UNREADABLE
from paarvai.tamil.auto import alphabet, matmul
from paarvai.tamil.auto.language_model import LanguageModel
from paarvai.tamil.auto.recognizer import MODEL_DIRECTORY
from recipes.font_set import FontSet
from recipes.line_reader.line_generator import LineGenerator
from recipes.line_reader.line_renderer import LineRenderer
from recipes.line_reader.network import LineNetwork, export_network
from recipes.line_reader.text_generator import load_corpus_words
from recipes.training_loop import load_weights

REPLAY_LINE_COUNT = 150


def build_matmul_graph() -> onnx.ModelProto:
    left, right, result = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
        for name in ("left", "right", "product")
    )
    node = helper.make_node("MatMul", ["left", "right"], ["product"])
    graph = helper.make_graph([node], "product", [left, right], [result])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def main(corpus: Path, fonts: Path, checkpoint: Path) -> None:
    network = LineNetwork()
    load_weights(network, checkpoint)
    export_network(network, MODEL_DIRECTORY)
    onnx.save(build_matmul_graph(), matmul.GRAPH_PATH)
    words = load_corpus_words(corpus)
    language_model = LanguageModel.from_texts(alphabet.encode_text(word) for word in words)
    Bundle({}, language_model.to_arrays("prose")).write(MODEL_DIRECTORY / "language_model.npz")
    generator = LineGenerator(LineRenderer(FontSet.load(fonts)), words, seed=0)
    lines = (generator.generate_line() for _ in range(REPLAY_LINE_COUNT))
    buffer = np.hstack(
        [alphabet.normalize_contrast(image) for image, text in lines if UNREADABLE not in text]
    )
    # 16 gray levels are recognized equally well, and compress to half the size.
    quantized = (buffer * 12).round().clip(0, 15).astype(np.uint8) * 17
    Bundle({}, {"strip": quantized}).write(MODEL_DIRECTORY / "replay_buffer.npz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "fonts", "checkpoint"):
        parser.add_argument(name, type=Path)
    main(**vars(parser.parse_args()))
