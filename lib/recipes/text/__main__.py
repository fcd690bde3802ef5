"""Train the pretrained text detection models on a directory of photos with ICDAR 2015 labels."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.textfind import Example, PaperParameters
from paarvai.textfind.methods import MODELS_DIRECTORY
from recipes.text.auto import pretrain_detector
from recipes.text.datasets import generate_scene_examples, read_examples, warp_randomly
from recipes.text.measures import train_measures
from recipes.text.scribble_refinement import train_refinement_network

MODEL_NAMES = ("paper", "measures", "auto", "live")


def train_scribble_refinement(photos: Sequence[Example]) -> Bundle:
    """Train one network for each pretrained model. Those were trained on `photos`, so these are warped."""
    arrays: dict[str, np.ndarray] = {}
    rng = np.random.default_rng(1)
    for method in textfind.METHODS:
        views = (warp_randomly(photo, rng) for photo in photos[:: 2 if method == "paper" else 1])
        arrays |= train_refinement_network(textfind.load_pretrained(method), views).to_arrays(method)
    return Bundle({}, arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--fonts", type=Path, help="The output of recipes.text.fonts. `auto` needs it.")
    parser.add_argument("--only", nargs="+", choices=MODEL_NAMES, default=MODEL_NAMES)
    arguments = parser.parse_args()
    if "auto" in arguments.only and not arguments.fonts:
        parser.error("--fonts is required to train auto")
    photos = list(read_examples(arguments.directory).values())
    recipes = {
        "paper": lambda: textfind.train("paper", photos, PaperParameters()).to_bundle(),
        "measures": lambda: train_measures([*photos, *generate_scene_examples(6)]).to_bundle(),
        "auto": lambda: pretrain_detector(photos, arguments.fonts).to_bundle(),
        "live": lambda: train_scribble_refinement(photos),
    }
    for name in arguments.only:
        print(f"Training {name} on {len(photos)} photos", flush=True)
        recipes[name]().write(MODELS_DIRECTORY / f"{name}.npz")


if __name__ == "__main__":
    main()
