"""The `paarvai` command. Command modules import their tasks only when run, to keep `--help` quick."""

import io
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Any

import click

from paarvai.cli import glyphs, models, reading, serve, slides, text, trash, workspace
from paarvai.cli.common import workspace_options
from paarvai.core.errors import PaarvaiError

_PEM_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class ErrorReportingGroup(click.Group):
    """Prints a PaarvaiError as its message, without a traceback."""

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except PaarvaiError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    "paarvai",
    ErrorReportingGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), help="The port.  [default: the first free from 8501]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option("--certfile", type=_PEM_FILE, help="Serve HTTPS with this PEM certificate.")
@click.option("--keyfile", type=_PEM_FILE, help="The certificate's private key.")
@click.version_option(package_name="paarvai")
@workspace_options
@click.pass_context
def main(
    context: click.Context,
    host: str,
    port: int | None,
    no_browser: bool,
    certfile: Path | None,
    keyfile: Path | None,
) -> None:
    """A workbench for document images. With no command, it starts the app."""
    from paarvai.workspace import users

    _use_utf8_output()
    if context.invoked_subcommand is None:
        serve.start_app(host, port, not no_browser, context.meta.get("collection"), certfile, keyfile)
    else:
        users.set_current_user(users.HOST)
        _exit_on_sigterm(context)


def _use_utf8_output() -> None:
    """Write UTF-8 in any locale. A file name that the locale could not decode is written as its bytes."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=sys.getfilesystemencodeerrors())


def _exit_on_sigterm(context: click.Context) -> None:
    """Until the command ends, turn SIGTERM into SystemExit, so that temporary files are deleted."""
    if threading.current_thread() is threading.main_thread():
        previous_handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        context.call_on_close(partial(signal.signal, signal.SIGTERM, previous_handler))


def _add_group(name: str, summary: str, **commands: click.Command) -> None:
    main.add_command(workspace_options(click.Group(name, commands, help=summary)))  # type: ignore[arg-type]


main.add_command(text.find)
main.add_command(reading.read)
main.add_command(slides.slides)
main.add_command(workspace.backup)
main.add_command(workspace.restore)
main.add_command(trash.empty_trash)
_add_group(
    "import",
    "Add images with the label files beside them.",
    text=text.import_text,
    tamil=glyphs.import_tamil,
    model=models.import_model,
)
_add_group(
    "export",
    "Write labels and images for other tools.",
    text=text.export_text,
    tamil=glyphs.export_tamil,
    model=models.export_model,
)
_add_group("train", "Learn from the collection's labels.", text=text.train_text, tamil=glyphs.train_tamil)
_add_group(
    "evaluate",
    "Score a method on a labelled directory.",
    text=text.evaluate_text,
    tamil=reading.evaluate_tamil,
    slides=slides.evaluate_slides,
)
