"""The slide commands."""

import atexit
import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paarvai.cli.common import (
    finish_command,
    force_option,
    json_option,
    pass_collection,
    paths_argument,
    scheduler_option,
    show_progress,
    workspace_options,
)
from paarvai.core.progress import ignore_progress

if TYPE_CHECKING:
    from paarvai.workspace.collection import Collection

method_option = click.option(
    "--method", type=click.Choice(["auto", "paper"]), default="auto", show_default=True
)
pdf_output_option = click.option(
    "--out",
    "output_path",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The PDF to write.",
)

RATE_TITLES = {
    "identification": "Identified",
    "rejection": "Rejected",
    "correct_refusals": "Refused",
    "wrong": "Wrong",
    "search_space": "Searched",
}


@click.group()
@workspace_options
def slides() -> None:
    """Keep decks of slides, and find which slide a photo or a recording shows."""


@slides.command()
@paths_argument
@scheduler_option
@pass_collection(create=True)
def add(collection: Collection, paths: list[Path]) -> None:
    """Add PDFs, presentations or pictures of slides, and index them."""
    from paarvai.tasks.slides.decks import add_decks

    finish_command(add_decks(collection, paths, show_progress))


@slides.command()
@paths_argument
@method_option
@pass_collection()
def match(collection: Collection, paths: list[Path], method: str) -> None:
    """Say which slide each photo shows.

    Prints CSV with the columns photo, deck, page and score. "No match" leaves deck and page empty.
    """
    # Imports allocate many objects and no garbage, and collecting them takes a sixth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from paarvai.formats.csv_writer import format_csv
    from paarvai.tasks.result import BatchErrors, TaskResult, format_count
    from paarvai.tasks.slides.matching import match_files

    errors, photo_count, match_count = BatchErrors(), 0, 0
    progress = ignore_progress if sys.stdout.isatty() else show_progress
    answers = match_files(collection, paths, method, errors, progress)
    sys.stdout.write(format_csv([["photo", "deck", "page", "score"]]))
    for file, answer in answers:
        location = answer.match.locations[0] if answer.match else None
        slide_cells = (location.deck, location.page) if location else ("", "")
        sys.stdout.write(format_csv([[file.name, *slide_cells, f"{answer.confidence:.3f}"]]))
        photo_count, match_count = photo_count + 1, match_count + (location is not None)
    message = f"Found a slide in {match_count:,} of {format_count(photo_count, 'photo')}."
    finish_command(TaskResult(message, errors))


@slides.command()
@click.argument("video", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--format", "output_format", type=click.Choice(["csv", "vtt"]), default="csv", show_default=True
)
@click.option("--keep", is_flag=True, help="Also add the recording to the collection, for the app's player.")
@pass_collection()
def timeline(collection: Collection, video: Path, output_format: str, keep: bool) -> None:
    """Say which slide is up when in a recording.

    Prints CSV with the columns start, end, deck, page and score, in seconds, or WebVTT chapters.
    While none of the slides is up, deck and page are empty.
    """
    from paarvai.formats.csv_writer import format_csv
    from paarvai.tasks.slides.timelines import build_timeline_rows, compute_timeline, format_chapters

    spans, result = compute_timeline(collection, video, keep, show_progress)
    if output_format == "vtt":
        output = format_chapters(spans)
    else:
        rows = build_timeline_rows(spans)
        output = format_csv([rows[0].keys(), *(row.values() for row in rows)])
    finish_command(result, output.removesuffix("\n"))


@slides.command()
@click.argument("video", type=click.Path(dir_okay=False, path_type=Path))
@pdf_output_option
@force_option
@pass_collection()
def extract(collection: Collection, video: Path, output_path: Path, force: bool) -> None:
    """Recover the deck from a recording, as a PDF with each distinct slide once."""
    from paarvai.tasks.slides.extraction import extract_deck

    finish_command(extract_deck(collection, video, output_path, force, show_progress))


@slides.command()
@click.argument("words", nargs=-1, required=True)
@pass_collection()
def search(collection: Collection, words: tuple[str, ...]) -> None:
    """Find the slides with these words.

    Prints CSV with the columns deck, page and score, best first.
    """
    from paarvai.formats.csv_writer import format_csv
    from paarvai.tasks.result import TaskResult, format_count
    from paarvai.tasks.slides.library import Library
    from paarvai.tasks.slides.search import index_text, search_slides

    errors = index_text(collection, show_progress).errors
    scores: dict[tuple[str, int], str] = {}  # the best score of each page, which may hold several slides
    for hit in search_slides(Library.from_collection(collection), " ".join(words)):
        scores.setdefault((hit.location.deck, hit.location.page), f"{hit.score:.3f}")
    output = format_csv([("deck", "page", "score"), *((*page, score) for page, score in scores.items())])
    finish_command(
        TaskResult(f"Found {format_count(len(scores), 'page')}.", errors), output.removesuffix("\n")
    )


@slides.command()
@paths_argument
@pdf_output_option
@force_option
@pass_collection()
def notes(collection: Collection, paths: list[Path], output_path: Path, force: bool) -> None:
    """Write a PDF of the clean slides that the photos show, in the order photographed."""
    from paarvai.tasks.slides.notes import export_notes

    finish_command(export_notes(collection, paths, output_path, force, show_progress))


@click.command()
@click.argument("directory", type=click.Path(path_type=Path), metavar="PATH")
@method_option
@json_option
@pass_collection()
def evaluate_slides(collection: Collection, directory: Path, method: str, as_json: bool) -> None:
    """Score a method on a folder with decks/, photos/ and truth.csv."""
    from paarvai.tasks.slides.evaluation import evaluate

    scores, result = evaluate(collection, directory, method, show_progress)
    finish_command(result, json.dumps(scores, indent=2) if as_json else _format_score_table(scores))


def _format_score_table(scores: dict[str, Any]) -> str:
    def format_rate(rate: float | None) -> str:
        return "-" if rate is None else f"{rate:.1%}"

    rows = [("Deck", "Photos", *RATE_TITLES.values(), "CPU ms")]
    for name, group in [*scores["decks"].items(), ("All", scores)]:
        rates = (format_rate(group[key]) for key in RATE_TITLES)
        rows.append((name, group["photos"], *rates, f"{(group['seconds'] or 0) * 1000:.0f}"))
    width = max(len(row[0]) for row in rows)
    lines = [name.ljust(width) + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows]
    return "\n".join(
        [*lines, "Top 1 to 5, with no rejection: " + "  ".join(map(format_rate, scores["top_k"]))]
    )
