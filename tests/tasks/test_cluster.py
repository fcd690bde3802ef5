"""A real Dask cluster on loopback, whose workers can open neither the workspace nor the input files."""

import socket
import subprocess
import sys

import pytest
from distributed import Client, LocalCluster
from PIL import Image

from paarvai.core.errors import ClusterError
from paarvai.core.progress import ignore_progress
from paarvai.imaging.encode import png
from paarvai.synth.decks import generate_deck
from paarvai.tasks import cluster
from paarvai.tasks.cluster import on_cluster
from paarvai.tasks.jobs.parallel import WORKER_CRASH_MESSAGE, run_batch
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.ocr.models import get_pretrained_model
from paarvai.tasks.text import training as text_training
from paarvai.tasks.text.detection import find_text
from tests.printed import LINES, generate_scan

WORKER_SCRIPT = """
import asyncio, sys
from distributed import Worker

address, forbidden, own_folder = sys.argv[1:]

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).startswith(forbidden + "/test_"):
        raise SystemError(f"a worker opened {arguments[0]}")

async def serve():
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    async with Worker(address, nthreads=1, local_directory=own_folder, death_timeout=60, **private) as worker:
        await worker.finished()

sys.addaudithook(refuse)
asyncio.run(serve())
"""


def start_scheduler():
    loopback_options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=loopback_options
    )


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with start_scheduler() as local, Client(local, set_as_default=False) as client:
        directory = tmp_path_factory.mktemp("workers")
        command = [
            sys.executable,
            "-c",
            WORKER_SCRIPT,
            local.scheduler_address,
            tmp_path_factory.getbasetemp(),
            directory,
        ]
        local.running = [
            subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL) for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=300)
            local.client = client
            yield local
        finally:
            for process in local.running:
                process.kill()
                process.wait()


@pytest.fixture(autouse=True)
def extend_connect_timeout(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 120)


def read_directory(directory):
    return {file.name: file.read_bytes() for file in directory.iterdir()}


def run_locally_and_on_cluster(paarvai, dask, directory, *arguments):
    """The command's results, which must be the same on the cluster."""
    local_result = paarvai(*arguments, "--out", directory / "here")
    cluster_result = paarvai(*arguments, "--out", directory / "there", "--scheduler", dask.scheduler_address)
    assert (local_result.exit_code, local_result.stderr) == (cluster_result.exit_code, cluster_result.stderr)
    assert read_directory(directory / "here") == read_directory(directory / "there")
    return read_directory(directory / "there"), cluster_result.stderr


def activate_custom_text_model(collection):
    text_training.save_settings(collection, "auto", "", {"threshold": 0.37})


def write_book(file, pages):
    first, *rest = (Image.fromarray(generate_scan(LINES[n % 3 : n % 3 + 1], dpi=60)) for n in range(pages))
    first.save(file, save_all=True, append_images=rest)
    return file


def test_find_on_cluster_uses_active_model(paarvai, dask, collection, make_png, tmp_path):
    activate_custom_text_model(collection)
    (tmp_path / "a.png").write_bytes(png(generate_scan(LINES[:1], dpi=60)))
    (tmp_path / "cut.png").write_bytes(make_png()[:500])
    files = tmp_path / "a.png", tmp_path / "cut.png", write_book(tmp_path / "book.pdf", 2)
    results, messages = run_locally_and_on_cluster(paarvai, dask, tmp_path, "find", *files)
    assert len(results) == 6 and b'"threshold": 0.37' in results["a.json"]
    assert "cut.png: the picture is damaged" in messages


def test_read_on_cluster_uses_active_model(paarvai, dask, collection, tmp_path):
    save_parameters(collection, get_pretrained_model("auto"), {"language_weight": 0.45})
    (tmp_path / "a.png").write_bytes(png(generate_scan(LINES[:2])))
    results, messages = run_locally_and_on_cluster(paarvai, dask, tmp_path, "read", tmp_path / "a.png")
    assert results["a.txt"].decode().splitlines() == list(LINES[:2])
    assert "auto v1" in messages


def test_slides_add_on_cluster_matches_local_result(paarvai, dask, tmp_path, monkeypatch):
    (tmp_path / "deck.pdf").write_bytes(generate_deck(0, 3))
    add = ("slides", "add", tmp_path / "deck.pdf", "--store")
    assert paarvai(*add, tmp_path / "here").exit_code == 0
    monkeypatch.setattr(
        "paarvai.tasks.slides.library.compute_page_signatures", None
    )  # only a worker can do it now
    assert paarvai(*add, tmp_path / "there", "--scheduler", dask.scheduler_address).exit_code == 0
    local_result, cluster_result = (
        read_directory(tmp_path / store / "cache" / "slide-signatures") for store in ("here", "there")
    )
    assert local_result and local_result == cluster_result


def test_file_is_uploaded_once_and_survives_worker_death(dask, collection, tmp_path, monkeypatch):
    activate_custom_text_model(collection)
    file, uploaded, read_file = write_book(tmp_path / "book.tif", 10), [], cluster.read_file
    find_text(collection, [file], tmp_path / "here", "auto")
    monkeypatch.setattr(cluster, "read_file", lambda path: uploaded.append(path.name) or read_file(path))

    def kill_first_worker(fraction, message):
        if fraction == 0.1:
            dask.running[0].kill()

    with on_cluster(dask.scheduler_address):
        result = find_text(collection, [file], tmp_path / "there", "auto", kill_first_worker)
    assert dask.running[0].wait(60) and not result.errors
    assert read_directory(tmp_path / "here") == read_directory(tmp_path / "there")
    assert uploaded.count("book.tif") == uploaded.count("model.npz") == 1


def test_worker_with_other_release_is_rejected(dask, monkeypatch):
    monkeypatch.setattr(cluster, "RELEASE", "0.0")
    with pytest.raises(ClusterError, match="must be the same"), on_cluster(dask.scheduler_address):
        list(run_batch(abs, [1], ignore_progress, "", allow_cluster=True))


@pytest.mark.parametrize(("closed", "reason"), [(False, "no worker"), (True, "stopped answering")])
def test_unusable_cluster_raises_cluster_error(monkeypatch, closed, reason):
    monkeypatch.setattr(cluster, "WORKER_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 10)
    with (
        start_scheduler() as local,
        pytest.raises(ClusterError, match=reason),
        on_cluster(local.scheduler_address),
    ):
        if closed:
            local.close()
        list(run_batch(abs, [1], ignore_progress, "", allow_cluster=True))


@pytest.mark.parametrize("has_extra", [True, False])
def test_missing_scheduler_or_extra_is_reported(paarvai, tmp_path, monkeypatch, has_extra):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 0.2)
    if not has_extra:
        monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.socket() as reserved:  # bound but not listening, so nobody else can answer there
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        result = paarvai("find", tmp_path, "--out", tmp_path, "--scheduler", address)
    assert result.exit_code == 1
    assert (f"No Dask scheduler answers at {address}" if has_extra else "dask extra") in result.stderr


def test_run_batch_isolates_input_that_crashes_process(monkeypatch):
    monkeypatch.setenv("PAARVAI_JOBS", "2")
    inputs = ["1", "__import__('os')._exit(1)", "3"]
    results = [result for _, result in run_batch(eval, inputs, ignore_progress, "", min_inputs_per_process=1)]
    assert [str(result) for result in results] == ["1", WORKER_CRASH_MESSAGE, "3"]
