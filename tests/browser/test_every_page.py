"""Every page opens, with and without data, and renders users' text as plain text."""

from playwright.sync_api import expect

from paarvai.core.shapes import Shape
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.synth.decks import generate_deck
from paarvai.tasks.slides.decks import index_decks
from paarvai.tasks.text.importing import store_imported_shapes
from tests.browser.driver import wait_until_idle
from tests.printed import LINES, generate_scan

MARKUP = "**markup** ![markup](markup.png) <b>markup</b>"
RENDERED_MARKUP_SELECTOR = "img[src*='markup.png'], strong:text-is('markup'), b:text-is('markup')"


def visit_every_page(page):
    """Return the URLs of the pages that show `MARKUP` as plain text."""
    urls = []
    for link in page.get_by_test_id("stSidebarNavLink").all():
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        wait_until_idle(page)
        assert not page.locator(RENDERED_MARKUP_SELECTOR).count(), page.url
        assert not page.get_by_test_id("stAlertContentError").all_inner_texts(), page.url
        assert not page.get_by_role("button", name="Download as CSV").count(), "it does not escape formulas"
        if page.get_by_test_id("stMain").get_by_text(MARKUP).count():
            urls.append(page.url)
    return urls


def test_every_page_opens_and_shows_names_as_text(visit, workspace, collection, make_png):
    workspace.rename_collection(collection, MARKUP)
    page = visit()
    visit_every_page(page)

    file_name = f"{MARKUP}.png"
    [photo] = collection.get_item_store("photos").add_source(file_name, make_png())
    store_imported_shapes(collection, photo, [Shape.from_box(9, 9, 99, 40, "text", MARKUP)])
    slide = png(decode(generate_deck(0), 3, 640))
    for store_name in ("decks", "captures"):
        collection.get_item_store(store_name).add_source(file_name, slide)
    index_decks(collection)
    collection.get_item_store("pages").add_source(file_name, png(generate_scan(LINES[:2])))
    assert len(visit_every_page(page)) >= 4
