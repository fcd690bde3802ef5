"""Every model version, and every background job."""

import streamlit as st

from paarvai.tasks.models import transfer
from paarvai.ui.jobs import render_job_panel
from paarvai.ui.model_details import render_version_details
from paarvai.ui.page import format_local_time, render_heading
from paarvai.ui.session import get_current_collection
from paarvai.ui.uploads import render_single_file_uploader
from paarvai.workspace.schemas import ENGINE_TITLES

TOPIC = "models"

collection = get_current_collection()
workspace = collection.workspace
render_heading("Models and runs", "A version never changes, and any version can be made active again.")
jobs = workspace.jobs.list_jobs(collection.id)
render_job_panel(collection, TOPIC, *{job.topic for job in jobs if job.state != "done"})
visible_collections = {
    visible.id: visible
    for visible in (*workspace.list_collections(), *workspace.list_collections(trashed=True))
}

with st.container(horizontal=True, vertical_alignment="center"):
    st.subheader("Models", anchor=False)
    show_all = st.toggle("Other collections' too")
    with st.popover("Add from a file", icon=":material/upload:", disabled=not collection.is_owned):
        render_single_file_uploader(collection, TOPIC, "Adding a model", transfer.import_uploaded_models)
all_versions = workspace.models.list_versions()
active_versions = (
    collection.get_active_version(*key)
    for key in {(version.engine, version.method) for version in all_versions}
)
active_ids = {version.id for version in active_versions if version}
versions = [
    version
    for version in all_versions
    if version.collection in (visible_collections if show_all else [collection.id])
    or version.id in active_ids
]
if versions:
    table_column, details_column = st.columns([2, 1], gap="large")
    rows = [
        {
            "Active": version.id in active_ids,
            "Job": ENGINE_TITLES[version.engine],
            "Model": version.title,
            "Made": format_local_time(version.created),
            "How": version.note,
            "Collection": source.name if (source := visible_collections.get(version.collection)) else "",
        }
        for version in versions
    ]
    table = table_column.dataframe(
        rows,
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row-required",
        key=f"versions-{len(rows)}",
    )
    selected = versions[next(iter(table.selection.rows), 0)]
    with details_column.container(border=True):
        source = visible_collections.get(selected.collection, collection)
        render_version_details(collection, selected, selected.id in active_ids, source)
else:
    st.info("This collection uses the shipped models. Training, or saving settings, makes a version here.")

st.subheader("Runs", anchor=False)
if jobs:
    job_rows = [
        {
            "Started": format_local_time(job.created),
            "Run": job.title,
            "State": job.state,
            "Outcome": job.message,
        }
        for job in jobs
    ]
    st.dataframe(job_rows, hide_index=True)
else:
    st.caption("Imports and training run in the background, and are listed here.")
