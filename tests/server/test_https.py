import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from paarvai.tasks.exercises.samples import create_exercise, list_candidates
from paarvai.workspace.exercise_store import get_exercise
from tests.browser.driver import CHROMIUM_PATH
from tests.server.namespace_guest import ADDRESS, PORT

UNSHARE = ["unshare", "--user", "--map-root-user", "--net"]


def test_unusable_certificate_options_are_refused(paarvai, tmp_path):
    (path := tmp_path / "a.pem").write_text("not a certificate")
    assert "needs both" in paarvai("--no-browser", "--certfile", path).output
    assert "not a PEM certificate" in paarvai("--no-browser", "--certfile", path, "--keyfile", path).output


def test_guest_labels_over_https_at_a_non_loopback_address(workspace, collection, make_png, tmp_path):
    if missing := [name for name in ("unshare", "ip", "openssl") if not shutil.which(name)]:
        pytest.skip(f"{', '.join(missing)} not found on PATH")
    if not CHROMIUM_PATH:
        pytest.skip("Chromium was not found on PATH.")
    if (probe := subprocess.run([*UNSHARE, "ip", "link", "set", "lo", "up"], capture_output=True)).returncode:
        pytest.skip(f"this user cannot create a network namespace: {probe.stderr.decode().strip()}")
    certfile, keyfile = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=Paarvai"]
    subprocess.run([*request, "-out", certfile, "-keyout", keyfile], check=True, capture_output=True)
    [item] = collection.get_item_store("photos").add_source("a.png", make_png())
    exercise = create_exercise(collection, "images", "Week 1", list_candidates(collection, "images"), 1)

    guest = [sys.executable, "-m", "tests.server.namespace_guest", workspace.root, certfile, keyfile]
    report = subprocess.check_output([*UNSHARE, *guest], cwd=Path(__file__).parents[2])
    assert json.loads(report) == {
        "base_url": f"https://{ADDRESS}:{PORT}/",
        "anonymous_status": 403,
        "has_camera_api": True,
        "is_cookie_secure": [True],
    }
    [(student, copy)] = get_exercise(workspace, exercise.id).list_copies()
    assert (student.name, len(copy.read(item.id).shapes)) == ("Nila", 1)
