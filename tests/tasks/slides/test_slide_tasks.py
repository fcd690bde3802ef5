import shutil
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest

from paarvai.core.errors import InputTooLargeError, NotFoundError
from paarvai.core.shapes import Shape
from paarvai.imaging import pdf
from paarvai.imaging.quads import make_rectangle
from paarvai.slides import Location
from paarvai.synth.decks import generate_deck
from paarvai.synth.lectures import write_lecture
from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.slides import library as library_module
from paarvai.tasks.slides import timelines, truth
from paarvai.tasks.slides.captures import add_photos, identify_photos, list_photos
from paarvai.tasks.slides.decks import add_decks, index_decks, remove_deck
from paarvai.tasks.slides.experiments import QuerySelection, load_experiment, run_experiment
from paarvai.tasks.slides.labeled_queries import import_truth, list_confirmed_queries, list_import_warnings
from paarvai.tasks.slides.library import CAPTURES, DECKS, Library
from paarvai.tasks.slides.matching import prepare_matcher
from paarvai.tasks.slides.recordings import find_recording
from paarvai.workspace.backup import restore_backup, write_backup
from paarvai.workspace.operations import put_shape
from paarvai.workspace.store import Workspace
from tests.slide_samples import get_deck, get_photo, write_files


@pytest.fixture
def rivers(collection, tmp_path):
    add_decks(collection, write_files(tmp_path, {"rivers.pdf": get_deck(0)}))
    return collection


@pytest.fixture
def indexed_ranges(monkeypatch):
    """The page ranges whose signatures are computed during the test."""
    ranges, compute = [], library_module.compute_page_signatures

    def record_range(path, pages, on_error):
        ranges.append(pages)
        return compute(path, pages, on_error)

    monkeypatch.setattr(library_module, "compute_page_signatures", record_range)
    return ranges


def get_only_photo(collection):
    [photo] = list_photos(collection, prepare_matcher(collection, "auto"))
    return photo


def get_experiment(collection, source):
    library = Library.from_collection(collection)
    return load_experiment(collection, library, QuerySelection(source).list_queries(collection, library))


def save_paper_parameters(collection, **changes):
    save_parameters(collection, ModelReference.from_active(collection, "slides", "paper"), changes)


def test_add_decks_names_duplicate_and_unreadable_files(collection, tmp_path, make_png):
    deck = generate_deck(0, 2)
    encryption = (
        f"/Encrypt <</Filter/Standard/V 1/R 2/P -4/O <{'ab' * 32}>/U <{'cd' * 32}>>>/ID [<00><00>]/Root"
    )
    files = {
        "a/talk.pdf": deck,
        "a/the same.pdf": deck,
        "b/talk.pdf": generate_deck(1, 1),
        "broken.pdf": deck[:200],
        "locked.pdf": deck.replace(b"/Root", encryption.encode()),
        "one.png": make_png(),
    }
    paths = write_files(tmp_path / "in", files)
    result = add_decks(collection, paths)
    page_counts = {deck.name: deck.page_count for deck in Library.from_collection(collection).decks}
    assert page_counts == {"talk.pdf": 2, "talk (2).pdf": 1, "one.png": 1}
    assert result.message.startswith("Added 3 new decks. Already here: the same.pdf (as talk.pdf).")
    assert result.errors[0].startswith("broken.pdf: the PDF is damaged")
    assert result.errors[1].startswith("locked.pdf: the PDF is encrypted")
    assert add_decks(collection, paths[:1]).message.startswith("Added 0 new decks. Already here: talk.pdf.")


