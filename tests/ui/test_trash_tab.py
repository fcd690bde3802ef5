from streamlit.testing.v1 import AppTest

from paarvai.synth.decks import generate_deck


def render_trash_tab():
    from paarvai.ui.data.trash import render_trash
    from paarvai.ui.session import resolve_session_user
    from paarvai.workspace.store import Workspace

    assert resolve_session_user().is_host
    render_trash(Workspace().collection())


def click_button(page, label):
    next(button for button in page.button if button.label.startswith(label)).click().run()


def test_trash_tab_restores_a_whole_deck_and_a_recording(collection, tmp_path):
    decks, video_path = collection.get_item_store("decks"), tmp_path / "talk.mp4"
    decks.trash_items(decks.add_source("talk.pdf", generate_deck(0, 3)))
    video_path.write_bytes(b"video")
    collection.recordings.set_trashed(collection.recordings.add(video_path, "video/mp4"), True)
    page = AppTest.from_function(render_trash_tab, default_timeout=60).run()
    assert list(page.dataframe[0].value["Picture"]) == ["talk.pdf, 3 slides"]
    click_button(page, "Restore the recording")
    assert not collection.recordings.list_recordings()[0].trashed
    page.session_state[page.dataframe[0].key] = {"selection": {"rows": [0]}}
    page.run()
    page.session_state[page.dataframe[0].key] = {"selection": {"rows": [0]}}
    click_button(page, "Restore 3 pictures")
    assert len(decks.list_items()) == 3
