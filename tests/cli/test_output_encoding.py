import os
import subprocess
import sys

import pytest

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.synth.decks import generate_deck


@pytest.mark.parametrize(
    "environment",
    [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "cp1252"}],
    ids=["ascii", "cp1252"],
)
def test_csv_on_stdout_is_utf8_in_any_locale(paarvai, tmp_path, environment):
    (tmp_path / "பாடம்.pdf").write_bytes(deck := generate_deck(0, 2))
    (tmp_path / "படம்.png").write_bytes(png(decode(deck, 1, 640)))
    paarvai("slides", "add", tmp_path / "பாடம்.pdf")
    command = [sys.executable, "-m", "paarvai", "slides", "match", tmp_path / "படம்.png"]
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    assert process.stdout.decode().splitlines()[1].startswith("படம்.png,பாடம்.pdf,2")
