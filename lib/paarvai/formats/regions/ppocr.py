"""PPOCRLabel's `Label.txt`: on each line an image's path, a tab, and its regions as JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from paarvai.formats.parsing import catch_parse_error, normalize_text, parse_points, translate_parse_errors
from paarvai.formats.regions.records import DONT_CARE_TEXT, AnnotatedRegion, Annotation, LabeledImage
from paarvai.formats.regions.rows import unquote_field

FORMAT_NAME = "PPOCRLabel"
_LINE = re.compile(r'([^\t]+)\t+ *("?\[.*)')
_DONT_CARE_TEXTS = (DONT_CARE_TEXT, "*")  # PaddleOCR ignores both in training
_NO_CLASSES = (None, "", "None")  # values of `key_cls`, the class for key information extraction
_PLACEHOLDER_TEXTS = ("TEMPORARY", "待识别")


def is_ppocr(text: str) -> bool:
    """Return whether a line near the start of `text` has a tab followed by a JSON list."""
    return re.search(r'\t *"?\[ *(\{ *"|\]"?\s*$)', text[:100_000], re.MULTILINE) is not None


def read(path: Path, text: str) -> list[Annotation]:
    """Return an Annotation for each line of `text`, the content of `path`."""
    annotations = []
    for line_number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        with translate_parse_errors(path, f"{FORMAT_NAME} at line {line_number}"):
            if not (match := _LINE.fullmatch(line.strip())):
                raise ValueError(f"{line[:60]!r} is not an image's path, a tab and a list of regions")
        regions, errors = [], list[str]()
        with catch_parse_error(errors, f"line {line_number}", path):
            for number, record in enumerate(json.loads(unquote_field(match[2])), start=1):
                with catch_parse_error(errors, name := f"region {number} on line {line_number}", path):
                    regions.append(_parse_region(record, name))
        names = (unquote_field(match[1].strip()),)
        annotations.append(Annotation(path, FORMAT_NAME, names, regions, errors=errors))
    return annotations


def _parse_region(record: Any, name: str) -> AnnotatedRegion:
    text = normalize_text(str(record.get("transcription") or ""))
    is_dont_care = text in _DONT_CARE_TEXTS or bool(record.get("difficult"))
    text = "" if text in _PLACEHOLDER_TEXTS else text
    category = (
        normalize_text(str(record.get("key_cls"))) if record.get("key_cls") not in _NO_CLASSES else None
    )
    return AnnotatedRegion(lambda: [parse_points(record["points"])], category, text, is_dont_care, name, True)


def write(images: Iterable[LabeledImage], directory_name: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of `Label.txt`. PPOCRLabel finds an image under `directory_name`."""
    lines = []
    for image in images:
        regions = []
        for polygon in image.polygons:
            is_dont_care = polygon.label == "dont-care"
            text = (
                DONT_CARE_TEXT if is_dont_care else "" if polygon.text in _DONT_CARE_TEXTS else polygon.text
            )
            points = [[round(x), round(y)] for x, y in polygon.points]
            points += points[-1:] * (4 - len(points))
            regions.append({"transcription": text, "points": points, "difficult": is_dont_care})
            if polygon.category:
                regions[-1]["key_cls"] = polygon.category
        lines.append(f"{directory_name}/{image.name}\t{json.dumps(regions, ensure_ascii=False)}\n")
    yield "Label.txt", "".join(lines).encode(errors="replace")
