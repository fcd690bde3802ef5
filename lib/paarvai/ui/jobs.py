"""The job panel: progress and Cancel while a job is active, and its outcome afterwards."""

import streamlit as st

from paarvai.tasks.jobs import launcher
from paarvai.tasks.result import format_count
from paarvai.ui.markdown import escape_markdown
from paarvai.ui.polling import render_job_progress
from paarvai.workspace import users
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import Job
from paarvai.workspace.store import Workspace

MAX_DISPLAYED_ERRORS = 500
MAX_UNSCROLLED_ERRORS = 5
ERROR_LIST_HEIGHT = 160


def render_job_panel(collection: Collection, *topics: str, global_topic: str = "") -> bool:
    """Show the jobs of `collection` on `topics`. The page reruns when one ends.

    Other users' jobs are shown only while active. A success is shown as a toast. A failure stays until
    it is dismissed or the same task succeeds.

    Args:
        collection: The page's collection.
        topics: The job topics that concern the page.
        global_topic: A topic on which the user's jobs are shown whatever their collection.

    Returns:
        Whether any of the jobs is active.
    """
    workspace, user = collection.workspace, users.get_current_user()
    jobs = [
        job
        for job in workspace.jobs.list_jobs()
        if job.topic == global_topic or (job.collection == collection.id and job.topic in topics)
        if job.username == user.name or (job.is_active and job.topic != global_topic)
    ]
    failed_jobs = []
    for job in jobs:
        if job.is_active or job.dismissed or job.is_superseded_by(jobs):
            continue
        if job.state != "done" or job.errors:
            failed_jobs.append(job)
        else:
            st.toast(escape_markdown(job.message), icon=":material/check_circle:", duration="long")
            workspace.jobs.update(job.id, dismissed=True)
    active_jobs = [job for job in jobs if job.is_active]
    with st.container(key="jobs"):  # always present, so that later elements keep their position and state
        for job in active_jobs:
            _render_active_job(workspace, job, can_cancel=user.is_host or user.name == job.username)
        for job in failed_jobs:
            _render_failure(workspace, job)
    return bool(active_jobs)


def _render_active_job(workspace: Workspace, job: Job, can_cancel: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True, key=f"active-job-{job.id}"):
        render_job_progress(job)
        if can_cancel:
            st.button("Cancel", key=f"cancel-{job.id}", on_click=launcher.cancel_job, args=(workspace, job))


def _render_failure(workspace: Workspace, job: Job) -> None:
    outcome = {
        "done": f"{job.message} {format_count(len(job.errors), 'file')} had a problem:",
        "failed": job.message,
        "cancelled": "Cancelled. What was finished is kept.",
        "interrupted": "Interrupted. What was finished is kept.",
    }[job.state]
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            text = (
                f":orange[:material/warning:] **{escape_markdown(job.title)}** · {escape_markdown(outcome)}"
            )
            st.markdown(text, width="stretch")
            arguments = (workspace, job)
            if job.state != "done":
                label = "Try again" if job.state == "failed" else "Resume"
                st.button(label, key=f"resume-{job.id}", on_click=launcher.resume_job, args=arguments)
            st.button("Dismiss", key=f"dismiss-{job.id}", on_click=launcher.dismiss_job, args=arguments)
        if job.errors:
            st.code(
                "\n".join(job.errors[:MAX_DISPLAYED_ERRORS]),
                language=None,
                wrap_lines=True,
                height=ERROR_LIST_HEIGHT if len(job.errors) > MAX_UNSCROLLED_ERRORS else "content",
            )
