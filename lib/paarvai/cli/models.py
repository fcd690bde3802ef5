"""The commands that write a model to a file, and add one from a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from paarvai.cli.common import finish_command, force_option, pass_collection, show_progress
from paarvai.core.errors import NotFoundError

if TYPE_CHECKING:
    from paarvai.workspace.collection import Collection


@click.command()
@click.argument("engine", type=click.Choice(["text", "slides", "tamil"]))
@click.option("--method", type=click.Choice(["auto", "measures", "paper"]), default="auto", show_default=True)
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["paarvai", "onnx"]),
    default="paarvai",
    show_default=True,
    help="onnx runs in plain onnxruntime, and is for the text method auto.",
)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, such as mine.paarvai-model.",
)
@force_option
@pass_collection()
def export_model(
    collection: Collection, engine: str, method: str, file_format: str, out: Path, force: bool
) -> None:
    """Write the collection's active model to one file."""
    from paarvai.tasks.io.output_directory import guard_output_file
    from paarvai.tasks.models import transfer
    from paarvai.tasks.models.reference import ModelReference

    reference = ModelReference.from_active(collection, engine, method)
    with guard_output_file(collection.workspace, out, force):
        if file_format == "onnx":
            result = transfer.export_onnx(reference, out)
        elif version := reference.get_version(collection):
            result = transfer.export_model(collection, version, out)
        else:
            raise NotFoundError(
                f"“{collection.name}” has no {engine} model of its own for the method {method}."
            )
    finish_command(result)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--activate", is_flag=True, help="Use it in the collection from now on.")
@pass_collection(create=True)
def import_model(collection: Collection, file: Path, activate: bool) -> None:
    """Add a model from its file."""
    from paarvai.tasks.models import transfer

    finish_command(transfer.import_model(collection, file, activate, show_progress))
