"""Commands and Python calls on one input and on ten: `python -m tests.benchmarks.sweep_commands DATA`."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Prints the seconds of the first call, with its imports, and of the median of ten more on other inputs.
PYTHON_CALL = """
import statistics, sys, time
durations = []
for file in sys.argv[1:]:
    start = time.perf_counter()
    import paarvai
    {call}
    durations.append(time.perf_counter() - start)
print(durations[0], statistics.median(durations[1:]))
"""
DECODE_CALL = "paarvai.imaging.decode.decode(file)"


def copy_inputs(data, directory, count):
    """`count` of each kind of input, spread over the data, in subdirectories of `directory`."""
    for kind, source_directory, extension, labels in (
        ("photos", "text/test", "jpg", "txt"),
        ("captures", "slides/photos", "jpg", ""),
        ("decks", "slides/decks", "pdf", ""),
        ("pages", "tamil/pages", "png", "gt.txt"),
    ):
        files = sorted((data / source_directory).glob(f"*.{extension}"))
        (directory / kind).mkdir(parents=True)
        for index in range(count):
            file = files[(2 * index + 1) * len(files) // (2 * count)]
            shutil.copy(file, directory / kind / f"{index}.{extension}")
            if labels:
                shutil.copy(file.with_suffix(f".{labels}"), directory / kind / f"{index}.{labels}")
    return directory


COMMANDS = (
    "--help",
    "find photos --out found",
    "find photos --out found --method measures",
    "find photos --out found --method paper",
    "evaluate text photos",
    "import text photos",
    "export text --format coco --out coco",
    "train text --method auto",
    "slides add decks",
    "slides match captures",
    "slides match captures --method paper",
    "read pages --out read",
    "read pages --out read --method paper",
    "import tamil pages",
    "export tamil --format lines --out lines",
    "backup work.paarvai-backup",
    "restore work.paarvai-backup",
)


def time_command(command, directory):
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "paarvai", "--store=store", *command.split()]
    run = subprocess.run(arguments, cwd=directory, capture_output=True, text=True)
    if run.returncode:
        sys.exit(f"paarvai {command}: {run.stderr}")
    return time.perf_counter() - start


def time_python_call(call, files):
    script = PYTHON_CALL.format(call=call)
    printed = subprocess.run(
        [sys.executable, "-c", script, *files], capture_output=True, text=True, check=True
    )
    return [float(value) for value in printed.stdout.split()]


def main(data):
    with tempfile.TemporaryDirectory() as scratch:
        one, ten = (copy_inputs(data, Path(scratch, str(count)), count) for count in (1, 10))
        print("| Command, from start to exit | One input | Ten inputs |\n|---|---|---|")
        for command in COMMANDS:
            times = " | ".join(f"{time_command(command, directory):.2f} s" for directory in (one, ten))
            print(f"| `paarvai {command}` | {times} |")
        print("\n| Python | First call, with imports | Each later call |\n|---|---|---|")
        for name, call, pattern in (
            (
                "textfind.find",
                f"import paarvai.imaging.decode; paarvai.textfind.find({DECODE_CALL})",
                "photos/*.jpg",
            ),
            ("tamil.read", "paarvai.tamil.read(file)", "pages/*.png"),
            (
                "slides.identify",
                f"deck = deck if durations else paarvai.slides.index({str(one / 'decks/0.pdf')!r}); "
                "paarvai.slides.identify(file, deck)",
                "captures/*.jpg",
            ),
        ):
            first, later = time_python_call(call, sorted(ten.glob(pattern)))
            print(f"| `{name}` | {first:.2f} s | {later:.2f} s |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
