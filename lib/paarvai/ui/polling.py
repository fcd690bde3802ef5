"""Reruns that follow background work.

The browser polls a route, and requests a rerun only while the page is idle. Do not use
`st.fragment(run_every=...)`: a tick that meets a change of page draws into the old page's layout, and the
front end then fails with "Bad delta path index".
"""

from typing import Any

import streamlit as st

from paarvai.server import urls
from paarvai.server.routes.status import serialize_job_status
from paarvai.ui.components import load_component
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import Job


def render_job_progress(job: Job) -> None:
    """Show a live progress bar for `job`, and rerun the page when it ends."""
    _mount_poller(f"job-{job.id}", f"/jobs/{job.collection}/{job.id}", serialize_job_status(job), job.title)


def watch_item_count(collection: Collection, store_name: str, item_count: int) -> None:
    """Rerun the page when the item store `store_name` no longer has `item_count` items."""
    with st.container(key="hidden-item-count"):
        _mount_poller("item-count", f"/items/{collection.id}/{store_name}/count", {"value": item_count})


def _mount_poller(key: str, path: str, status: dict[str, Any], title: str = "") -> None:
    data = {"url": urls.build_api_url(path), "status": status, "title": title}
    load_component("poller")(key=key, data=data, on_outdated_change=lambda: None)
