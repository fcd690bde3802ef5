import json

import pytest

from paarvai.synth.lectures import write_lecture
from paarvai.tasks.slides.library import CAPTURES, Library
from tests.slide_samples import get_deck, get_photo, write_files


def parse_rows(result):
    """Return the CSV rows of stdout, without the score column."""
    return [line.split(",")[:-1] for line in result.stdout.splitlines()]


@pytest.fixture
def dataset(tmp_path):
    photos = {"photos/1.jpg": get_photo(0, 6), "photos/2.jpg": get_photo(1, 7), "photos/notes.txt": b"?"}
    truth = b"photo,deck,page\n1.jpg,rivers.pdf,6\n2.jpg,,\n"
    write_files(tmp_path / "in", {"decks/rivers.pdf": get_deck(0), **photos, "truth.csv": truth})
    return tmp_path / "in"


def test_match_prints_row_per_photo_and_names_bad_file(paarvai, collection, dataset):
    result = paarvai("slides", "match", dataset / "photos")
    assert (result.exit_code, "slides add" in result.stderr) == (1, True)
    assert "9 slides in 1 deck" in paarvai("slides", "add", dataset / "decks").stderr
    result = paarvai("slides", "match", dataset / "photos")
    assert parse_rows(result) == [["photo", "deck", "page"], ["1.jpg", "rivers.pdf", "6"], ["2.jpg", "", ""]]
    assert result.exit_code == 0
    result = paarvai(
        "slides", "match", dataset / "photos/notes.txt", dataset / "photos/1.jpg", "--method=paper"
    )
    assert parse_rows(result)[1:] == [["1.jpg", "rivers.pdf", "6"]]
    assert (result.exit_code, "notes.txt" in result.stderr) == (1, True)
    assert not collection.get_item_store(CAPTURES).list_items()


def test_csv_escapes_formulas_and_is_valid_truth(paarvai, tmp_path):
    deck, photo = write_files(tmp_path, {"decks/@பாடம்.pdf": get_deck(0), "photos/=2+3.jpg": get_photo(0, 6)})
    paarvai("slides", "add", deck)
    result = paarvai("slides", "match", photo)
    assert parse_rows(result)[1] == ["'=2+3.jpg", "'@பாடம்.pdf", "6"]
    (tmp_path / "truth.csv").write_text(result.stdout, "utf-8")
    assert json.loads(paarvai("evaluate", "slides", tmp_path, "--json").stdout)["identification"] == 1
    write_lecture(video := tmp_path / "talk.avi", get_deck(0), [(6, 1)])
    assert parse_rows(paarvai("slides", "timeline", video))[1][2] == "'@பாடம்.pdf"


def test_evaluate_scores_directory_and_stores_nothing(paarvai, collection, dataset):
    scores = json.loads(paarvai("evaluate", "slides", dataset, "--json").stdout)
    assert [scores[name] for name in ("photos", "identification", "correct_refusals", "wrong")] == [
        2,
        1,
        1,
        0,
    ]
    assert "rivers.pdf" in paarvai("evaluate", "slides", dataset, "--method=paper").stdout
    assert not Library.from_collection(collection).decks
    assert "truth.csv" in paarvai("evaluate", "slides", dataset / "decks").stderr


def test_evaluate_ignores_letter_case_and_skips_invalid_rows(paarvai, dataset):
    (dataset / "truth.csv").unlink()
    (dataset / "Truth.CSV").write_text(
        "photo,deck,page\n2.jpg,rivers.pdf,n/a\n1.jpg,rivers.pdf,6\nTotal,,2\n"
    )
    (dataset / "decks").rename(dataset / "Decks")
    result = paarvai("evaluate", "slides", dataset, "--json")
    scores = json.loads(result.stdout)
    assert (scores["photos"], scores["identification"]) == (1, 1)
    assert "Truth.CSV, line 2" in result.stderr and "Truth.CSV, line 4" in result.stderr


def test_timeline_prints_spans_and_reports_bad_files(paarvai, collection, dataset):
    write_lecture(video := dataset / "talk.avi", get_deck(0), [(6, 2), (None, 1), (7, 9)])
    paarvai("slides", "add", dataset / "decks")
    assert parse_rows(paarvai("slides", "timeline", video)) == [
        ["start", "end", "deck", "page"],
        ["0.00", "2.00", "rivers.pdf", "6"],
        ["2.00", "3.00", "", ""],
        ["3.00", "12.00", "rivers.pdf", "7"],
    ]
    assert not collection.recordings.list_recordings()
    chapters = paarvai("slides", "timeline", video, "--format=vtt", "--keep").stdout
    assert chapters.endswith("2\n00:00:03.000 --> 00:00:12.000\nrivers.pdf, page 7\n")
    assert [recording.name for recording in collection.recordings.list_recordings()] == ["talk.avi"]

    video.write_bytes(video.read_bytes()[: video.stat().st_size // 3])
    result = paarvai("slides", "timeline", video)
    assert (result.exit_code, "cut off" in result.stderr, parse_rows(result)[1][3]) == (1, True, "6")
    result = paarvai("slides", "timeline", dataset / "truth.csv")
    assert (result.exit_code, result.stdout, "truth.csv: it is not a video" in result.stderr) == (1, "", True)
