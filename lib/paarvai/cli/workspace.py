"""The commands that back up and restore a workspace."""

from pathlib import Path

import click

from paarvai.cli.common import finish_command, show_progress, workspace_options
from paarvai.core.errors import InvalidInputError

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("path", type=OUTPUT_FILE, metavar="FILE")
@click.option("--force", is_flag=True, help="Replace FILE even if it is not a backup of this workspace.")
@workspace_options
def backup(path: Path, force: bool) -> None:
    """Write the whole workspace to one file, such as work.paarvai-backup."""
    from paarvai.tasks.backups import back_up_workspace
    from paarvai.workspace.location import get_default_store_path
    from paarvai.workspace.store import Workspace

    if not (root := get_default_store_path()).is_dir():  # a mistyped --store must not give an empty backup
        raise InvalidInputError(f"There is no workspace at {root}.")
    finish_command(back_up_workspace(Workspace(), path, show_progress, force))


@click.command()
@click.argument("path", type=EXISTING_FILE, metavar="FILE")
@workspace_options
def restore(path: Path) -> None:
    """Add a backup's collections and models to the workspace. Nothing there is replaced."""
    from paarvai.tasks.backups import restore_workspace
    from paarvai.workspace.store import Workspace

    finish_command(restore_workspace(Workspace(), path, show_progress))
