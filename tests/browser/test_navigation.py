"""The frame of every page: collections, the job panel, and the layout with the sidebar closed."""

from playwright.sync_api import expect

from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.ui.page import SAMPLES_TOPIC
from tests.browser.driver import CanvasDriver, wait_until_idle

# Shortens the timers that poll, so that a tick is likely to coincide with a change of page.
FAST_POLLING_SCRIPT = """{
    const original = setInterval;
    window.setInterval = (callback, interval) => original(callback, interval === 500 ? 25 : interval);
}"""


def test_created_and_renamed_collection_opens_at_the_plain_address(visit, server, workspace):
    page = visit()
    for button, name in (("New", "நூல் 1"), ("Rename", "நூல் 2")):
        page.get_by_test_id("stSidebar").get_by_role("button", name=button).click()
        page.get_by_role("dialog").get_by_role("textbox").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("stSidebar").get_by_role("combobox")).to_have_value(name)
        wait_until_idle(page)
    assert workspace.list_collections()[-1].name == "நூல் 2"
    page.goto(server.url)
    expect(page.get_by_test_id("stSidebar").get_by_role("combobox")).to_have_value("நூல் 2")


def test_changing_page_while_a_job_runs_keeps_the_app_and_the_progress(
    visit, workspace, collection, make_png
):
    collection.get_item_store(ITEM_STORE).add_source("a.png", make_png())
    job = workspace.jobs.create(collection.id, SAMPLES_TOPIC, "Long job", "load_samples", {})
    with workspace.jobs.get_lock(job.id):
        workspace.jobs.update(job.id, state="running")
        page = visit("text_label")
        page.add_init_script(FAST_POLLING_SCRIPT)
        page.reload()
        for index, title in enumerate(["Data", "Label", "Repository", "Label"] * 2):
            page.get_by_test_id("stSidebarNav").get_by_role("link").filter(
                has=page.get_by_text(title, exact=True)
            ).click()
            workspace.jobs.update(job.id, message=f"Step {index}", fraction=index / 10)
            expect(page.locator("h1")).to_have_text(title)
            expect(page.get_by_text(f"Step {index}")).to_be_visible()
        CanvasDriver(page, "regions")
        workspace.jobs.update(job.id, message="Polled without a rerun")
        expect(page.get_by_text("Polled without a rerun")).to_be_visible()
        workspace.jobs.update(job.id, state="done", message="Finished the job.")
    expect(page.get_by_test_id("stToast")).to_contain_text("Finished the job.")
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)


def test_logo_does_not_cover_the_title_when_the_sidebar_is_closed(visit):
    page = visit("data")
    page.get_by_test_id("stSidebar").hover()
    page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
    expect(page.get_by_test_id("stExpandSidebarButton")).to_be_visible()
    page.wait_for_timeout(500)  # the sidebar's transition
    expect(page.get_by_test_id("stHeaderLogo")).to_be_hidden()
    button = page.get_by_test_id("stExpandSidebarButton").bounding_box()
    assert button["x"] + button["width"] <= page.locator("h1").bounding_box()["x"]
