"""The time to save one stroke on an image that already has many operations.

A save is what the label route does: record the action, sync it to the disk, and serialize the changes.
"""

import statistics
import tempfile
import time

import msgspec
import numpy as np

from paarvai.core.shapes import Shape, generate_id
from paarvai.workspace.label_log import get_label_log
from paarvai.workspace.operations import Operation, put_shape
from paarvai.workspace.store import Workspace
from tests.benchmarks.tables import print_table

OPERATION_COUNTS = (200, 2_000, 10_000)
SAVE_COUNT = 200
STROKE_POINT_COUNT = 30


def create_stroke(rng):
    points = rng.uniform(0, 1000, (STROKE_POINT_COUNT, 2)).tolist()
    return put_shape(Shape("stroke", "text", tuple(map(tuple, points)), radius=8))


def time_save(store, item_id, operation):
    """Return the CPU milliseconds of one save, and the size of its reply in bytes."""
    start = time.process_time()
    base_revision = store.get_revision(item_id)
    store.apply_actions(item_id, {generate_id(): [operation]})
    reply = msgspec.json.encode(store.read_changes(item_id, base_revision))
    return 1000 * (time.process_time() - start), len(reply)


def measure_log(store, operation_count, rng):
    item_id = str(operation_count)
    store.apply_actions(item_id, {generate_id(): [create_stroke(rng)] for _ in range(operation_count)})
    saves = [time_save(store, item_id, create_stroke(rng)) for _ in range(SAVE_COUNT)]
    cpu_ms, reply_bytes = map(statistics.median, zip(*saves, strict=True))
    undo_ms = statistics.median(time_save(store, item_id, Operation("undo"))[0] for _ in range(SAVE_COUNT))
    get_label_log.cache_clear()
    first_ms, _ = time_save(store, item_id, create_stroke(rng))
    times = [f"{milliseconds:.1f} ms" for milliseconds in (cpu_ms, undo_ms)]
    return [f"{operation_count:,}", *times, f"{reply_bytes:,.0f} bytes", f"{first_ms:.0f} ms"]


def main():
    heading = ["Operations", "Save, CPU", "Undo, CPU", "Reply", "First save in a process, CPU"]
    with tempfile.TemporaryDirectory() as directory:
        store, rng = (
            Workspace(directory).collection().get_annotation_store("regions"),
            np.random.default_rng(0),
        )
        print_table(heading, [measure_log(store, count, rng) for count in OPERATION_COUNTS])


if __name__ == "__main__":
    main()
