"""Labelling, importing and training with an injected fault: `crash_rounds.py kill|full ROUNDS DIRECTORY`.

Each round runs in a forked process, which avoids repeating the imports. The fault, SIGKILL or a full disk,
follows a randomly chosen file operation.
"""

import os
import random
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

import numpy as np

from paarvai import textfind
from paarvai.core.bundle import Bundle
from paarvai.core.errors import PaarvaiError
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import png
from paarvai.tasks.text.importing import import_photos
from paarvai.tasks.text.training import train_text_models
from paarvai.textfind import paper_training
from paarvai.workspace import quarantine
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace

PHOTO_COUNT = 4
ITEM_IDS = ("a", "b", "c")
FULL_DISK_FILE_BYTES = 40
OPERATION_LINE, FAULT_LINE = ".", "!"
paper_training.EPOCH_COUNT = 2  # only what training writes matters here


def write_labels(collection, photo_directory, acknowledge):
    store = collection.get_annotation_store("regions")
    for _ in range(3):
        store.apply("a", [put_shape(shape := Shape.from_box(0, 0, 1, 1, "text", "single"))])
        acknowledge(shape.id)
        shape = Shape.from_box(0, 0, 1, 1, "text", "bulk")
        store.apply_bulk({item_id: [put_shape(shape)] for item_id in ITEM_IDS})
        acknowledge(shape.id)


def check_labels(collection, photo_directory, acknowledged):
    shape_lists = [collection.get_annotation_store("regions").read(item_id).shapes for item_id in ITEM_IDS]
    assert acknowledged <= {shape.id for shape in shape_lists[0]}, "An acknowledged label is lost."
    bulk_ids = {frozenset(shape.id for shape in shapes if shape.text == "bulk") for shapes in shape_lists}
    assert len(bulk_ids) == 1, "A bulk action is incomplete."


def import_each_photo(collection, photo_directory, acknowledge):
    for path in sorted(photo_directory.glob("*.png")):
        if not import_photos(collection, [path]).errors:
            acknowledge(path.name)


def check_import(collection, photo_directory, acknowledged):
    def count_shapes():
        photos, store = collection.get_item_store("photos"), collection.get_annotation_store("regions")
        for item in photos.list_items():
            assert photos.get_source_path(item).read_bytes() == (photo_directory / item.name).read_bytes()
        return {item.name: len(store.read(item.id).shapes) for item in photos.list_items()}

    shape_counts = count_shapes()
    assert set(shape_counts.values()) <= {0, 2}, "An image has only some of its labels."
    assert all(shape_counts.get(name) == 2 for name in acknowledged), "An acknowledged import is lost."
    import_photos(collection, [photo_directory])
    assert list(count_shapes().values()) == [2] * PHOTO_COUNT, "Importing again did not finish the import."


def train_model(collection, photo_directory, acknowledge):
    collection.activate_version("text", "paper", None)  # retraining the active model would save no version
    train_text_models(collection, ["paper"], activate=True)
    acknowledge(collection.get_active_version("text", "paper").id)


def check_models(collection, photo_directory, acknowledged):
    models = collection.workspace.models
    versions = {version.id: version for version in models.list_versions()}
    assert acknowledged <= versions.keys(), "An acknowledged model is lost."
    assert set(collection.read_document("active").values()) <= {None, *versions}, (
        "The active model is missing."
    )
    for version in versions.values():
        assert textfind.from_bundle(Bundle.read(models.get_bundle_path(version))).method == "paper"


def run_round(work, collection, photo_directory, fault, fault_position, rng):
    """Run `work` with `fault` after its file operation number `fault_position`.

    Returns:
        What it acknowledged, the number of its other file operations, and whether it was killed.
    """
    read_descriptor, write_descriptor = os.pipe()
    if not (process_id := os.fork()):
        operation_count = 0

        def report(line):
            os.write(write_descriptor, f"{line}\n".encode())

        def count_operation(event, arguments):
            nonlocal operation_count
            if event in ("os.rename", "os.remove") or (event == "open" and arguments[2] & os.O_CREAT):
                operation_count += 1
                report(FAULT_LINE if operation_count == fault_position else OPERATION_LINE)
                if operation_count == fault_position and fault == "full":
                    resource.setrlimit(resource.RLIMIT_FSIZE, (FULL_DISK_FILE_BYTES, FULL_DISK_FILE_BYTES))

        sys.addaudithook(count_operation)
        try:
            work(collection, photo_directory, report)
        except PaarvaiError:
            pass
        except BaseException:
            report(f"ERROR {traceback.format_exc()!r}")
        os._exit(0)
    os.close(write_descriptor)
    lines = []
    with os.fdopen(read_descriptor) as pipe:
        for line in pipe:
            lines.append(line.strip())
            if lines[-1] == FAULT_LINE and fault == "kill":
                time.sleep(rng.choice([0, rng.uniform(0, 0.002)]))
                os.kill(process_id, signal.SIGKILL)
    is_killed = os.WIFSIGNALED(os.waitpid(process_id, 0)[1])
    assert not (errors := [line for line in lines if line.startswith("ERROR")]), errors
    return set(lines) - {OPERATION_LINE, FAULT_LINE}, lines.count(OPERATION_LINE), is_killed


def write_photos(directory):
    directory.mkdir()
    for seed in range(PHOTO_COUNT):
        image = np.full((48, 64, 3), 200, np.uint8)
        image[8:24, 8:56] = np.random.default_rng(seed).integers(0, 2, (16, 48, 1)) * 200
        (directory / f"{seed}.png").write_bytes(png(image))
        (directory / f"{seed}.txt").write_text("8,8,56,8,56,24,8,24,word\n0,40,8,40,8,48,0,48,###\n")
    return directory


def main(fault, round_count, directory):
    """Print, for each kind of work, the number of rounds that the fault cut short."""
    rng, photo_directory = random.Random(0), write_photos(directory / "photos")
    workspace = Workspace(directory / "store")
    labelled, trained = workspace.collection("labelled", True), workspace.collection("trained", True)
    import_photos(trained, [photo_directory])
    train_text_models(trained, ["paper"])  # imports every module before the first fork
    for work, check, round_fraction, get_collection in (
        (write_labels, check_labels, 0.45, lambda index: labelled),
        (import_each_photo, check_import, 0.35, lambda index: workspace.collection(f"import {index}", True)),
        (train_model, check_models, 0.2, lambda index: trained),
    ):
        _, full_operation_count, _ = run_round(work, get_collection(-1), photo_directory, fault, 0, rng)
        interrupted_count = 0
        for index in range(10 * round_count):
            collection, fault_position = get_collection(index), rng.randint(1, full_operation_count)
            acknowledged, operation_count, is_killed = run_round(
                work, collection, photo_directory, fault, fault_position, rng
            )
            check(
                Workspace(workspace.root).get_collection_by_id(collection.id), photo_directory, acknowledged
            )
            interrupted_count += is_killed or (fault == "full" and operation_count < full_operation_count - 1)
            if interrupted_count == round(round_fraction * round_count):
                break
        print(interrupted_count)
    # SIGKILL can cut an append where it crosses a page of memory. That action was never acknowledged.
    corrupt_paths = [
        path
        for path in quarantine.list_unacknowledged(workspace.root)
        if path.suffix != ".jsonl" or fault != "kill"
    ]
    assert not corrupt_paths, corrupt_paths


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
