import pytest
from playwright.sync_api import expect

from paarvai.slides import Location, PaperParameters
from paarvai.synth.decks import generate_deck
from paarvai.synth.lectures import write_lecture
from paarvai.tasks.slides import truth
from paarvai.tasks.slides.captures import add_photos
from paarvai.tasks.slides.decks import add_decks
from paarvai.tasks.slides.experiments import run_experiment
from paarvai.tasks.slides.library import Library
from paarvai.tasks.slides.matching import prepare_matcher
from paarvai.tasks.slides.settings import load_paper_parameters
from paarvai.tasks.slides.timelines import add_recordings
from tests.browser.driver import CanvasDriver, wait_until_idle
from tests.slide_samples import get_deck, get_photo, make_handout, write_files

DECK_NAME = "*rivers* [1](a).pdf"


@pytest.fixture
def rivers(collection, tmp_path):
    add_decks(collection, write_files(tmp_path, {DECK_NAME: get_deck(0)}))
    return collection


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()
    wait_until_idle(page)


def download_text(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_upload_browse_and_remove_deck(visit, collection, tmp_path):
    page = visit("slides_repository")
    files = write_files(tmp_path, {DECK_NAME: get_deck(0), "bad.pdf": b"%PDF-"})
    page.locator("input[type=file]").first.set_input_files(files)
    expect(page.get_by_text("bad.pdf: the PDF is damaged")).to_be_visible()
    click(page, DECK_NAME)
    expect(page.get_by_role("button", name="Page 9")).to_be_visible()
    click(page, "Remove")
    expect(page.get_by_text("No decks here yet")).to_be_visible()


def test_confirm_score_and_tune(visit, rivers, tmp_path):
    add_photos(rivers, write_files(tmp_path, {"a.jpg": get_photo(0, 7), "b.jpg": get_photo(1, 7)}))
    page = visit("slides_identify")
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.get_by_text(f"{DECK_NAME}, page 7 (printed “3”)")).to_be_visible()
    corner = prepare_matcher(rivers, "auto").identify(get_photo(0, 7)).screens[0][0]
    CanvasDriver(page, "screen").drag(corner, corner + 9)
    expect(page.get_by_role("button", name="Find the screen again")).to_be_in_viewport(ratio=1)
    [corners] = truth.load_manual_corners(rivers).values()
    assert corners[0] == pytest.approx(corner + 9, abs=3)

    click(page, "Confirm")
    expect(page.get_by_text("No match")).to_be_visible()
    click(page, "None of the slides")
    expect(page.get_by_text("2 photos, 2 confirmed")).to_be_visible()
    CanvasDriver(page, "screen")
    expect(page.locator(".filmstrip [data-state=done]")).to_have_count(2)
    confirmed = truth.load_confirmed_slides(rivers, Library.from_collection(rivers))
    assert sorted(confirmed.values()) == [[], [Location(DECK_NAME, 7)]]
    click(page, "Table", "radio")
    assert f"a.jpg,{DECK_NAME},7,3," in download_text(page, "Download CSV")

    # An unsaved change on another page is neither previewed nor saved by Tune.
    run_experiment(rivers, source="confirmed")
    page = visit("slides_colour", "&view=Layout&paper.element_threshold=4&paper.bandwidth=0.1")
    expect(page.get_by_text("Bandwidth: 0.02 → 0.1")).to_be_visible()
    page.locator("a[href$=slides_score]").click()
    wait_until_idle(page)
    assert "b.jpg,False,auto,refused" in download_text(page, "Every photo")
    click(page, "Tune", "tab")
    expect(page.get_by_text("Identified 100.0%")).to_be_visible()
    page.get_by_role("slider").first.press("ArrowRight")
    wait_until_idle(page)
    click(page, "Save")
    expect(page.get_by_text("Saved as")).to_be_visible()
    assert load_paper_parameters(rivers) == PaperParameters(colour_threshold=0.57)


def test_score_keeps_simulator_settings_across_sources(visit, rivers):
    page = visit("slides_score")
    click(page, "Simulator")
    page.get_by_role("spinbutton", name="Photos").fill("7")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(page.get_by_text("7 simulated photos")).to_be_visible()
    click(page, "A truth CSV", "radio")
    click(page, "Simulated captures", "radio")
    expect(page.get_by_text("7 simulated photos")).to_be_visible()


def test_player_seeks_to_clicked_or_photographed_slide(visit, rivers, server, tmp_path):
    for name in ("a.webm", "b.avi"):
        write_lecture(tmp_path / name, get_deck(0), [(6, 2), (7, 2), (8, 2)])
        add_recordings(rivers, [tmp_path / name])
    page = visit("slides_video")
    video = page.locator(".player video")

    def wait_for_position(seconds):
        script = (
            "([video, t]) => !video.seeking && video.readyState > 1 && Math.floor(video.currentTime) === t"
        )
        page.wait_for_function(script, arg=[video.element_handle(), seconds])

    page.locator(".player .slides button").nth(2).click()
    wait_for_position(4)
    page.locator(".st-key-seek-photo input").set_input_files(
        write_files(tmp_path, {"photo.jpg": get_photo(0, 7)})
    )
    wait_for_position(2)
    expect(page.locator(".player .now")).to_contain_text(f"{DECK_NAME}, page 7")
    response = page.request.get(server.url + video.get_attribute("src"), headers={"Range": "bytes=10-19"})
    assert (response.status, response.body()) == (206, (tmp_path / "a.webm").read_bytes()[10:20])
    assert f"2.00,4.00,{DECK_NAME},7," in download_text(page, "CSV")
    assert "00:00:02.000 --> 00:00:04.000" in download_text(page, "Chapters")

    # A new deck makes the next recording's timeline stale. It stays visible, and is refreshed.
    add_decks(rivers, write_files(tmp_path, {"sky.pdf": generate_deck(1, 1)}))
    page.locator(".st-key-trash button").first.click()
    expect(page.get_by_text("cannot play this format")).to_be_visible()
    expect(page.locator(".player .slides button")).to_have_count(3)
    page.wait_for_function(
        "(still) => still.naturalWidth === 640", arg=page.locator(".still").element_handle()
    )
    expect(page.get_by_test_id("stToastText").get_by_text("Found 3 slides in b.avi")).to_be_visible()


def test_search_hit_on_handout_opens_its_moment_in_recording(visit, collection, tmp_path):
    add_decks(collection, write_files(tmp_path, {"handout.pdf": make_handout(get_deck(0), 2, 3)}))
    write_lecture(tmp_path / "talk.webm", get_deck(0), [(6, 2), (7, 2), (1, 2)])
    add_recordings(collection, [tmp_path / "talk.webm"])
    page = visit("slides_repository")
    page.get_by_role("textbox", name="Search").fill("generated sample")
    page.keyboard.press("Enter")
    hit = page.get_by_role("button", name="p. 1, slide 1")
    page.wait_for_function(
        "(image) => image.naturalWidth > image.naturalHeight", arg=hit.locator("img").element_handle()
    )
    hit.click()
    click(page, "talk.webm at 0:00:04")
    expect(page.locator(".player .now")).to_have_text("handout.pdf, page 1, slide 1")
