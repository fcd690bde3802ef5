"""Install Paarvai into `.venv` if necessary, and run it.

    python start.py [ARGUMENT...]       install, then run `paarvai ARGUMENT...`
    python start.py --install [EXTRA]   only install, optionally with an extra such as `dev`

Any Python from 3.9 runs this script. uv provides the interpreter that `.python-version` names.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".uv"
# It has no wheel for this Python, and only glyph training imports it.
SOURCE_ONLY_PACKAGE = "hmmlearn"


def get_executable(environment: Path, name: str) -> Path:
    """Return the path of the program `name` in a virtual environment."""
    return environment / "Scripts" / f"{name}.exe" if os.name == "nt" else environment / "bin" / name


def ensure_uv() -> str:
    """Return the path of uv: the one on PATH, or one that pip installs into UV_ENVIRONMENT."""
    if uv := shutil.which("uv"):
        return uv
    private_uv = get_executable(UV_ENVIRONMENT, "uv")
    if not private_uv.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", UV_ENVIRONMENT], check=True)
        python = get_executable(UV_ENVIRONMENT, "python")
        subprocess.run([python, "-m", "pip", "install", "--quiet", "uv"], check=True)
    return str(private_uv)


def ensure_environment() -> None:
    """Create ENVIRONMENT, replacing one whose interpreter is missing or has another version."""
    version = (ROOT / ".python-version").read_text().strip()
    with suppress(OSError):
        command = [str(get_executable(ENVIRONMENT, "python")), "--version"]
        if subprocess.run(command, capture_output=True, text=True).stdout.startswith(f"Python {version}."):
            return
    subprocess.run([ensure_uv(), "venv", "--clear", "--python", version, ENVIRONMENT], check=True)


def install_project(extra: str = "") -> None:
    """Install the project and `extra`, unless they are installed from the current pyproject.toml.

    If SOURCE_ONLY_PACKAGE fails to build, everything else is installed.
    """
    ensure_environment()
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    stamp_directory = ENVIRONMENT / f"installed-{digest}"
    if (stamp_directory / (extra or "app")).exists():
        return
    print("Installing Paarvai and its libraries into .venv. This takes about a minute.", file=sys.stderr)
    install = [ensure_uv(), "pip", "install", "--quiet", "--compile-bytecode", "--python", str(ENVIRONMENT)]
    install += ["--editable", f".[{extra}]" if extra else "."]
    (ENVIRONMENT / "excludes.txt").write_text(SOURCE_ONLY_PACKAGE)
    subprocess.run([*install, "--excludes", f"{ENVIRONMENT.name}/excludes.txt"], cwd=ROOT, check=True)
    with (ENVIRONMENT / "build.log").open("wb") as log:
        subprocess.run(install, cwd=ROOT, stdout=log, stderr=log)
    stamp_directory.mkdir(exist_ok=True)
    for name in ("app", extra or "app"):
        (stamp_directory / name).touch()


def main(arguments: list[str]) -> int:
    """Run the script, and return its exit status."""
    install_only = arguments[:1] == ["--install"]
    try:
        install_project(*arguments[1:2] if install_only else ())
        return 0 if install_only else subprocess.call([get_executable(ENVIRONMENT, "paarvai"), *arguments])
    except subprocess.CalledProcessError as error:
        print(f"Installation failed at: {' '.join(map(str, error.cmd))}", file=sys.stderr)
        return error.returncode
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
