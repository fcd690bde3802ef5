"""Latency of a class server with 30 guests: `python -m tests.benchmarks.class_server DATA`."""

import json
import random
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import psutil

from paarvai.core.shapes import Shape, generate_id
from paarvai.workspace import users
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace
from tests.browser.driver import Server

GUEST_COUNT, STROKE_COUNT, MEAN_INTERVAL_SECONDS = 30, 12, 2.0
LOG_LENGTHS, SAVE_COUNT = (200, 2_000, 10_000), 50


class Guest:
    """A simulated browser that joins by HTTP and labels one item."""

    def __init__(self, name, server, collection, item):
        self.item, self.rng = item, random.Random(name)
        self.opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        workspace = collection.workspace
        self.opener.open(f"{server.url}/?token={workspace.users.token}", f"name={name}".encode()).close()
        api_url, item_path = f"{server.url}/paarvai/{workspace.token}", f"{collection.id}/photos/{item.id}"
        self.labels_url = f"{api_url}/labels/{item_path}/regions"
        self.prediction_url = f"{api_url}/advice/{item_path}/auto"

    def time_request(self, url, body=None):
        start = time.perf_counter()
        with self.opener.open(url, body) as response:
            response.read()
        return time.perf_counter() - start

    def time_save(self, stroke_count=1):
        actions = {generate_id(): [put_shape(self._create_stroke())] for _ in range(stroke_count)}
        return self.time_request(self.labels_url, json.dumps(msgspec.to_builtins(actions)).encode())

    def label_item(self):
        """Return the seconds of each save and prediction. As on the canvas, predictions do not overlap."""
        time.sleep(self.rng.uniform(0, MEAN_INTERVAL_SECONDS))
        self.time_request(self.prediction_url)
        save_seconds, futures = [], []
        with ThreadPoolExecutor(1) as executor:
            for _ in range(STROKE_COUNT):
                time.sleep(self.rng.uniform(0.5, 1.5) * MEAN_INTERVAL_SECONDS)
                save_seconds.append(self.time_save())
                self.time_request(f"{self.labels_url}/state")
                if not futures or futures[-1].done():
                    futures.append(executor.submit(self.time_request, self.prediction_url))
        return save_seconds, [future.result() for future in futures]

    def _create_stroke(self):
        x, y = (self.rng.uniform(0, side - 80) for side in self.item.size)
        return Shape("stroke", self.rng.choice(["text", "non-text"]), ((x, y), (x + 80, y + 9)), 8)


def time_saves_by_log_length(guests):
    """Give each guest's item a log of one of `LOG_LENGTHS`, then time saves on them in turn."""
    for guest, log_length in zip(guests, LOG_LENGTHS, strict=True):
        guest.time_save(log_length - STROKE_COUNT)
    seconds = np.array([[guest.time_save() for guest in guests] for _ in range(SAVE_COUNT)])
    return {f"Stroke saved alone, after {n:,} operations": seconds[:, i] for i, n in enumerate(LOG_LENGTHS)}


def main(data_directory):
    users.set_current_user(users.HOST)
    with tempfile.TemporaryDirectory() as workspace_directory:
        collection = Workspace(workspace_directory).collection()
        collection.workspace.set_collection_open(collection, True)
        paths = sorted((data_directory / "text/train").glob("*.jpg"))[::5][:GUEST_COUNT]
        items = [collection.get_item_store("photos").add_source(p.name, p.read_bytes())[0] for p in paths]
        with (
            Server(workspace_directory, "--host=0.0.0.0") as server,
            ThreadPoolExecutor(GUEST_COUNT) as executor,
        ):
            guests = [Guest(f"guest {index}", server, collection, item) for index, item in enumerate(items)]
            saves, predictions = zip(*executor.map(Guest.label_item, guests), strict=True)
            memory_bytes = psutil.Process(server.process.pid).memory_info().rss
            store = collection.get_annotation_store("regions")
            saved_count = sum(len(store.read(item.id).shapes) for item in items)
            rows = {"Stroke saved": np.concatenate(saves), "Prediction updated": np.concatenate(predictions)}
            rows |= time_saves_by_log_length(guests[: len(LOG_LENGTHS)])
    print("| | Median | 95th percentile |\n|---|---|---|")
    for name, seconds in rows.items():
        median, high = 1000 * np.percentile(seconds, [50, 95])
        print(f"| {name} | {median:,.0f} ms | {high:,.0f} ms |")
    stroke_count = GUEST_COUNT * STROKE_COUNT
    print(
        f"\n{saved_count} of {stroke_count} strokes were saved. The server used {memory_bytes / 1e9:.2f} GB."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
