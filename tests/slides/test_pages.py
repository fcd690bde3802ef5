"""Page tests without a browser, which would render the 3-D surfaces slowly in software."""

import sys
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from paarvai.server.context import get_workspace
from paarvai.slides import Location
from paarvai.synth.decks import generate_deck
from paarvai.tasks.slides.captures import add_photos
from paarvai.tasks.slides.decks import add_decks, remove_deck
from paarvai.tasks.slides.library import CAPTURES, Library
from paarvai.tasks.slides.truth import confirm_slides
from paarvai.ui.session import resolve_session_user
from paarvai.workspace import users
from tests.slide_samples import get_deck, get_photo, write_files

PAGES_DIRECTORY = Path(__file__).parents[2] / "pages"


@pytest.fixture(autouse=True)
def isolate_app(monkeypatch):
    # A page replaces `__main__`, and a later test's worker process would then run it.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(users, "_resolver", resolve_session_user)
    get_workspace.cache_clear()
    yield
    get_workspace.cache_clear()


@pytest.fixture
def short_deck(collection, tmp_path):
    add_decks(collection, write_files(tmp_path, {"talk.pdf": generate_deck(0, 3)}))


@pytest.fixture
def corrected_photo(collection, tmp_path):
    """A photo of page 7 that the user has corrected to page 1."""
    add_decks(collection, write_files(tmp_path, {"rivers.pdf": get_deck(0)}))
    add_photos(collection, write_files(tmp_path, {"a.jpg": get_photo(0, 7)}))
    [item] = collection.get_item_store(CAPTURES).list_items()
    confirm_slides(collection, item, Library.from_collection(collection), [Location("rivers.pdf", 1)])
    return item


def open_page(name):
    return AppTest.from_file(PAGES_DIRECTORY / f"{name}.py", default_timeout=120)


def get_text(page):
    assert not page.exception
    return "\n".join(element.value for element in (*page.markdown, *page.caption)).replace("\\", "")


def test_identify_selects_uploaded_photo(collection, make_png, short_deck):
    old, new = (
        collection.get_item_store(CAPTURES).add_source(f"{seed}.png", make_png(seed))[0] for seed in range(2)
    )
    page = open_page("slides_identify")
    page.session_state[f"photos-before-{collection.id}"] = {old.id}
    assert not page.run().exception
    assert page.session_state[f"item-on-{CAPTURES}"] == new.id


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_photo_and_table_views_show_correction(corrected_photo, method):
    page = open_page("slides_identify")
    page.session_state["slides-method"] = method
    assert "Corrected] **rivers.pdf, page 1 " in get_text(page.run())
    assert "Confirm" not in [button.label for button in page.button]
    [row] = (
        page.segmented_control("slides-view").set_value("Table").run().dataframe[0].value.to_dict("records")
    )
    assert (row["page"], row["label"], row["score"], row["status"]) == (1, "i", None, "corrected")
    assert row["corrected from"].startswith("rivers.pdf, page 7")


def test_identify_reports_removed_deck(collection, corrected_photo, tmp_path):
    add_decks(collection, write_files(tmp_path, {"sky.pdf": generate_deck(1, 2)}))
    remove_deck(collection, Library.from_collection(collection).decks_by_name["rivers.pdf"])
    text = get_text(open_page("slides_identify").run())
    assert "Its deck was removed" in text and "none of the slides" not in text and "0 confirmed" in text


def test_color_page_keeps_photo_and_its_corrected_slide_across_views(collection, corrected_photo):
    page, key = open_page("slides_colour"), f"color-photo-{collection.id}"
    page.query_params["slide"] = Library.from_collection(collection).get_item_id(Location("rivers.pdf", 6))
    assert page.run().number_input[0].value == 6
    page.slider("cast").set_value(0.5).run()
    mean_r = page.dataframe[0].value.iloc[0]
    assert float(mean_r["Photo"]) > float(mean_r["No cast"]) + 0.03
    page.segmented_control("view").set_value("Layout").run()
    assert float(page.metric[0].value) > 0.5
    page.selectbox(key).set_value(corrected_photo.id).run()
    page.segmented_control("view").set_value("Map of the repository").run()
    assert len(page.get("plotly_chart")) == 1
    page.segmented_control("view").set_value("Layout").run()
    assert (page.selectbox(key).value, page.number_input[0].value) == (corrected_photo.id, 1)
