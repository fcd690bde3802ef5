import pytest

from paarvai.imaging.decode import read_page_sizes
from paarvai.synth.decks import generate_deck
from paarvai.synth.lectures import write_lecture
from paarvai.tasks.slides.extraction import add_extracted_decks
from paarvai.tasks.slides.matching import prepare_matcher
from paarvai.tasks.slides.timelines import load_timeline


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "talk.mp4"
    write_lecture(path, generate_deck(0), [(1, 3), (6, 3), (8, 3), (6, 3)])
    return path


def test_extract_writes_each_slide_once_and_keeps_a_foreign_file(paarvai, video, tmp_path):
    output = tmp_path / "deck.pdf"
    output.write_text("mine")
    assert paarvai("slides", "extract", video, "--out", output).exit_code == 1
    assert output.read_text() == "mine"
    assert paarvai("slides", "extract", video, "--out", output, "--force").exit_code == 0
    assert len(read_page_sizes(output)) == 3


def test_extracted_deck_is_added_with_its_timeline(collection, video):
    assert not add_extracted_decks(collection, [video]).errors
    [recording] = collection.recordings.list_recordings()
    spans = load_timeline(collection, prepare_matcher(collection, "auto"), recording).spans
    assert [(span.location.deck, span.location.page) for span in spans] == [
        ("talk.pdf", page) for page in (1, 2, 3, 2)
    ]
