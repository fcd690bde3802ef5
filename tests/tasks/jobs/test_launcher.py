import inspect
import os
import time
from types import SimpleNamespace

import psutil
import pytest

from paarvai.core.errors import InvalidInputError, NotFoundError
from paarvai.core.progress import ignore_progress
from paarvai.imaging.decode import read_page_sizes
from paarvai.tasks.io import processes
from paarvai.tasks.jobs import launcher, registry
from paarvai.tasks.jobs.parallel import run_batch
from paarvai.tasks.text.importing import import_photos


def wait_for_state(workspace, job, *states):
    deadline = time.monotonic() + 60
    while (job := workspace.jobs.get(job.id)).state not in states:
        assert time.monotonic() < deadline, job
        time.sleep(0.02)
    return job


def test_uploads_stay_in_upload_directory_and_invalid_file_is_reported(workspace, collection, make_png):
    files = [
        ("a.png", make_png(0)),
        ("a.png", make_png(1)),
        ("../../../b.png", make_png(2)),
        ("bad.jpg", b"?"),
    ]
    job = launcher.start_job_with_files(collection, "t", "Adding", import_photos, files)
    job = wait_for_state(workspace, job, "done", "failed")
    assert (job.message, job.errors) == (
        "Added 3 pictures.",
        ["bad.jpg: it is not a picture in a known format"],
    )
    assert not list(workspace.root.parent.rglob("b.png"))


def test_failed_job_is_superseded_by_success_with_same_arguments(workspace, collection, make_png, tmp_path):
    (directory := tmp_path / "in").mkdir()

    def run_add_job(text_classes):
        job = launcher.start_job(
            collection, "t", "Adding", import_photos, paths=[str(directory)], text_classes=text_classes
        )
        return wait_for_state(workspace, job, "done", "failed")

    failed = run_add_job(None)
    assert failed.message == "There are no pictures or PDFs there."
    (directory / "a.png").write_bytes(make_png())
    assert not failed.is_superseded_by([failed, run_add_job(["*"])])
    assert failed.is_superseded_by([run_add_job(None)])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="It holds the job on a named pipe.")
@pytest.mark.parametrize("final_state", ["cancelled", "interrupted"])
def test_stopped_job_keeps_results_and_resumes(workspace, collection, make_png, tmp_path, final_state):
    first, second = tmp_path / "1.png", tmp_path / "2.png"
    first.write_bytes(make_png(1))
    os.mkfifo(second)
    job = launcher.start_job(collection, "t", "Adding", import_photos, paths=[str(first), str(second)])
    with second.open("wb"):  # opens once the job is reading it
        assert workspace.jobs.get(job.id).state == "running"
        [worker] = [
            p for p in psutil.Process().children() if p.status() != "zombie" and job.id in p.cmdline()
        ]
        launcher.cancel_job(workspace, job) if final_state == "cancelled" else worker.kill()
        worker.wait()
    assert workspace.jobs.get(job.id).state == final_state
    assert len(collection.get_item_store("photos").list_items()) == 1

    second.unlink()
    second.write_bytes(make_png(2))
    launcher.resume_job(workspace, job)
    assert wait_for_state(workspace, job, "done", "failed").message == "Added 1 picture. Already here: 1."
    assert len(collection.get_item_store("photos").list_items()) == 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_run_batch_preserves_order_and_continues_after_invalid_input(make_png, monkeypatch, jobs):
    monkeypatch.setenv("PAARVAI_JOBS", jobs)
    inputs = [b"?", *(make_png(size=(width, 20)) for width in range(20, 30))]
    error, *rest = (
        result
        for _, result in run_batch(read_page_sizes, inputs, ignore_progress, "", min_inputs_per_process=1)
    )
    assert isinstance(error, InvalidInputError)
    assert rest == [[(width, 20)] for width in range(20, 30)]


@pytest.mark.parametrize(("platform", "expected"), [("win32", (False, 0x08000200)), ("darwin", (True, 0))])
def test_detached_process_uses_the_platforms_mechanism(monkeypatch, platform, expected):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(processes.subprocess, "Popen", lambda command, **options: options)
    options = processes.start_detached_process(["python"], 0, 1)
    assert (options["start_new_session"], options["creationflags"]) == expected


@pytest.mark.parametrize("task_id", registry.TASK_LOCATIONS)
def test_registered_task_resolves_and_accepts_progress(task_id):
    task = registry.load_task(task_id)
    assert registry.get_task_id(task) == task_id
    assert "progress" in inspect.signature(task).parameters


def test_unregistered_task_is_rejected():
    with pytest.raises(LookupError, match="not listed"):
        registry.get_task_id(run_batch)
    with pytest.raises(NotFoundError, match=r"'jobs\.parallel:run_batch'"):
        registry.load_task("jobs.parallel:run_batch")
