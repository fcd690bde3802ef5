"""CPU seconds of the glyph commands: reading beside Tesseract, training, importing and exporting.

python -m tests.benchmarks.glyphs_speed DATA reading|training|importing
"""

import os
import subprocess
import time

import numpy as np

from paarvai.core.threads import set_job_limit
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.synth.pages import printed_page, simulate_scan, wrap_text
from paarvai.tamil.paper.model import GlyphModel
from paarvai.tamil.paper.reading import read_page
from paarvai.tasks.ocr import tesseract
from paarvai.tasks.ocr.glyph_labels import GLYPH_LAYER
from paarvai.tasks.ocr.glyphs.text_alignment import propose_labels_from_text
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace
from tests.benchmarks.fonts import load_unseen_fonts
from tests.benchmarks.glyphs import run_command, run_selected
from tests.benchmarks.tables import print_table

LABEL_COUNT = 5000


def measure_seconds(function, *arguments):
    """Return the CPU seconds of a call, including those of child processes."""
    start = sum(os.times()[:4])
    function(*arguments)
    return sum(os.times()[:4]) - start


def generate_dense_pages(data, count):
    """Full pages of prose in unseen fonts, each with its text."""
    lines = wrap_text((data / "tamil" / "text" / "corpus.txt").read_text(encoding="utf-8")[-200_000:], 60)
    fonts = load_unseen_fonts()
    for index in range(count):
        page = printed_page(lines[36 * index : 36 * (index + 1)], fonts[index % len(fonts)], points=10)
        yield simulate_scan(page, np.random.default_rng(index), skew=0.6, blur=0.7, noise=5), page.text


def measure_reading(data, directory):
    def read_with_command(path):
        run_command(directory, "read", path, "--method", "paper", "--out", directory / "read")

    def read_with_tesseract(file):
        command = ["tesseract", file, "stdout", "-l", tesseract.find_language()]
        subprocess.run(command, check=True, capture_output=True, env={**os.environ, "OMP_THREAD_LIMIT": "1"})

    (directory / "dense").mkdir()
    for index, (image, _) in enumerate(generate_dense_pages(data, 3)):
        (directory / "dense" / f"{index}.png").write_bytes(png(image))
    read_page(image)
    rows = []
    for title, input_directory in (
        ("Real pages", data / "tamil" / "pages"),
        ("Dense generated pages", directory / "dense"),
    ):
        files, readers = (
            sorted(input_directory.glob("*.png")),
            (lambda file: read_page(decode(file)), read_with_command, read_with_tesseract),
        )
        in_process, per_command, baseline = np.mean(
            [[measure_seconds(reader, file) for reader in readers] for file in files], axis=0
        )
        figures = (
            in_process,
            measure_seconds(read_with_command, input_directory) / len(files),
            per_command,
            baseline,
        )
        rows.append([f"{title} ({len(files)})", *(f"{figure:.2f}" for figure in figures)])
    print_table(
        ["CPU seconds a page", "Python", "One command", "A command a page", "Tesseract (the target)"], rows
    )


def measure_training(data, directory):
    collection, label_count = Workspace(directory / "store").collection(), 0
    for index, (image, text) in enumerate(generate_dense_pages(data, 9)):
        (item,) = collection.get_item_store(PAGE_STORE).add_source(f"{index}.png", png(image))
        shapes = propose_labels_from_text(collection, item, GlyphModel.shipped(), text).shapes[
            : LABEL_COUNT - label_count
        ]
        collection.get_annotation_store(GLYPH_LAYER).apply(item.id, [put_shape(shape) for shape in shapes])
        if (label_count := label_count + len(shapes)) == LABEL_COUNT:
            break
    _write_examples(directory / "forms", "folders", _load_examples(data, "folders"), LABEL_COUNT)
    run_command(directory, "import", "tamil", directory / "forms", "--collection", "forms")
    rows = []
    for title, name in (
        (f"{label_count:,} on generated pages", "default"),
        (f"{LABEL_COUNT:,} handwritten", "forms"),
    ):
        cpu_seconds = measure_seconds(
            run_command, directory, "train", "tamil", "--method", "paper", "--collection", name
        )
        rows.append([title, f"{cpu_seconds:.1f}", "≤ 30"])
    print_table(["Labels", "CPU seconds", "Target"], rows)


def measure_importing(data, directory):
    rows = []
    for format in ("folders", "lines"):
        examples = _load_examples(data, format)
        for count in (LABEL_COUNT // 10, LABEL_COUNT):
            input_directory, options = directory / f"{format}{count}", ("--collection", f"{format}{count}")
            _write_examples(input_directory, format, examples, count)
            start = time.perf_counter()
            cpu_seconds = measure_seconds(
                run_command, directory, "import", "tamil", input_directory, *options
            )
            wall = time.perf_counter() - start
            export_seconds = measure_seconds(
                run_command,
                directory,
                "export",
                "tamil",
                "--format",
                format,
                "--out",
                f"{input_directory}-out",
                *options,
            )
            target = "< 60" if count == LABEL_COUNT else ""
            rows.append(
                [
                    f"`{format}`",
                    f"{count:,}",
                    f"{cpu_seconds:.1f}",
                    f"{wall:.1f}",
                    target,
                    f"{export_seconds:.1f}",
                ]
            )
    print_table(["Format", "Images", "Import, CPU s", "Import, wall s", "Target", "Export, CPU s"], rows)


def _load_examples(data, format):
    if format == "folders":
        forms = np.load(data / "tamil" / "handwritten" / "forms.npz")
        return list(zip(forms["images"], forms["labels"], forms["writers"], strict=True))
    lines = sorted((data / "tamil" / "lines").glob("*.png"))
    return [
        (decode(path)[..., 1].copy(), path.with_suffix(".gt.txt").read_text("utf-8"), 0) for path in lines
    ]


def _write_examples(input_directory, format, examples, count):
    """Write `count` copies of `examples`, made distinct by two pixels."""
    for index in range(count):
        image, text, writer = examples[index % len(examples)]
        image[0, :2] = divmod(index, 100)
        path = input_directory / (text if format == "folders" else "") / f"w{writer}_{index}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(png(image))
        if format == "lines":
            path.with_suffix(".gt.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    import cv2
    from threadpoolctl import threadpool_limits

    set_job_limit(1)
    cv2.setNumThreads(1)
    threadpool_limits(1)
    run_selected({"reading": measure_reading, "training": measure_training, "importing": measure_importing})
