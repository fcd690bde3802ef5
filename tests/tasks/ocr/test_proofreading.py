"""Correcting, searching, scoring and exporting a book that the real models have read."""

import shutil
from xml.etree import ElementTree

import pytest

from paarvai.core.errors import InvalidInputError
from paarvai.core.shapes import Shape
from paarvai.imaging.encode import png
from paarvai.tasks.ocr import tesseract
from paarvai.tasks.ocr.history import step_history
from paarvai.tasks.ocr.line_geometry import slice_outline
from paarvai.tasks.ocr.line_labels import (
    CONFIRMED,
    EDITED,
    LINE_LAYER,
    REMOVED,
    get_confirmed_lines,
)
from paarvai.tasks.ocr.lines import book, evaluation, inference, search
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.lines.importing import import_transcript
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from paarvai.workspace.operations import BLOCKS_MARK, put_shape, set_mark
from tests.ocr_samples import make_label, make_layout
from tests.printed import LINES, generate_scan

AUTO = get_pretrained_model("auto")


@pytest.fixture
def item(collection):
    return collection.get_item_store(PAGE_STORE).add_source("page.png", png(generate_scan()))[0]


@pytest.fixture
def predicted(collection, item):
    return get_page_lines(collection, item, AUTO)


@pytest.fixture
def list_texts(collection, item):
    return lambda reference=AUTO: [line.text for line in get_page_lines(collection, item, reference)]


@pytest.fixture
def type_line(collection, item, predicted):
    def save(index, text=None, state=EDITED):
        collection.get_annotation_store(LINE_LAYER).apply(
            item.id, [put_shape(make_label(predicted[index], text, state))]
        )

    return save


def export_text(collection, format_name="txt"):
    return b"".join(book.export_book(collection, AUTO, format_name)).decode()


def test_edits_survive_another_method_and_a_deleted_cache(collection, list_texts, type_line):
    type_line(1, "திருத்திய வரி")
    type_line(3, state=REMOVED)
    assert list_texts() == [LINES[0], "திருத்திய வரி", LINES[2], *LINES[4:]]
    shutil.rmtree(collection.workspace.cache.directory)
    texts = list_texts(get_pretrained_model("paper"))
    assert len(texts) == 5 and texts[1] == "திருத்திய வரி"


def test_partial_and_added_labels_keep_their_positions(collection, item, predicted, list_texts):
    partial = Shape("polygon", EDITED, slice_outline(predicted[4].line.outline, 0, 0.2), text="பனிக்")
    added = Shape.from_box(300, 5, 380, 40, EDITED, "12")
    collection.get_annotation_store(LINE_LAYER).apply(item.id, [put_shape(partial), put_shape(added)])
    assert list_texts() == ["12", *LINES[:4], "பனிக்", "காலத்தில் வெள்ளம் பெருகும்.", LINES[5]]


def test_corrected_words_keep_their_boxes(collection, item, predicted, type_line):
    type_line(0, LINES[0].replace("பல", "சில புதிய"), CONFIRMED)
    before, after = predicted[0].line.words, get_page_lines(collection, item, AUTO)[0].line.words
    assert (after[0].box, after[-1].box) == (before[0].box, before[-1].box)
    assert all(word.confidence == 1 for word in after)
    assert before[1].box[0] < after[2].box[0] <= after[3].box[0] < before[-1].box[0]


def test_replace_all_matches_whole_letters(collection, list_texts, type_line):
    type_line(0, "கல் காடு கடல்", CONFIRMED)
    type_line(1, "கடை")
    assert search.replace_all(collection, AUTO, "கட", "ம\\1").message == "Made 1 replacement."
    assert list_texts()[:2] == ["கல் காடு ம\\1ல்", "கடை"]
    with pytest.raises(InvalidInputError, match="whole letters"):
        search.find_matching_lines(collection, AUTO, "ா")


def test_undo_after_replace_all_reverts_the_replacement_on_every_page(collection, type_line):
    collection.get_item_store(PAGE_STORE).add_source("second.png", png(generate_scan(LINES[:1])))
    inference.read_book(collection)
    type_line(1, "கையால் திருத்தியது")
    before = export_text(collection)
    search.replace_all(collection, AUTO, "பல", "சில")
    assert step_history(collection, LINE_LAYER, "undo").message == "Undid your change on 2 pages."
    assert export_text(collection) == before


def test_undo_replace_all_names_a_line_confirmed_since(collection, list_texts, type_line):
    search.replace_all(collection, AUTO, "யில்", "யிலே")
    type_line(3, confirmed_text := list_texts()[3], CONFIRMED)
    assert search.undo_replace_all(collection).errors == [f"page.png: {confirmed_text}"]
    assert list_texts() == [*LINES[:3], confirmed_text, *LINES[4:]] != list(LINES)


