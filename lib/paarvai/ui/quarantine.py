"""The notice that tells the host which records were corrupt."""

from contextlib import suppress
from pathlib import Path

import streamlit as st

from paarvai.core.errors import NotFoundError
from paarvai.ui.markdown import escape_markdown
from paarvai.workspace import quarantine
from paarvai.workspace.store import Workspace

MAX_LISTED_COUNT = 8


def render_quarantine_notice(workspace: Workspace) -> None:
    if not (paths := quarantine.list_unacknowledged(workspace.root)):
        return
    descriptions = [_describe_record(workspace, path) for path in paths[:MAX_LISTED_COUNT]]
    if len(paths) > MAX_LISTED_COUNT:
        descriptions.append(f"and {len(paths) - MAX_LISTED_COUNT:,} more")
    bullets = "".join(f"\n- {escape_markdown(description)}" for description in descriptions)
    directory = escape_markdown(str(workspace.root / quarantine.QUARANTINE_DIRECTORY))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(
            f"These records were damaged, and are set aside in {directory}. The rest is open.{bullets}"
        )
        st.button(
            "Dismiss", key="dismiss-damage", on_click=quarantine.acknowledge_all, args=(workspace.root,)
        )


def _describe_record(workspace: Workspace, path: Path) -> str:
    """Return what the record at the workspace-relative `path` means to the user."""
    match path.parts:
        case ("collections", collection_id, "labels", _, _):
            with suppress(NotFoundError):
                collection = workspace.get_collection_by_id(collection_id)
                if item := collection.find_item(path.stem):
                    return f"The labels of {item.title} in “{collection.name}”. Those still whole are kept."
        case ("collections", _, "items", _, _):
            return f"A picture's entry, {path}. Add the file again, and its labels return."
        case ("models", _, _):
            return f"A model version, {path}. Where it was active, the shipped model stands in."
    return str(path)
