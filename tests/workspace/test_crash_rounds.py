import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The rounds run in forked processes.")
@pytest.mark.parametrize(("fault", "round_count"), [("kill", 200), ("full", 40)])
def test_acknowledged_writes_survive_kills_and_a_full_disk(fault, round_count, tmp_path):
    script = Path(__file__).with_name("crash_rounds.py")
    result = subprocess.run(
        [sys.executable, script, fault, str(round_count), tmp_path], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert sum(map(int, result.stdout.split())) == round_count
