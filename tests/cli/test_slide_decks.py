"""Presentations, handouts, search and notes on the command line."""

import io
import json
import sys

import numpy as np
import pytest
from PIL import ExifTags, Image

from paarvai.imaging.decode import decode, read_page_sizes
from paarvai.imaging.encode import png
from paarvai.synth.typeset import render_text
from paarvai.tasks.slides import presentations
from paarvai.tasks.slides.library import Library
from tests.slide_samples import get_deck, get_photo, get_slide, make_handout, write_files

# Stands in for LibreOffice. Like it, it writes different bytes each time.
CONVERTER = """#!{python}
import os, pathlib, sys, time
content = pathlib.Path(sys.argv[-1]).read_bytes()[4:]
time.sleep(60 if content == b"hang" else 0)
if content.startswith(b"%PDF"):
    pathlib.Path(sys.argv[-2], "deck.pdf").write_bytes(content + b"%%%d" % os.getpid())
"""


@pytest.fixture
def talk(tmp_path):
    files = {
        "decks/talk.pptx": b"PK\x03\x04" + get_deck(0),
        "decks/~$talk.pptx": b"lock",
        "photos/a.jpg": get_photo(0, 7),
    }
    write_files(tmp_path, {**files, "truth.csv": b"photo,deck,page\na.jpg,talk.pptx,7\n"})
    return tmp_path


@pytest.fixture
def converter(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-in is a script with a shebang")
    (program := tmp_path / "soffice").write_text(CONVERTER.format(python=sys.executable))
    program.chmod(0o755)
    monkeypatch.setattr(presentations, "find_libreoffice", lambda: str(program))


def test_presentation_is_named_without_libreoffice(paarvai, talk, monkeypatch):
    monkeypatch.setattr(presentations, "find_libreoffice", lambda: None)
    write_files(talk, {"decks/sky.pdf": get_deck(1)})
    result = paarvai("slides", "add", talk / "decks")
    [line] = [line for line in result.stderr.splitlines() if "talk.pptx" in line]
    assert "LibreOffice" in line and "Added 1 new deck" in result.stderr and result.exit_code == 1


def test_presentation_is_converted_once_and_keeps_its_name(paarvai, collection, talk, converter):
    assert paarvai("slides", "add", talk / "decks").exit_code == 0
    assert "Already here: talk.pptx" in paarvai("slides", "add", talk / "decks").stderr
    assert len(Library.from_collection(collection).decks) == 1
    assert "a.jpg,talk.pptx,7," in paarvai("slides", "match", talk / "photos").stdout
    assert json.loads(paarvai("evaluate", "slides", talk, "--json").stdout)["identification"] == 1


def test_failed_conversions_are_named(paarvai, tmp_path, converter, monkeypatch):
    monkeypatch.setattr(presentations, "CONVERSION_TIMEOUT_SECONDS", 3)
    files = {"a.odp": b"PK\x03\x04damaged", "b.ppt": b"<html>", "c.pptx": b"PK\x03\x04hang"}
    stderr = paarvai("slides", "add", *write_files(tmp_path, files)).stderr
    assert "a.odp: LibreOffice could not" in stderr and "b.ppt: it is not a presentation" in stderr
    assert "c.pptx: LibreOffice did not convert it in 3 s" in stderr


def test_handout_reports_pdf_pages(paarvai, tmp_path):
    files = {"decks/handout.pdf": make_handout(get_deck(0), 2, 3), "photos/a.jpg": get_photo(0, 7)}
    write_files(tmp_path, {**files, "truth.csv": b"photo,deck,page\na.jpg,handout.pdf,2\n"})
    assert "9 slides in 1 deck" in paarvai("slides", "add", tmp_path / "decks").stderr
    assert "a.jpg,handout.pdf,2," in paarvai("slides", "match", tmp_path / "photos").stdout
    assert json.loads(paarvai("evaluate", "slides", tmp_path, "--json").stdout)["identification"] == 1
    rows = paarvai("slides", "search", "generated", "sample").stdout.splitlines()
    assert [row.rpartition(",")[0] for row in rows] == ["deck,page", "handout.pdf,1"]


def test_search_reads_pixels_in_english_and_tamil(paarvai, tmp_path):
    slide = np.full((480, 640, 3), (20, 60, 130), np.uint8)
    for top, text in ((60, "பொது நூலகம் படிப்பகம்"), (220, "Opening hours of the library")):
        bitmap = render_text(text, size=36).bitmap
        region = slide[top : top + len(bitmap), 30 : 30 + bitmap.shape[1]]
        region[:] = np.maximum(region, bitmap[..., None])
    paarvai("slides", "add", *write_files(tmp_path, {"sign.png": png(slide), "rivers.pdf": get_deck(0)}))
    for word in ("நூலகம்", "LIBRARY"):
        assert paarvai("slides", "search", word).stdout.splitlines()[1].startswith("sign.png,1,")
    result = paarvai("slides", "search", "xylophone")
    assert (result.stdout, result.exit_code) == ("deck,page,score\n", 0)


def test_notes_follow_capture_time_and_never_overwrite(paarvai, tmp_path):
    def add_time(photo, time):
        exif, output = Image.Exif(), io.BytesIO()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2026:03:01 {time}:00"
        Image.open(io.BytesIO(photo)).save(output, "JPEG", exif=exif, quality=95)
        return output.getvalue()

    shots = {"a": (0, 6, "10:30"), "b": (0, 8, "09:15"), "c": (0, 6, "10:31"), "d": (1, 7, "09:00")}
    write_files(
        tmp_path,
        {f"photos/{name}.jpg": add_time(get_photo(*shot[:2]), shot[2]) for name, shot in shots.items()},
    )
    deck, output = write_files(tmp_path, {"rivers.pdf": get_deck(0), "notes.pdf": b"mine"})
    paarvai("slides", "add", deck)
    command = "slides", "notes", tmp_path / "photos", "--out", output
    assert (paarvai(*command).exit_code, output.read_bytes()) == (1, b"mine")
    assert "No match: d.jpg" in paarvai(*command, "--force").stderr
    assert len(read_page_sizes(output)) == 2
    for index, page in enumerate((8, 6)):
        assert np.abs(decode(output, index, 1024).astype(int) - get_slide(0, page)).mean() < 2
