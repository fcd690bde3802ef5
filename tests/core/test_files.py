"""The behaviour of Windows, macOS and a full disk is injected."""

import errno
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from paarvai.core import files
from paarvai.core.errors import WorkspaceError


@pytest.fixture
def path(tmp_path):
    (tmp_path / "record").write_bytes(b"old")
    return tmp_path / "record"


def inject_sharing_violations(monkeypatch, method_name, failure_count):
    """Make the first `failure_count` calls of a `Path` method fail as Windows does for an open file."""
    original, failures = getattr(Path, method_name), iter(range(failure_count))

    def call(*arguments, **options):
        if next(failures, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return original(*arguments, **options)

    monkeypatch.setattr(files, "_PLATFORM", "win32")
    monkeypatch.setattr(Path, method_name, call)


def test_write_waits_for_a_reader_on_windows(path, monkeypatch):
    inject_sharing_violations(monkeypatch, "replace", 3)
    files.write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


def test_read_waits_for_a_rename_on_windows(path, monkeypatch):
    inject_sharing_violations(monkeypatch, "open", 3)
    assert files.read_file_bytes(path, offset=1) == b"ld"


def test_remove_waits_for_a_reader_on_windows(path, monkeypatch):
    inject_sharing_violations(monkeypatch, "unlink", 3)
    files.remove_file(path)
    assert not path.exists()


def test_write_times_out_and_keeps_the_old_content(path, monkeypatch):
    inject_sharing_violations(monkeypatch, "replace", 10**6)
    monkeypatch.setattr(files, "SHARING_TIMEOUT_SECONDS", 0.02)
    with pytest.raises(WorkspaceError, match="record: Access is denied"):
        files.write_atomically(path, b"new")
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}


@pytest.mark.parametrize(("is_supported", "expected"), [(True, [51, 51]), (False, [51, "fsync"] * 2)])
def test_macos_syncs_file_and_directory_with_full_fsync(path, monkeypatch, is_supported, expected):
    calls = []

    def record_fcntl(descriptor, command):
        calls.append(command)
        if not is_supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(files, "_PLATFORM", "darwin")
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=record_fcntl))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    files.write_atomically(path, b"new")
    assert calls == expected


def test_failed_append_is_truncated(path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    files.append_durably(path, b" first")
    monkeypatch.setattr(files, "_sync_descriptor", raise_disk_full)
    with pytest.raises(WorkspaceError, match="No space left"):
        files.append_durably(path, b" second")
    assert path.read_bytes() == b"old first"