def test_guest_replaces_and_imports_around_another_users_line(
    collection, item, list_texts, type_line, switch_user
):
    collection.workspace.set_collection_open(collection, True)
    shared = collection.workspace.get_collection_by_id(collection.id)
    type_line(5, state=CONFIRMED)
    switch_user("guest")
    assert search.replace_all(shared, AUTO, "யில்", "யிலே").errors == [f"page.png: {LINES[5]}"]
    assert list_texts()[3] != LINES[3]
    assert [step_history(shared, LINE_LAYER, "undo").item_ids for _ in range(2)] == [[item.id], []]
    assert import_transcript(shared, item, " ".join(LINES).replace("மணல்", "புல்")) == 5
    assert list_texts() == list(LINES)


def test_review_queue_is_sorted_by_uncertainty_with_random_lines(collection, type_line):
    type_line(0, state=CONFIRMED)
    queue = book.build_review_queue(collection, AUTO, 20)
    assert sorted(line.text for line, _ in queue) == sorted(LINES[1:])
    assert [is_random for _, is_random in queue] == [False, False, False, True, False]
    error_counts = [line.expected_error_count for line, is_random in queue if not is_random]
    assert error_counts == sorted(error_counts, reverse=True)


def test_excluded_block_leaves_the_export_and_the_queue(collection, item, predicted):
    lines = [merged.line for merged in predicted]
    layout = make_layout(
        ("heading", False, lines[5:]), ("paragraph", True, lines[:4]), ("caption", False, lines[4:5])
    )
    collection.get_annotation_store(LINE_LAYER).apply(item.id, [set_mark(BLOCKS_MARK, layout)])
    assert export_text(collection, "md") == f"## {LINES[5]}\n\n{LINES[4]}\n"
    assert len(book.build_review_queue(collection, AUTO, 20)) == 2


def test_export_has_corrections_and_escapes_xml(collection, type_line):
    type_line(0, "<b>&\x01 கொ")
    assert export_text(collection).splitlines()[1:] == list(LINES[1:])
    for format_name in ("hocr", "alto"):
        document = export_text(collection, format_name)
        assert len(ElementTree.fromstring(document)) and "&lt;b&gt;&amp;\ufffd" in document


def test_read_book_skips_pages_already_read(collection, predicted):
    collection.get_item_store(PAGE_STORE).add_source("second.png", png(generate_scan(LINES[:1])))
    assert inference.read_book(collection).message.startswith("Read 1 page ")
    assert inference.read_book(collection).message.startswith("Read 0 pages ")


def test_page_that_fails_is_named_and_blocks_neither_search_nor_export(collection, predicted, monkeypatch):
    def fail(*_):
        raise InvalidInputError("it exceeded the time limit")

    store = collection.get_item_store(PAGE_STORE)
    (bad_item,) = store.add_source("bad.png", png(generate_scan(LINES[:1])))
    with monkeypatch.context() as patch:
        patch.setattr(inference, "decode", fail)
        assert inference.read_book(collection).errors == ["bad.png: it exceeded the time limit"]
    assert inference.list_unread_items(collection, store.list_items(), AUTO) == []
    assert book.list_failed_pages(collection, AUTO) == [bad_item]
    assert export_text(collection) == "\f" + "\n".join(LINES) + "\n"
    with pytest.raises(InvalidInputError, match="time limit"):
        get_page_lines(collection, bad_item, AUTO)
    inference.read_book(collection)
    assert book.list_failed_pages(collection, AUTO) == []


def test_transcript_import_is_idempotent_and_keeps_typed_lines(collection, item, list_texts, type_line):
    type_line(5, "என் வரி")
    for _ in range(2):
        assert import_transcript(collection, item, " ".join(LINES).replace("பல", "சில")) == 5
    assert list_texts() == [LINES[0].replace("பல", "சில"), *LINES[1:5], "என் வரி"]
    assert len(get_confirmed_lines(collection, item)) == 5


def test_score_book_reads_confirmed_lines_with_every_method(collection, type_line, monkeypatch):
    monkeypatch.setattr(tesseract, "find_language", lambda: None)
    type_line(0, "வேறு", CONFIRMED)
    evaluation.score_book(collection)
    [line] = evaluation.list_scored_lines(collection)
    assert {reference.method for reference in line.texts} == {"auto", "paper"}
    assert line.texts[AUTO].strip() == LINES[0]
