"""Time `paarvai import text` on 500 and 5,000 labelled photos. Options: ICDAR (default), COCO."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from paarvai.formats.regions.icdar import read_icdar
from tests.benchmarks.tables import print_table

PHOTO_COUNTS = (500, 5000)


def time_command(*arguments):
    """Run `paarvai`, and return its wall seconds, its CPU seconds and the completed process."""

    def get_cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu_start, wall_start = get_cpu_seconds(), time.perf_counter()
    command = [sys.executable, "-m", "paarvai", *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    return time.perf_counter() - wall_start, get_cpu_seconds() - cpu_start, process


def write_dataset(data_directory, directory, photo_count, format_name):
    """Repeat the real photos and their labels. Trailing bytes give each copy its own content hash."""
    photos = sorted(data_directory.glob("text/*/*.jpg"))
    shapes = {photo: read_icdar(photo.with_suffix(".txt")) for photo in photos}
    images, annotations = [], []
    directory.mkdir()
    for index in range(photo_count):
        photo = photos[index * 7 % len(photos)]
        (directory / f"{index}.jpg").write_bytes(photo.read_bytes() + str(index).encode())
        if format_name == "ICDAR":
            (directory / f"gt_{index}.txt").write_bytes(photo.with_suffix(".txt").read_bytes())
            continue
        with Image.open(photo) as image:
            images.append(
                {"id": index, "file_name": f"{index}.jpg", "width": image.width, "height": image.height}
            )
        for shape in shapes[photo]:
            geometry = {"segmentation": [sum(shape.points, ())], "iscrowd": int(shape.label == "dont-care")}
            annotations.append({"image_id": index, "category_id": 1, "text": shape.text, **geometry})
    if images:
        document = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "text"}]}
        (directory / "all.json").write_text(json.dumps(document))


def measure_import(data_directory, format_name, photo_count):
    with tempfile.TemporaryDirectory() as root:
        write_dataset(data_directory, Path(root, "in"), photo_count, format_name)
        wall, cpu, process = time_command("import", "text", Path(root, "in"), "--store", Path(root, "store"))
    if process.returncode or f"{photo_count:,} pictures came with labels" not in process.stderr:
        sys.exit(process.stderr)
    target = "Under 60 s, in proportion" if photo_count == PHOTO_COUNTS[-1] else ""
    return (
        format_name,
        f"{photo_count:,}",
        f"{wall:.1f}",
        f"{cpu:.1f}",
        f"{1000 * cpu / photo_count:.1f}",
        target,
    )


def main(data_directory, format_names):
    print_table(
        ("Labels", "Photos", "Wall, s", "CPU, s", "CPU a photo, ms", "Target"),
        [measure_import(data_directory, name, count) for name in format_names for count in PHOTO_COUNTS],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["ICDAR"])