@pytest.mark.parametrize("bad_index", [0, 1])
def test_add_decks_names_bad_page_and_indexes_the_rest(collection, tmp_path, monkeypatch, bad_index):
    photo, render_pages = get_photo(0, 7), pdf.render_pages

    def fail_on_bad_page(source, pages, long_side=None):
        if bad_index in pages:
            raise InputTooLargeError(f"page {bad_index + 1} needs too much memory")
        return render_pages(source, pages, long_side)

    monkeypatch.setattr(pdf, "render_pages", fail_on_bad_page)
    result = add_decks(collection, write_files(tmp_path, {"rivers.pdf": get_deck(0)}))
    assert result.errors == [f"rivers.pdf: page {bad_index + 1} needs too much memory"]
    assert prepare_matcher(collection, "auto").identify(photo).match.locations[0].page == 7
    assert not index_decks(collection).errors


def test_indexing_resumes_and_is_incremental(collection, tmp_path, indexed_ranges, monkeypatch):
    monkeypatch.setattr(library_module, "PAGES_PER_CHUNK", 2)

    def interrupt(fraction, message):
        if indexed_ranges:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_decks(collection, write_files(tmp_path, {"a.pdf": generate_deck(0, 4)}), interrupt)
    assert indexed_ranges == [range(2)]
    index_decks(collection)
    add_decks(collection, write_files(tmp_path, {"b.pdf": generate_deck(1, 1)}))
    assert indexed_ranges == [range(2), range(2, 4), range(1)]


def test_concurrent_add_decks_keeps_every_deck(collection, tmp_path):
    files = write_files(tmp_path, {f"{seed}.pdf": generate_deck(seed % 3, 2) for seed in range(4)})
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(copy_context().run, add_decks, collection, [file]) for file in files]
    assert not any(future.result().errors for future in futures)
    assert len(Library.from_collection(collection).load_repository()) == 6


def test_correction_overrides_prediction_and_survives_deck_removal(rivers, tmp_path):
    add_photos(rivers, write_files(tmp_path, {"sky.jpg": get_photo(1, 7)}))
    assert get_only_photo(rivers).status == "no match"
    assert (
        "1 photo that had no match"
        in add_decks(rivers, write_files(tmp_path, {"sky.pdf": get_deck(1)})).message
    )
    photo, library = get_only_photo(rivers), Library.from_collection(rivers)
    assert photo.locations == (Location("sky.pdf", 7),) and photo.confidence > 0.9

    truth.confirm_slides(rivers, photo.item, library, [Location("sky.pdf", 6)])
    photo = get_only_photo(rivers)
    assert (photo.locations, photo.confidence, photo.status) == ((Location("sky.pdf", 6),), None, "corrected")

    remove_deck(rivers, library.decks_by_name["sky.pdf"])
    photo = get_only_photo(rivers)
    assert (photo.locations, photo.is_confirmed, photo.status) == ((), False, "its deck was removed")
    assert not list_confirmed_queries(rivers, Library.from_collection(rivers))
    rivers.get_item_store(DECKS).restore_items(rivers.get_item_store(DECKS).list_trashed_items())
    assert get_only_photo(rivers).locations == (Location("sky.pdf", 6),)


def test_manual_corners_apply_to_prediction_and_experiment(rivers, tmp_path):
    add_photos(rivers, write_files(tmp_path, {"a.jpg": get_photo(0, 7)}))
    [item], expected = rivers.get_item_store(CAPTURES).list_items(), (Location("rivers.pdf", 7),)
    truth.confirm_slides(rivers, item, Library.from_collection(rivers), expected)

    def predict():
        assert get_experiment(rivers, "confirmed") is None
        identify_photos(rivers, "auto")
        run_experiment(rivers, source="confirmed")
        prediction, [outcome] = (
            get_only_photo(rivers).prediction,
            get_experiment(rivers, "confirmed").outcomes["auto"],
        )
        assert outcome.confidence == prediction.confidence
        return prediction.locations

    wall = Shape("polygon", "screen", tuple(map(tuple, make_rectangle(0, 0, 40, 30).tolist())))
    rivers.get_annotation_store(truth.SCREEN_LAYER).apply(item.id, [put_shape(wall)])
    assert predict() == ()
    truth.delete_manual_corners(rivers, item)
    assert predict() == expected


