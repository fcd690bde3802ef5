"""Upload widgets that pass their files to a background job."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import streamlit as st

from paarvai.tasks.jobs import launcher
from paarvai.workspace.collection import Collection


def receive_uploads(collection: Collection, suffixes: Iterable[str], key: str = "upload") -> Path | None:
    """Render uploaders for files with `suffixes`, zips and a directory.

    Returns:
        On the one run in which files arrive, the directory that they were saved in. Otherwise None.
    """
    generation = st.session_state.get(
        f"{key}-generation", 0
    )  # a new key clears a widget and frees its memory
    files_tab, directory_tab = st.tabs(["Files", "A folder"])
    files = files_tab.file_uploader(
        "Files",
        sorted({*suffixes, ".zip"}),
        True,
        key=f"{key}-files-{generation}",
        label_visibility="collapsed",
    )
    directory_files = directory_tab.file_uploader(
        "A folder", None, "directory", key=f"{key}-directory-{generation}", label_visibility="collapsed"
    )
    if not (uploads := files or directory_files):
        return None
    st.session_state[f"{key}-generation"] = generation + 1
    return launcher.save_uploads(collection.workspace, ((file.name, file.getvalue()) for file in uploads))


def render_uploader(
    collection: Collection,
    topic: str,
    title: str,
    task: launcher.Task,
    suffixes: Iterable[str],
    key: str = "upload",
    **arguments: Any,
) -> None:
    """Render uploaders, and start the job `task(collection, paths=..., **arguments)` when files arrive."""
    if directory := receive_uploads(collection, suffixes, key):
        launcher.start_job(collection, topic, title, task, uploads=directory.name, **arguments)
        st.rerun()


def render_single_file_uploader(collection: Collection, topic: str, title: str, task: launcher.Task) -> None:
    """Like `render_uploader`, for one file of any suffix. `task` detects its format from the content."""
    generation = st.session_state.get(f"{topic}-generation", 0)
    if file := st.file_uploader(title, key=f"{topic}-file-{generation}", label_visibility="collapsed"):
        launcher.start_job_with_files(collection, topic, title, task, [(file.name, file.getvalue())])
        st.session_state[f"{topic}-generation"] = generation + 1
        st.rerun()
