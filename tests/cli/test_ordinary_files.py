"""Pictures as people really save them, in a zip from a Mac, give each engine's usual result."""

import csv
import io
import json
import zipfile

import numpy as np
from PIL import Image

from paarvai.imaging.decode import decode
from paarvai.synth.captures import simulate_capture
from paarvai.synth.decks import generate_deck
from paarvai.synth.scenes import scene
from tests.printed import LINES, generate_scan


def write_variants_zip(directory, image_pixels, fax=False):
    """Gives the zip and the stems in it; the first is the plain PNG."""
    gray = Image.fromarray(image_pixels).convert("L")
    levels, exif = np.asarray(gray), Image.Exif()
    exif[0x0112] = 6
    variants = {
        "plain.png": (gray, {}),
        "பக்கம் 1.JPG": (gray.transpose(Image.Transpose.ROTATE_90), {"exif": exif, "quality": 95}),
        "web.webp": (gray, {"quality": 95}),
        "print.jpeg": (gray.convert("CMYK"), {"quality": 95}),
        "deep.TIF": (Image.fromarray(levels * np.uint16(257)), {}),
        "clear.png": (Image.fromarray(np.dstack([0 * levels, 255 - levels])), {}),
        "palette.gif": (gray.convert("P"), {}),
    }
    if fax:
        variants["fax.tiff"] = (Image.fromarray(levels > 150), {"compression": "group4"})
    with zipfile.ZipFile(directory / "Archive.zip", "w") as archive:
        for name, (image, options) in variants.items():
            image.save(directory / name, **options)
            archive.write(directory / name, f"படங்கள்/{name}")
            archive.writestr(f"__MACOSX/படங்கள்/._{name}", b"\0\5\26\7")
    return directory / "Archive.zip", [name.rpartition(".")[0] for name in variants]


def test_text_regions(paarvai, tmp_path):
    photos, stems = write_variants_zip(tmp_path, scene(3)[0][::2, ::2])
    assert paarvai("find", photos, "--out", tmp_path / "out").exit_code == 0
    plain, *others = (decode(tmp_path / "out" / f"{stem}.mask.png") > 0 for stem in stems)
    assert plain.any()
    assert min((plain & other).sum() / (plain | other).sum() for other in others) > 0.85


def test_tamil(paarvai, tmp_path):
    pages, stems = write_variants_zip(tmp_path, generate_scan(LINES[:1], dpi=250), fax=True)
    assert paarvai("read", pages, "--out", tmp_path / "out").exit_code == 0
    assert {(tmp_path / "out" / f"{stem}.txt").read_text("utf-8").strip() for stem in stems} == {LINES[0]}


def test_slides(paarvai, tmp_path):
    with zipfile.ZipFile(tmp_path / "decks.zip", "w") as archive:
        archive.writestr("பாடம் 1.PDF", deck := generate_deck(0, 4))
    assert paarvai("slides", "add", tmp_path / "decks.zip").exit_code == 0
    photos, stems = write_variants_zip(tmp_path, simulate_capture(decode(deck, 2, 1024), seed=1).photo)
    rows = list(csv.DictReader(io.StringIO(paarvai("slides", "match", photos).stdout)))
    assert [(row["deck"], row["page"]) for row in rows] == [("பாடம் 1.PDF", "3")] * len(stems)

    with zipfile.ZipFile(tmp_path / "scored.zip", "w") as archive:
        archive.writestr("talk/decks/a.pdf", deck)
        archive.write(tmp_path / "plain.png", "talk/photos/a.png")
        archive.writestr("talk/truth.csv", "photo,deck,page\na.png,a.pdf,3\n")
    scores = json.loads(paarvai("evaluate", "slides", tmp_path / "scored.zip", "--json").stdout)
    assert scores["identification"] == 1
