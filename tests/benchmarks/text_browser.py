"""How quickly the text pages answer in Chromium, on 12-megapixel photos with 1,000 shapes each.

python -m tests.benchmarks.text_browser DATA [--images 5000] [--store DIR]

The clock runs inside the page, from the input event until the result is on the screen.
"""

import argparse
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from paarvai.core.shapes import Shape
from paarvai.formats.regions.icdar import read_icdar
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.resize import resize_image
from paarvai.tasks.text.importing import store_imported_shapes
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace
from tests.browser.driver import CanvasDriver, Server, create_context, launch_chromium, wait_until_idle

SIZE, LARGE_PHOTO_COUNT, ROUND_COUNT = (4000, 3000), 11, 10

# Starts a promise of the milliseconds from the next `event` until `done()` holds and a frame is drawn.
STOPWATCH = """(root, [event, done]) => {
  const editor = root.editor, finished = eval(done);
  (window.latencies ??= []).push(new Promise((resolve) => addEventListener(event, ({timeStamp}) => {
    const stop = () => resolve(performance.now() - timeStamp);
    const poll = () => (finished() ? requestAnimationFrame(stop) : setTimeout(poll, 4));
    poll();
  }, {capture: true, once: true})));
}"""
NEW_IMAGE = "((image, old = image.src) => () => image.src && image.src !== old && image.complete)"
SAVED = "((old) => () => editor.log.state.revision > old)(editor.log.state.revision)"
PREDICTED = """((old, image) => () =>
  editor.predictions.result.revision > old && image.complete
  && image.src.endsWith(editor.predictions.result.overlays.prediction)
)(editor.predictions.result.revision, root.querySelector("[name=prediction]"))"""
NEXT = f"((shown) => () => shown() && editor.log.isLoaded)({NEW_IMAGE}(editor.images.image))"


def fill_collection(collection, data, images):
    rng, files = np.random.default_rng(0), sorted(data.glob("*.jpg"))
    item_store, annotation_store = (
        collection.get_item_store("photos"),
        collection.get_annotation_store("regions"),
    )
    for index, file in enumerate(files[:: len(files) // LARGE_PHOTO_COUNT][:LARGE_PHOTO_COUNT]):
        noise = rng.integers(0, 8, (*SIZE[::-1], 3), np.uint8)  # so that the file is as large as a camera's
        [item] = item_store.add_source(
            f"a large {index}.jpg", encode_jpeg(resize_image(decode(file), SIZE).clip(0, 247) + noise, 92)
        )
        annotation_store.apply(item.id, [put_shape(generate_shape(rng, index)) for index in range(1000)])
    for index in range(images - LARGE_PHOTO_COUNT):
        file = files[index % len(files)]
        [item] = item_store.add_source(f"small {index}.jpg", file.read_bytes() + str(index).encode())
        if index % 5:
            store_imported_shapes(collection, item, read_icdar(file.with_suffix(".txt")))


def generate_shape(rng, index):
    start, label = rng.uniform((0, 0), SIZE), ("text", "non-text")[index % 3 > 0]
    if index % 2:
        return Shape(
            "stroke", label, tuple(map(tuple, start + rng.normal(1, 4, (60, 2)).cumsum(0))), radius=10
        )
    return Shape("polygon", label, tuple(map(tuple, start + np.array([[0, 0], [90, 5], [88, 35], [0, 30]]))))


def time_action(canvas, action, event, *conditions):
    for condition in conditions:
        canvas.root.evaluate(STOPWATCH, [event, condition])
    action()
    latencies = canvas.page.evaluate("Promise.all(latencies.splice(0))")
    time.sleep(1)  # a person looks before acting again
    return latencies


def measure_latencies(page, url, workspace):
    page.goto(f"{url}/text_label")
    canvas = CanvasDriver(page, "regions")
    canvas.wait("editor.predictions.result.revision >= 0")
    while any(job.is_active for job in workspace.jobs.list_jobs()):
        time.sleep(0.5)

    def draw_stroke():
        x, y = np.random.uniform(500, 2500, 2)
        canvas.drag((x, y), (x + 300, y + 100), (x + 500, y), steps=8)

    saved, predicted = zip(
        *(time_action(canvas, draw_stroke, "pointerup", SAVED, PREDICTED) for _ in range(ROUND_COUNT)),
        strict=True,
    )
    # The canvas keeps a handled key to itself, so the clock starts at the Shift pressed just before.
    next_image = [
        time_action(canvas, lambda: page.keyboard.press("Shift+ArrowRight"), "keydown", NEXT)[0]
        for _ in range(ROUND_COUNT)
    ]

    page.goto(f"{url}/text_measures")
    canvas = CanvasDriver(page, "measures")
    page.locator(".tiles [name=M4]").click()
    slider = page.get_by_role("slider", name="Edge asymmetry radius")
    slider.focus()
    wait_until_idle(page)
    page.locator(".tiles [name=M4] img").evaluate("image => window.tile = image")
    moved = []
    for _ in range(ROUND_COUNT):
        moved += time_action(canvas, lambda: slider.press("ArrowRight"), "keydown", f"{NEW_IMAGE}(tile)")
        wait_until_idle(page)
    return {
        "Stroke saved": saved,
        "Prediction updated": predicted,
        "Next image": next_image,
        "Slider to new map": moved,
    }


def record_memory(process, peaks):
    with suppress(psutil.NoSuchProcess):
        while True:
            with suppress(psutil.ZombieProcess):
                peaks.append(
                    sum(child.memory_info().rss for child in (process, *process.children(recursive=True)))
                )
            time.sleep(0.5)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=LARGE_PHOTO_COUNT)
    parser.add_argument("--store", type=Path, help="Keep the workspace here, to use it again.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace, peaks = Workspace(options.store or scratch), []
        if not workspace.collection().get_item_store("photos").list_items():
            fill_collection(workspace.collection(), options.data / "text/train", options.images)
        with Server(workspace.root) as server, launch_chromium() as browser:
            threading.Thread(
                target=record_memory, args=(psutil.Process(server.process.pid), peaks), daemon=True
            ).start()
            measured = measure_latencies(create_context(browser).new_page(), server.url, workspace)
    print(f"| With {options.images:,} images | Median | Worst of {ROUND_COUNT} | Target |\n|---|---|---|---|")
    for (name, latencies), target in zip(measured.items(), (100, 1000, 300, 300), strict=True):
        print(
            f"| {name} | {statistics.median(latencies):,.0f} ms | {max(latencies):,.0f} ms | {target:,} ms |"
        )
    print(f"| Memory, with background jobs | | {max(peaks) / 1e9:.2f} GB | 1.5 GB |")


if __name__ == "__main__":
    main()
