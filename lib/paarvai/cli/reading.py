"""The commands that run Tamil OCR and evaluate it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paarvai.cli.common import (
    finish_command,
    force_option,
    json_option,
    out_option,
    pass_collection,
    paths_argument,
    scheduler_option,
    show_progress,
)

if TYPE_CHECKING:
    from paarvai.workspace.collection import Collection


@click.command()
@paths_argument
@out_option
@click.option("--method", type=click.Choice(["auto", "paper"]), default="auto", show_default=True)
@click.option(
    "--unit",
    type=click.Choice(["page", "line", "glyph"]),
    default="page",
    show_default=True,
    help="What each picture holds. Glyphs are read by the glyph model.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["txt", "md", "hocr", "alto", "page", "pdf"]),
    default="txt",
    show_default=True,
)
@click.option("--paragraphs", is_flag=True, help="Write text as paragraphs, with broken words rejoined.")
@force_option
@scheduler_option
@pass_collection()
def read(
    collection: Collection,
    paths: list[Path],
    out: Path,
    method: str,
    unit: str,
    format_name: str,
    paragraphs: bool,
    force: bool,
) -> None:
    """Read Tamil print in pictures and PDFs.

    Writes <stem>.txt, .md, .hocr, .xml or .pdf for each file, with the collection's active model.
    PAGE XML holds one page, so a longer file gives <stem>-page-N.xml.
    """
    if paragraphs and format_name != "txt":
        raise click.UsageError(f"--paragraphs goes with --format txt, not {format_name}.")
    from paarvai.tasks.ocr.lines.batch_ocr import read_files

    format_name = "paragraphs" if paragraphs else format_name
    finish_command(read_files(collection, paths, out, method, unit, format_name, show_progress, force=force))


@click.command()
@paths_argument
@click.option(
    "--method", type=click.Choice(["auto", "paper", "tesseract"]), default="auto", show_default=True
)
@click.option("--diff", is_flag=True, help="Show each picture's text, with misreadings as [right→wrong].")
@json_option
@pass_collection()
def evaluate_tamil(collection: Collection, paths: list[Path], method: str, diff: bool, as_json: bool) -> None:
    """Score the active model on pages or lines with .gt.txt files, or on a folder of glyphs per letter."""
    from paarvai.tasks.ocr.glyphs.evaluation import evaluate_glyphs, format_glyph_scores
    from paarvai.tasks.ocr.lines.evaluation import evaluate_files

    if glyph_evaluation := evaluate_glyphs(collection, paths, show_progress):
        scores, result = glyph_evaluation
        table = format_glyph_scores(scores)
    else:
        scores, result = evaluate_files(collection, paths, method, show_progress)
        table = _format_error_rates(scores, diff)
    finish_command(result, json.dumps(scores, indent=2, ensure_ascii=False) if as_json else table)


def _format_error_rates(scores: dict[str, Any], include_differences: bool) -> str:
    titles = {"cer": "CER", "cer_without_spaces": "CER without spaces", "wer": "WER"}
    differences = [
        f"{file}: CER {image_scores['cer']:.2%}\n{image_scores['difference']}\n"
        for file, image_scores in scores["per_image"].items()
        if include_differences
    ]
    rows = (f"{title:<19} {scores[key]:.2%}" for key, title in titles.items())
    return "\n".join([*differences, f"{'Model':<19} {scores['model']}", *rows])
