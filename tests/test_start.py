"""start.py, run in a copy of the checkout's top level with a mock uv that logs its calls."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MOCK_UV = """#!/bin/sh
echo "$*" >> "$CHECKOUT/calls"
case "$*" in
venv*) rm -rf "$CHECKOUT/.venv"; cp -R "$CHECKOUT/template" "$CHECKOUT/.venv" ;;
*--excludes*) test ! -e "$CHECKOUT/offline" ;;
*) test ! -e "$CHECKOUT/no-compiler" ;;
esac
"""

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The mock programs are shell scripts")


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for name in ("start.py", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    write_script(tmp_path / "tools/uv", MOCK_UV)
    write_script(tmp_path / "template/bin/python", "#!/bin/sh\necho Python 3.14.2")
    write_script(tmp_path / "template/bin/paarvai", '#!/bin/sh\necho started "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=os.pathsep)
    monkeypatch.setenv("CHECKOUT", str(tmp_path))
    return tmp_path


def run_start(checkout, *arguments):
    """Return the finished process and the uv calls that it made."""
    (checkout / "calls").write_text("")
    command = [sys.executable, checkout / "start.py", *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    return process, (checkout / "calls").read_text().splitlines()


@pytest.mark.parametrize("old_version", ["3.13.0", "3.15.1", None])
def test_start_replaces_environment_of_another_python_once(checkout, old_version):
    if old_version:
        write_script(checkout / ".venv/bin/python", f"#!/bin/sh\necho Python {old_version}")
    process, calls = run_start(checkout, "--port", "9000")
    assert process.stdout == "started --port 9000\n"
    assert calls[0].startswith("venv --clear --python 3.14")
    assert run_start(checkout)[1] == []


def test_start_without_compiler_runs_and_does_not_build_again(checkout):
    (checkout / "no-compiler").touch()
    process, calls = run_start(checkout)
    assert process.stdout == "started\n"
    assert ["--excludes" in call for call in calls[1:]] == [True, False]
    assert run_start(checkout)[1] == []


def test_failed_installation_is_reported_and_retried(checkout):
    (checkout / "offline").touch()
    process, _ = run_start(checkout)
    assert (process.returncode, process.stdout) == (1, "")
    assert "Installation failed" in process.stderr
    (checkout / "offline").unlink()
    assert run_start(checkout)[0].stdout == "started\n"


def test_extra_is_installed_again_when_dependencies_change(checkout):
    run_start(checkout, "--install", "dev")
    assert run_start(checkout)[1] == []
    (checkout / "pyproject.toml").write_text("changed")
    assert ".[dev]" in run_start(checkout, "--install", "dev")[1][0]
