"""The commands that import Tamil labels, export them, and train on them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from paarvai.cli.common import (
    finish_command,
    force_option,
    out_option,
    pass_collection,
    paths_argument,
    show_progress,
)

if TYPE_CHECKING:
    from paarvai.workspace.collection import Collection


@click.command()
@paths_argument
@pass_collection(create=True)
def import_tamil(collection: Collection, paths: list[Path]) -> None:
    """Add pages or lines, with any .gt.txt, .box, ALTO or PAGE files, or glyphs in a folder per class.

    A class's folder is named by its letter: glyphs/கொ/w07_3.png.
    """
    from paarvai.tasks.ocr import importing

    finish_command(importing.import_tamil(collection, paths, show_progress))


@click.command()
@click.option(
    "--format", type=click.Choice(["folders", "lines", "box", "wordstr", "page", "alto"]), required=True
)
@out_option
@force_option
@pass_collection()
def export_tamil(collection: Collection, format: str, out: Path, force: bool) -> None:
    """Write the labelled glyphs or the finished lines, with their pictures.

    \b
    folders  glyphs, in a folder per class
    lines    lines with .gt.txt files, for tesstrain and kraken
    box      pages with Tesseract .box files of glyphs
    wordstr  pages with Tesseract .box files of lines
    page     pages with PAGE XML, for eScriptorium and Transkribus
    alto     pages with ALTO XML
    """
    from paarvai.tasks.ocr import exporting

    finish_command(exporting.export_tamil(collection, out, format, show_progress, force=force))


@click.command()
@click.option(
    "--method",
    type=click.Choice(["auto", "paper"]),
    help="Train only this one.  [default: all that can learn]",
)
@click.option("--activate", is_flag=True, help="Use the new model even if it scores worse.")
@pass_collection()
def train_tamil(collection: Collection, method: str | None, activate: bool) -> None:
    """Train the Tamil readers on the collection's glyphs and lines."""
    from paarvai.tasks.models.lifecycle import train_models

    finish_command(train_models(collection, "tamil", [method] if method else None, activate, show_progress))
