"""What the commands share: options, zip arguments, progress on stderr and the exit status."""

import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paarvai.core.errors import PaarvaiError
from paarvai.core.threads import set_job_limit

if TYPE_CHECKING:
    from paarvai.tasks.result import TaskResult

CommandFunction = Callable[..., Any]

_CLEAR_LINE = "\r\033[K"

paths_argument = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The directory for the results.",
)
force_option = click.option(
    "--force", is_flag=True, help="Also replace files that Paarvai did not write, or that were edited since."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")


def scheduler_option(command: CommandFunction) -> CommandFunction:
    """Add `--scheduler`, which runs the command's batches on a Dask cluster."""

    @click.option("--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address.")
    @functools.wraps(command)
    def run_on_cluster(scheduler: str | None, **options: Any) -> None:
        if not scheduler:
            return command(**options)
        from paarvai.tasks.cluster import on_cluster

        with on_cluster(scheduler):
            command(**options)

    return run_on_cluster


def workspace_options(command: CommandFunction) -> CommandFunction:
    """Add `--store`, `--collection` and `--jobs`, which may precede or follow a command's name."""

    def apply_option(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value is None:
            return
        if option.name == "jobs":
            set_job_limit(value)
        elif option.name == "store":
            os.environ["PAARVAI_STORE"] = str(Path(value).expanduser().resolve())
        else:
            context.meta["collection"] = value

    option = functools.partial(click.option, expose_value=False, callback=apply_option)
    for decorate in (
        option(
            "--jobs", type=click.IntRange(1), envvar="PAARVAI_JOBS", metavar="N", help="Use at most N cores."
        ),
        option("--collection", metavar="NAME", help="The collection to work in.  [default: default]"),
        option("--store", metavar="DIR", help="The workspace directory."),
    ):
        command = decorate(command)
    return command


def pass_collection(create: bool = False) -> Callable[[CommandFunction], CommandFunction]:
    """Add the workspace options, and pass the collection, created if `create`, as the first argument."""

    def decorate(command: CommandFunction) -> CommandFunction:
        @functools.wraps(command)
        def run_with_collection(**options: Any) -> None:
            from paarvai.workspace.store import DEFAULT_COLLECTION, Workspace

            name = click.get_current_context().meta.get("collection", DEFAULT_COLLECTION)
            with _extract_archive_arguments(options):
                command(Workspace().collection(name, create), **options)

        return workspace_options(run_with_collection)

    return decorate


@contextmanager
def _extract_archive_arguments(options: dict[str, Any]) -> Iterator[None]:
    """Replace the zips in `paths`, or in the single path argument `directory`, with their content."""
    from paarvai.tasks.io.archives import extract_archives

    with extract_archives(options.get("paths") or filter(None, [options.get("directory")])) as extracted:
        click.get_current_context().meta["archives"] = extracted
        if "paths" in options:
            options["paths"] = extracted.paths
        elif extracted.archives:
            children = list(extracted.paths[0].iterdir())
            options["directory"] = (
                children[0] if len(children) == 1 and children[0].is_dir() else extracted.paths[0]
            )
        try:
            yield
        except PaarvaiError as error:
            message = "\n".join([*extracted.errors, extracted.restore_archive_names(str(error))])
            raise type(error)(message) from error


def show_progress(fraction: float, message: str) -> None:
    """Overwrite the current line of stderr with the progress, if stderr is a terminal."""
    if sys.stderr.isatty():
        click.echo(f"{_CLEAR_LINE}{fraction:4.0%}  {message}", err=True, nl=False)


def finish_command(result: TaskResult, output: str = "") -> None:
    """Print `output` on stdout and `result` on stderr, and exit with status 1 if any input failed."""
    from paarvai.tasks.io.archives import ExtractedArchives

    if sys.stderr.isatty():
        click.echo(_CLEAR_LINE, err=True, nl=False)
    extracted = click.get_current_context().meta.get("archives", ExtractedArchives())
    if output:
        click.echo(extracted.restore_archive_names(output))
    for line in (*extracted.errors, *result.errors, result.message):
        click.echo(extracted.restore_archive_names(line), err=True)
    if extracted.errors or result.errors:
        sys.exit(1)
