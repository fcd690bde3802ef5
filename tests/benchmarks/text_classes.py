"""Class accuracy on matched regions, for two classes learned from 20 images. The detector is pretrained."""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np

from paarvai import textfind
from paarvai.core.progress import ignore_progress
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import png
from paarvai.imaging.resize import get_size
from paarvai.synth.scenes import scene
from paarvai.tamil.script import has_tamil
from paarvai.tasks.text.class_training import fit_classifier
from paarvai.tasks.text.ground_truth import build_ground_truth
from paarvai.tasks.text.importing import store_imported_shapes
from paarvai.tasks.text.metrics import score_detection, summarize_scores
from paarvai.textfind.box_matching import match_boxes
from paarvai.workspace.store import Workspace
from paarvai.workspace.users import HOST, set_current_user
from tests.benchmarks.tables import print_table
from tests.benchmarks.text_scoring import read_domain, run_benchmark, time_call

TRAINING_COUNT, TEST_COUNT = 20, 20
FIRST_SEED = 1000  # the classifier's settings were chosen on lower seeds


def label_scenes(get_category, first_seed=FIRST_SEED):
    """Return (image, shapes) for generated scenes, with each line's class derived from its text."""
    scenes = map(scene, range(first_seed, first_seed + TRAINING_COUNT + TEST_COUNT))
    return [
        (image, [dataclasses.replace(shape, category=get_category(shape.text)) for shape in shapes])
        for image, shapes in scenes
    ]


def label_plates(directory):
    """The publisher labels only plates, so the other class is the pretrained detector's other regions."""
    labeled_images = []
    for example in read_domain(directory, "plates", "train", TRAINING_COUNT) + read_domain(
        directory, "plates", "test"
    ):
        polygons = [
            region.polygon for region in textfind.find(example.image).regions(get_size(example.image))
        ]
        others = match_boxes(polygons, [], example.polygons).false
        shapes = [Shape("polygon", "text", polygons[index], category="other") for index in others]
        for plate in example.polygons:
            shapes.append(Shape("polygon", "text", tuple(map(tuple, plate.tolist())), category="plate"))
        labeled_images.append((example.image, shapes))
    return labeled_images


def measure_classes(title, labeled_images):
    with tempfile.TemporaryDirectory() as directory:
        collection, items = Workspace(Path(directory)).collection(title, create=True), []
        for index, (image, shapes) in enumerate(labeled_images[:TRAINING_COUNT]):
            items += collection.get_item_store("photos").add_source(f"{index}.png", png(image))
            store_imported_shapes(collection, items[-1], shapes)
        classifier, seconds = time_call(fit_classifier, collection, items, ignore_progress)
    scores = [
        score_detection(
            classifier.classify_detection(textfind.find(image), image),
            build_ground_truth(shapes, get_size(image), done=True),
        )
        for image, shapes in labeled_images[TRAINING_COUNT:]
    ]
    pairs = np.array([pair for score in scores for pair in score.class_pairs if all(pair)])
    by_class = (
        f"{name} {np.sum((pairs == name).all(axis=1))} / {np.sum(pairs[:, 0] == name)}"
        for name in classifier.categories
    )
    return [title, f"{summarize_scores(scores)['class_accuracy']:.1%}", ", ".join(by_class), f"{seconds:.1f}"]


def get_script(text):
    return "Tamil" if has_tamil(text) else "English"


def get_content(text):
    return "numeric" if any(map(str.isdigit, text)) else "words"


def main(directory):
    set_current_user(HOST)
    rows = [
        measure_classes("Generated scenes, by script", label_scenes(get_script)),
        measure_classes("Generated scenes, by whether a line has digits", label_scenes(get_content)),
        measure_classes("Photos of cars", label_plates(directory)),
    ]
    print_table(["Data", "Class accuracy", "Right / matched", "CPU s to fit"], rows)


if __name__ == "__main__":
    run_benchmark(main)