def test_experiment_on_truth_csv_follows_saved_parameters(rivers, tmp_path):
    table = b"photo,deck,page\nA.JPG,Rivers.PDF,6\nb.jpg,rivers,8\nc.jpg,rivers.pdf,99\ngone.jpg,,\n"
    files = {"a.jpg": get_photo(0, 6), "b.jpg": get_photo(0, 7), "c.jpg": get_photo(0, 3), "truth.csv": table}
    assert "Left out 2 rows" in import_truth(rivers, write_files(tmp_path, files)).message
    assert [warning.partition(":")[0] for warning in list_import_warnings(rivers)] == ["c.jpg", "gone.jpg"]
    assert get_experiment(rivers, "listed") is None
    run_experiment(rivers, source="listed")
    for outcomes in get_experiment(rivers, "listed").outcomes.values():
        assert [outcome.classify(0.3) for outcome in outcomes] == ["identified", "wrong"]
    save_paper_parameters(rivers, threshold=0.9)
    assert get_experiment(rivers, "listed") is not None
    save_paper_parameters(rivers, colour_threshold=0.0)
    assert get_experiment(rivers, "listed") is None
    assert prepare_matcher(rivers, "paper").identify(get_photo(0, 6)).search_space == 0
    import_truth(rivers, write_files(tmp_path, {"truth.csv": b"photo,deck,page\na.jpg,rivers.pdf,6\n"}))
    assert not list_import_warnings(rivers)


def test_timeline_survives_deck_changes_until_refreshed(rivers, tmp_path):
    write_lecture(video := tmp_path / "talk.mp4", get_deck(0), [(6, 1), (7, 1)])
    timelines.add_recordings(rivers, [video])
    [recording] = rivers.recordings.list_recordings()

    def load_timeline():
        return timelines.load_timeline(rivers, prepare_matcher(rivers, "auto"), recording)

    original = load_timeline()
    assert original.is_current and [span.location.label for span in original.spans] == ["2", "3"]
    add_decks(rivers, write_files(tmp_path, {"sky.pdf": generate_deck(1, 2)}))
    assert (load_timeline().spans, load_timeline().is_current) == (original.spans, False)
    timelines.refresh_timeline(rivers, recording.source)
    assert load_timeline().is_current
    remove_deck(rivers, Library.from_collection(rivers).decks_by_name["rivers.pdf"])
    assert timelines.count_slides(load_timeline().spans) == 0


def test_recording_is_deduplicated_restored_and_backed_up(rivers, workspace, tmp_path):
    write_files(tmp_path, {"in/bad.mp4": b"?"})
    write_lecture(video := tmp_path / "in/talk.mp4", get_deck(0), [(6, 1), (7, 1)])
    result = timelines.add_recordings(rivers, [tmp_path / "in"])
    assert result.errors == ["bad.mp4: it is not a video in a known format"]
    [recording], matcher = rivers.recordings.list_recordings(), prepare_matcher(rivers, "auto")
    spans = timelines.load_timeline(rivers, matcher, recording).spans
    assert [timelines.find_first_span(spans, matcher.identify(get_photo(0, page))) for page in (7, 8)] == [
        1,
        None,
    ]

    rivers.recordings.set_trashed(recording, True)
    assert rivers.recordings.list_recordings()[0].trashed
    timelines.add_recordings(rivers, [shutil.copy(video, tmp_path / "again.mp4")])
    assert rivers.recordings.list_recordings() == [recording]
    with pytest.raises(NotFoundError):
        find_recording(rivers, Library.from_collection(rivers).decks[0].source)

    write_backup(workspace, tmp_path / "backup")
    restore_backup(restored := Workspace(tmp_path / "other"), tmp_path / "backup")
    assert restored.collection().recordings.list_recordings()[0].path.read_bytes() == video.read_bytes()
