from playwright.sync_api import expect

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.synth.scenes import scene
from tests.browser import driver


def get_figure_url(page):
    page.wait_for_function("document.querySelector('.lesson-figure')?.naturalWidth")
    return page.locator(".lesson-figure").get_attribute("src")


def test_url_restores_step_image_and_slider(visit, collection):
    [item] = collection.get_item_store("photos").add_source("shop.jpg", encode_jpeg(scene(0)[0]))
    page = visit("lessons", "&step=network&paper.threshold=nonsense")
    expect(page.get_by_role("slider")).to_have_value("0.5")
    page.keyboard.press("PageDown")
    expect(page.get_by_role("heading", name="Neighbours vote")).to_be_visible()
    driver.wait_until_idle(page)
    generated = get_figure_url(page)

    page.get_by_role("combobox", name="Picture").click()
    page.get_by_role("option", name="shop.jpg").click()
    page.wait_for_url(f"**picture={item.id}**")
    driver.wait_until_idle(page)
    page.get_by_role("slider").press("ArrowRight")
    page.wait_for_url("**paper.smoothing_radius=5**")
    driver.wait_until_idle(page)
    selected = get_figure_url(page)
    assert selected != generated

    page.reload()
    driver.wait_until_idle(page)
    assert get_figure_url(page) == selected
    with page.expect_download() as download:
        page.get_by_role("button", name="Figure").click()
    assert download.value.suggested_filename == "text-smoothing.png"
    assert decode(download.value.path().read_bytes()).shape == (634, 1728, 3)

    page.get_by_role("slider").press("PageDown")
    expect(page.get_by_role("heading", name="The claim holds: any angle")).to_be_visible()

    page.get_by_role("radio", name="Naming a slide").click()
    expect(page.get_by_role("heading", name="A slide's colours as a density")).to_be_visible()
    assert "smoothing_radius" not in page.url

    page = visit("text_measures", "&stage=M4&paper.asymmetry_radius=24&paper.combine=thresholds")
    expect(page.get_by_role("slider").first).to_have_value("24")
    expect(page.get_by_role("radio", name="thresholds")).to_be_checked()
    page.get_by_role("button", name="Reset").click()
    page.wait_for_url(lambda url: "paper." not in url)
