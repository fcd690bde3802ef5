"""The command that empties the trash."""

import click

from paarvai.cli.common import finish_command, workspace_options


@click.command()
@click.option("--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation.")
@workspace_options
def empty_trash(is_confirmed: bool) -> None:
    """Delete everything in the trash for good.

    With --collection, only that collection's trashed pictures and recordings are deleted.
    """
    from dataclasses import replace

    from paarvai.tasks import trash
    from paarvai.tasks.result import TaskResult
    from paarvai.workspace.store import Workspace
    from paarvai.workspace.trash import list_trash

    workspace = Workspace()
    if name := click.get_current_context().meta.get("collection"):
        contents = replace(list_trash(workspace, [workspace.collection(name)]), collections=[])
    else:
        contents = list_trash(workspace, workspace.list_collections())
    if not contents:
        return finish_command(TaskResult("The trash is empty."))
    click.echo("\n".join(trash.describe_trash(contents)), err=True)
    if not is_confirmed:
        click.confirm("Delete these, with their labels? This cannot be undone.", abort=True, err=True)
    finish_command(trash.empty_trash(workspace, contents))
