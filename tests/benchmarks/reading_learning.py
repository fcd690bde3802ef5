"""The effect of fine-tuning on a few lines: on the rest of that book, and on other books.

python -m tests.benchmarks.reading_learning DATA
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from paarvai.imaging.decode import decode
from paarvai.synth.degradation import Degradation
from paarvai.synth.pages import printed_page, simulate_scan
from paarvai.tamil.auto.learning import example_of, learnt, recognize_example
from paarvai.tamil.auto.reader import LineReader
from paarvai.tamil.scoring import Errors
from paarvai.tasks.ocr.line_geometry import crop_line_image
from paarvai.tasks.ocr.lines.importing import align_transcript
from tests.benchmarks.fonts import load_unseen_fonts
from tests.benchmarks.ocr_baseline import read_reference
from tests.benchmarks.reading_speed import measure_command

TRAINING_LINE_COUNT = 17
MAX_FOLD_COUNT = 4
DEGRADATIONS = {
    "thin strokes": Degradation(0.04, 0.085, threshold=0.92, edge_noise=0.1, stroke_noise=0.2),
    "thick strokes": Degradation(0.12, 0.09, threshold=0.42, edge_noise=0.12, stroke_noise=0.12),
}


def extract_page_lines(files):
    for file in files:
        page = decode(file)
        for outline, text in align_transcript(
            read_reference(file), LineReader.get_pretrained().read_page(page).lines
        ):
            yield crop_line_image(page, outline), text


def generate_lines(data, font, degradation, count=80):
    kurals = [
        line
        for line in (data / "tamil/text/thirukkural.txt").read_text(encoding="utf-8").splitlines()
        if line
    ]
    rng = np.random.default_rng(0)
    for text in rng.choice(kurals, count, replace=False).tolist():
        page = printed_page([text], font, 200, 11, slant=0.15)
        yield simulate_scan(page, rng, blur=0.7, noise=5, degradation=degradation), text


def load_books(data):
    pages, fonts = data / "tamil/pages", load_unseen_fonts()
    books = {
        "1910, lines": [
            (decode(file), read_reference(file)) for file in sorted(data.glob("tamil/lines/*.png"))
        ],
        "1950, two pages": extract_page_lines(sorted(pages.glob("uoj02*.png"))),
        "1870, two pages": extract_page_lines(sorted(pages.glob("uoj08*.png"))),
        **{
            f"Generated, {name}": generate_lines(data, font, degradation)
            for (name, degradation), font in zip(DEGRADATIONS.items(), fonts, strict=False)
        },
    }
    return {
        name: [example for pair in lines if (example := example_of(*pair))] for name, lines in books.items()
    }


def count_errors(reader, examples):
    return sum(
        (Errors.of(example.text, recognize_example(reader, example)) for example in examples), Errors()
    )


def main(books):
    pretrained = LineReader.get_pretrained()
    baseline_errors = {
        id(example): count_errors(pretrained, [example]) for lines in books.values() for example in lines
    }
    print(
        "| Book | Lines scored | Edits before | After | Change (target: -25%) | Other books before | After |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, examples in books.items():
        others = [example for other, lines in books.items() if other != name for example in lines[:25]]
        order = [examples[index] for index in np.random.default_rng(0).permutation(len(examples))]
        # A short book is cross-validated, so that each of its lines is scored once.
        fold_count = (
            1
            if len(order) > 60
            else min(-(-len(order) // (len(order) - TRAINING_LINE_COUNT)), MAX_FOLD_COUNT)
        )
        before = after = Errors()
        for fold in range(fold_count):
            held_out = (
                range(TRAINING_LINE_COUNT, len(order))
                if fold_count == 1
                else range(fold, len(order), fold_count)
            )
            reader = learnt(
                pretrained, [example for index, example in enumerate(order) if index not in held_out][:20]
            )
            before = sum((baseline_errors[id(order[index])] for index in held_out), before)
            after += count_errors(reader, [order[index] for index in held_out])
        others_after = count_errors(reader, others)
        others_before = sum((baseline_errors[id(example)] for example in others), Errors())
        print(
            f"| {name} | {len(order) - TRAINING_LINE_COUNT * (fold_count == 1)} "
            f"| {before.character_edits} ({before.cer:.1%}) "
            f"| {after.character_edits} | {after.character_edits / before.character_edits - 1:+.0%} "
            f"| {others_before.character_edits} | {others_after.character_edits} |",
            flush=True,
        )


def measure_training_command(data, store):
    """`train tamil` on the 21 real lines: scoring on held-out lines, and then learning from all."""
    command = [sys.executable, "-m", "paarvai"]
    measure_command(*command, "import", "tamil", data / "tamil/lines", "--store", store)
    return measure_command(*command, "train", "tamil", "--method", "auto", "--store", store)[0]


if __name__ == "__main__":
    main(load_books(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as temporary:
        seconds = measure_training_command(Path(sys.argv[1]), temporary)
    print(f"\n`paarvai train tamil --method auto` on 21 lines: {seconds:.0f} CPU seconds (target: 30).")
