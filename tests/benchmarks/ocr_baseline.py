"""Character error rates on files with `.gt.txt` references, and Tesseract as the baseline."""

import os
import subprocess

from paarvai.tamil.scoring import Errors


def read_reference(file):
    return file.with_suffix(".gt.txt").read_text(encoding="utf-8")


def run_tesseract(file, unit, language, use_sauvola, cache_directory):
    """Return Tesseract's text for `file`. It is cached, since it takes most of a benchmark's time."""
    cache_file = cache_directory / f"{file.parent.name}-{file.stem}-{language}-{use_sauvola}.txt"
    if not cache_file.exists():
        command = ["tesseract", file, "stdout", "-l", language, "--psm", "3" if unit == "page" else "7"]
        command += ["-c", f"thresholding_method={2 if use_sauvola else 0}"]
        process = subprocess.run(
            command, capture_output=True, check=True, env={**os.environ, "OMP_THREAD_LIMIT": "1"}
        )
        cache_file.write_bytes(process.stdout)
    return cache_file.read_text(encoding="utf-8")


def compute_cer(files, texts, keep_spaces=True):
    """Return the pooled CER of `texts`, one for each of `files`."""
    pairs = zip(map(read_reference, files), texts, strict=True)
    pairs = pairs if keep_spaces else (["".join(text.split()) for text in pair] for pair in pairs)
    return sum((Errors.of(*pair) for pair in pairs), Errors()).cer


def run_best_tesseract(files, tuning_files, unit, configurations, cache_directory):
    """Return the texts of `files` by the (language, use_sauvola) that is best on `tuning_files`, and that."""

    def recognize_files(files, configuration):
        return [run_tesseract(file, unit, *configuration, cache_directory) for file in files]

    best = min(
        configurations,
        key=lambda candidate: compute_cer(tuning_files, recognize_files(tuning_files, candidate)),
    )
    return recognize_files(files, best), best
