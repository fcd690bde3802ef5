"""The `paper` method's accuracy, for the HMM, the SVM and their fusion, with Tesseract beside them.

python -m tests.benchmarks.glyphs DATA kurals|real|handwriting
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.tamil.paper.kurals import read_with_each_classifier, reproduce_table_one
from paarvai.tamil.paper.model import CLASSIFIERS, GlyphModel
from paarvai.tamil.scoring import Errors
from paarvai.tasks.ocr import tesseract
from tests.benchmarks.fonts import load_unseen_fonts
from tests.benchmarks.tables import print_table

HANDWRITING = {"hpl_vowels": ("Vowels", "≥ 96.5%"), "forms": ("Letters", "≥ 72%")}


def run_command(directory, *arguments):
    command = [sys.executable, "-m", "paarvai", *map(str, arguments), "--store", str(directory / "store")]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure_kurals(data, directory):
    rows = [
        [row["kurals"], f"{row['Paper']:.1%}", *(f"{row[name]:.2%}" for name in CLASSIFIERS), "≥ 97%"]
        for row in reproduce_table_one(GlyphModel.shipped(), load_unseen_fonts())
    ]
    print_table(["Kurals", "The paper", *CLASSIFIERS, "Target"], rows)


def measure_real_print(data, directory):
    rows, readers = [], (*CLASSIFIERS, "Tesseract")
    for unit in ("page", "line"):
        errors, paths = dict.fromkeys(readers, Errors()), sorted((data / "tamil" / f"{unit}s").glob("*.png"))
        for path in paths:
            image, reference = decode(path), path.with_suffix(".gt.txt").read_text(encoding="utf-8")
            texts = read_with_each_classifier(image, GlyphModel.shipped(), unit == "line")
            for name, text in {**texts, "Tesseract": tesseract.read_text(image, unit)}.items():
                errors[name] += Errors.of(reference, text)
        rows.append(
            [
                f"{len(paths)} {unit}s",
                *(f"{total.cer:.2%} ({total.character_edits})" for total in errors.values()),
            ]
        )
    print_table(["CER (edits)", *readers], rows)


def measure_handwriting(data, directory):
    """Import, train and evaluate through the command line."""
    rows = []
    for name, (title, target) in HANDWRITING.items():
        glyphs = np.load(data / "tamil" / "handwritten" / f"{name}.npz")
        columns = (glyphs[column] for column in ("images", "labels", "writers", "split"))
        for index, (image, label, writer, split) in enumerate(zip(*columns, strict=True)):
            (directory / name / split / label).mkdir(parents=True, exist_ok=True)
            (directory / name / split / label / f"w{writer}_{index}.png").write_bytes(png(image))
        options = ("--collection", name)
        run_command(directory, "import", "tamil", directory / name / "train", *options)
        for state in ("pretrained", "trained"):
            if state == "trained":
                run_command(directory, "train", "tamil", "--method", "paper", *options)
            scores = json.loads(
                run_command(directory, "evaluate", "tamil", directory / name / "test", "--json", *options)
            )
            count = scores["glyphs"]
            error_counts = [round(count * (1 - scores[key])) for key in ("hmm", "svm", "accuracy")]
            change = f"{error_counts[2] / min(error_counts[:2]) - 1:+.0%}"
            figures = [f"{1 - error_count / count:.1%} ({error_count})" for error_count in error_counts]
            rows.append([f"{title}, {state}", count, *figures, target if state == "trained" else "", change])
    print_table(
        ["Right (wrong)", "Glyphs", *CLASSIFIERS, "Target", "Fusion's errors against the better one"], rows
    )


def run_selected(benchmarks):
    """Run the one of `benchmarks` (name → function) that the command line names."""
    with tempfile.TemporaryDirectory() as directory:
        benchmarks[sys.argv[2]](Path(sys.argv[1]), Path(directory))


if __name__ == "__main__":
    run_selected({"kurals": measure_kurals, "real": measure_real_print, "handwriting": measure_handwriting})
