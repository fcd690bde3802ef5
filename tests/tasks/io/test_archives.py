import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import unicodedata
import zipfile
from types import SimpleNamespace

import pytest

from paarvai.core import limits
from paarvai.core.errors import InputTooLargeError, InvalidInputError
from paarvai.tasks.io import file_names
from paarvai.tasks.io.archives import extract_uploads, extract_zip
from paarvai.tasks.jobs import launcher
from paarvai.tasks.jobs.worker import run_job
from paarvai.tasks.text.importing import import_photos

ICDAR_ROW = "0,0,20,0,20,10,0,10,word"


class MacZipInfo(zipfile.ZipInfo):
    """Decomposed UTF-8, without the flag that says UTF-8."""

    def _encodeFilenameFlags(self):
        return unicodedata.normalize("NFD", self.filename).encode(), self.flag_bits


@pytest.fixture
def write_zip(tmp_path):
    def pack(files, name="set.zip", entry=zipfile.ZipInfo):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            for member, content in files.items():
                archive.writestr(
                    entry(member) if isinstance(member, str) else member, content, zipfile.ZIP_DEFLATED
                )
        return tmp_path / name

    return pack


def list_relative_paths(directory):
    return sorted(str(file.relative_to(directory)) for file in directory.rglob("*") if file.is_file())


@pytest.mark.parametrize("entry", [zipfile.ZipInfo, MacZipInfo])
def test_extract_zip_normalizes_names_and_skips_macos_metadata(write_zip, tmp_path, entry):
    names = ["கோவை/", "கோவை/கொடி 1.JPG", "கோவை/.DS_Store", "__MACOSX/கோவை/._கொடி 1.JPG", "கோவை\\in\\b.txt"]
    extract_zip(write_zip(dict.fromkeys(names, b""), "கோவை.zip", entry), tmp_path / "out")
    assert list_relative_paths(tmp_path / "out") == ["in/b.txt", "கொடி 1.JPG"]


@pytest.mark.parametrize("name", ["../a.png", "in/../../a.png", "..\\a.png"])
def test_extract_zip_rejects_path_traversal(write_zip, tmp_path, name):
    with pytest.raises(InvalidInputError, match="outside the target"):
        extract_zip(write_zip({"good.png": b"", name: b""}), tmp_path / "deep" / "out")
    assert list_relative_paths(tmp_path) == ["set.zip"]


def test_extract_zip_confines_absolute_paths_and_skips_symlinks(write_zip, tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    extract_zip(
        write_zip({link: str(tmp_path), "link/a.png": b"", f"{tmp_path}/b.png": b""}), tmp_path / "out"
    )
    assert list_relative_paths(tmp_path) == sorted(["out/link/a.png", f"out{tmp_path}/b.png", "set.zip"])


@pytest.mark.parametrize(
    "limit", ["MAX_UNPACKED_BYTES", "COMPRESSION_CHECK_MIN_BYTES", "MAX_ZIP_MEMBER_COUNT"]
)
def test_extract_zip_checks_limits_before_extracting(write_zip, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputTooLargeError, match="limit"):
        extract_zip(write_zip({"a.png": b"", "b.png": bytes(3_000_000)}), tmp_path / "out")
    assert list_relative_paths(tmp_path) == ["set.zip"]


def test_extract_zip_stops_at_declared_size(write_zip, tmp_path):
    file = write_zip({"a.png": bytes(1_000_000)})
    file.write_bytes(file.read_bytes().replace((1_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))
    with pytest.raises(InvalidInputError, match="damaged"):
        extract_zip(file, tmp_path / "out")
    assert (tmp_path / "out" / "a.png").stat().st_size <= 10


def test_command_reports_invalid_zip_and_deletes_temporary_directory(
    paarvai, write_zip, make_png, tmp_path, monkeypatch
):
    (temporary_root := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_root))
    good = write_zip({"a.png": make_png(), "a.txt": ICDAR_ROW}, "GOOD.ZIP")
    (tmp_path / "bad.zip").write_bytes(good.read_bytes()[:200])
    result = paarvai("evaluate", "text", tmp_path / "bad.zip", good, "--method", "paper", "--json")
    assert result.exit_code == 1 and "bad.zip: it is not a zip" in result.stderr
    assert list(json.loads(result.stdout)["per_image"]) == [f"{good}/a.png"]
    assert not list(temporary_root.iterdir())


def test_uploaded_zip_is_paired_with_uploaded_labels(workspace, collection, write_zip, make_png, monkeypatch):
    monkeypatch.setattr(launcher, "_launch_worker", lambda *_: None)
    monkeypatch.setattr("paarvai.tasks.jobs.worker._exit_when_cancelled", lambda *_: None)
    files = [
        ("set.zip", write_zip({"a.png": make_png()}).read_bytes()),
        ("a.txt", ICDAR_ROW.encode()),
        ("b.zip", b""),
    ]
    job = launcher.start_job_with_files(collection, "text", "Adding", import_photos, files)
    run_job(workspace, job.id)
    job = workspace.jobs.get(job.id)
    assert "1 picture came with labels" in job.message
    assert [error[:22] for error in job.errors] == ["b.zip: it is not a zip"]


def test_extract_uploads_is_idempotent(write_zip, tmp_path):
    write_zip({"a.png": b""})
    assert extract_uploads(tmp_path) == extract_uploads(tmp_path) == []
    assert list_relative_paths(tmp_path) == ["set/a.png"]


def test_extract_zip_renames_what_windows_forbids(write_zip, tmp_path, monkeypatch):
    archive = write_zip({"aux/CON.png": b"", "C:/what?.txt": b""})
    monkeypatch.setattr(file_names, "sys", SimpleNamespace(platform="win32"))
    extract_zip(archive, tmp_path / "out")
    assert list_relative_paths(tmp_path / "out") == ["C_/what_.txt", "_aux/_CON.png"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="It holds the command on a named pipe.")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL"])
def test_signal_during_import_leaves_no_extracted_files(write_zip, make_png, tmp_path, signal_name):
    (temporary_root := tmp_path / "tmp").mkdir()
    os.mkfifo(pipe := tmp_path / "b.png")
    command = [sys.executable, "-m", "paarvai", "import", "text", write_zip({"a.png": make_png()}), pipe]
    environment = {**os.environ, "TMPDIR": str(temporary_root)}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process, pipe.open("wb"):
        assert list(temporary_root.rglob("a.png"))
        os.killpg(process.pid, getattr(signal, signal_name))
        process.wait()
    deadline = time.monotonic() + (30 if signal_name == "SIGKILL" else 0)
    while list(temporary_root.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
