import random
import re
import time

import pytest
from playwright.sync_api import expect

from paarvai.imaging.encode import png
from paarvai.tasks.ocr.lines.book import export_book
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.lines.inference import read_book
from paarvai.tasks.ocr.models import PAGE_STORE, get_pretrained_model
from tests.browser.driver import wait_until_idle
from tests.printed import LINES, generate_scan

AUTO = get_pretrained_model("auto")


@pytest.fixture
def list_stored_lines(collection):
    """Adds a book of two pages. Calling it returns the state and text of the first page's stored lines."""
    store = collection.get_item_store(PAGE_STORE)
    for name, texts in (("page 2.png", LINES[:4]), ("page 10.png", LINES[4:])):
        store.add_source(name, png(generate_scan(texts)))
    read_book(collection)
    return lambda: [
        (line.state, line.text) for line in get_page_lines(collection, store.list_items()[0], AUTO)
    ]


def wait_for_lines(page, texts):
    """Wait until the proofreader shows `texts`, with nothing left to save or to fetch."""
    script = """([root, texts]) => {
      const list = root.proofreader?.list;
      const isSettled = list && !list.isSaving && !list.isReloading;
      return isSettled && String(list.rows.map((row) => row.input.value)) === String(texts);
    }"""
    page.wait_for_function(script, arg=[page.locator(".proofreader").element_handle(), list(texts)])


def test_keyboard_edits_reach_the_export(visit, list_stored_lines):
    page = visit("tamil_read")
    wait_for_lines(page, LINES[:4])
    inputs, press = page.locator(".row input"), page.keyboard.press
    inputs.first.click()
    press("End")
    page.keyboard.type(" koti")
    press("Enter")
    first = f"{LINES[0]} கொடி"
    inputs.nth(1).evaluate("(input) => input.setSelectionRange(9, 9)")
    press("Control+Enter")
    wait_for_lines(page, [first, "அவற்றுள்", LINES[1][9:], *LINES[2:4]])
    assert list_stored_lines()[:3] == [("line", first), ("draft", "அவற்றுள்"), ("draft", LINES[1][9:])]

    for key in ("Control+m", "Alt+ArrowDown", "ArrowDown", "Control+d"):
        press(key)
    expected = [first, LINES[2], LINES[1], LINES[3]]
    wait_for_lines(page, expected[:3])
    box = page.locator(".overview image").bounding_box()
    page.mouse.move(box["x"] + 0.05 * box["width"], box["y"] + 0.63 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.95 * box["width"], box["y"] + 0.9 * box["height"], steps=3)
    page.mouse.up()
    expect(inputs).to_have_count(4)
    wait_for_lines(page, expected)

    press("PageDown")
    wait_for_lines(page, LINES[4:])
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Text, line by line").click()
    exported_pages = download.value.path().read_text("utf-8").split("\f")
    assert [text.splitlines() for text in exported_pages] == [expected, list(LINES[4:])]

    press("Escape")
    inputs.first.click()
    for start in range(5, len(LINES) + 1):
        press("Control+d")
        wait_for_lines(page, LINES[start:])
    press("PageUp")  # a page without lines still receives the keys
    wait_for_lines(page, expected)
    press("Control+z")  # the latest action was on the other page, which opens
    wait_for_lines(page, LINES[5:])
    expect(page.locator(".notice")).to_have_text("Undid your change on page 10.png.")


def test_random_structural_edits_and_undos_match_a_list(visit, list_stored_lines):
    page, rng = visit("tamil_read"), random.Random(0)
    states, position = [list(LINES[:4])], 0
    for _ in range(24):
        texts = list(states[position])
        wait_for_lines(page, texts)
        assert [text for _, text in list_stored_lines()] == texts
        index, action = (
            rng.randrange(len(texts)),
            rng.choice(["split", "split", "move", "merge", "undo", "redo"]),
        )
        field, caret = page.locator(".row input").nth(index), texts[index].find(" ") + 1
        if action in ("undo", "redo"):
            if 0 <= (target := position + (-1 if action == "undo" else 1)) < len(states):
                with page.expect_response(f"**/history/{action}"):
                    field.press("Control+z" if action == "undo" else "Control+Shift+z")
                position = target
            continue
        if action == "split" and caret:
            field.evaluate(
                "(input, caret) => { input.focus(); input.setSelectionRange(caret, caret); }", caret
            )
            page.keyboard.press("Control+Enter")
            texts[index : index + 1] = texts[index].split(" ", 1)
        elif action != "split" and len(pair := texts[index : index + 2]) == 2:
            field.press("Alt+ArrowDown" if action == "move" else "Control+m")
            texts[index : index + 2] = pair[::-1] if action == "move" else [" ".join(pair)]
        else:
            continue
        states, position = [*states[: position + 1], texts], position + 1
    wait_for_lines(page, states[position])


def test_blocks_are_split_retyped_moved_joined_and_excluded(visit, collection, list_stored_lines):
    page = visit("tamil_read")
    wait_for_lines(page, LINES[:4])
    headers, inputs = page.locator("header.block"), page.locator(".row input")
    while headers.count() > 1:
        headers.first.get_by_label("Join the next block").click()
        wait_for_lines(page, LINES[:4])
    for index in (1, 3):
        inputs.nth(index).press("Control+b")
    wait_for_lines(page, LINES[:4])
    expect(page.locator(".overview g.block text")).to_have_text(["1", "2", "3"])
    headers.nth(2).get_by_label("Kind of block").select_option("Heading")
    wait_for_lines(page, LINES[:4])
    headers.nth(2).get_by_label("Move the block up").click()
    wait_for_lines(page, expected := [LINES[0], LINES[3], *LINES[1:3]])
    headers.nth(2).get_by_label("Exclude the block").click()
    wait_for_lines(page, expected)
    expect(page.locator(".proofreader .count")).to_have_text("0 of 2 confirmed")
    markdown = b"".join(export_book(collection, AUTO, "md")).decode()
    assert markdown.startswith(f"{LINES[0]}\n\n## {LINES[3]}\n\n---\n")


def test_undo_reverts_replace_all_and_then_the_typing_before_it(visit, list_stored_lines):
    page = visit("tamil_read")
    wait_for_lines(page, LINES[:4])
    page.locator(".row input").nth(1).press("End")
    page.keyboard.insert_text("!")
    wait_for_lines(page, typed := [LINES[0], LINES[1] + "!", *LINES[2:4]])
    page.locator(".st-key-replacing button").first.click()
    expect(page.get_by_role("dialog").get_by_text("Latin letters type Tamil")).to_be_visible()
    page.get_by_label("Find", exact=True).press_sequentially("pala")
    page.get_by_label("Replace with").press_sequentially("sila")
    page.get_by_role("button", name="Replace all").click()
    wait_for_lines(page, [LINES[0].replace("பல", "சில"), *typed[1:]])
    for expected in (typed, LINES[:4]):
        page.keyboard.press("Control+z")
        wait_for_lines(page, expected)


def test_alternative_chosen_offline_survives_a_closed_tab(visit, list_stored_lines):
    def inject_uncertain_letter(route):
        reply = route.fetch().json()
        reply["lines"][1]["letters"][0]["choices"] = ["அ", "இ"]
        for letter in reply["lines"][0]["letters"]:
            letter["choices"] = None
        route.fulfill(json=reply)

    page = visit("tamil_read")
    page.route("**/lines/*/auto/**", inject_uncertain_letter)
    page.reload()
    expect(page.locator(".row").nth(1).locator("mark").first).to_have_text("அ")
    page.locator(".row input").first.click()
    page.keyboard.press("Tab")
    page.route("**/labels/**", lambda route: route.abort())
    page.keyboard.press("ArrowDown")
    expect(page.locator(".status")).to_have_attribute("data-status", "offline")
    page.close()
    changed = "இ" + LINES[1][1:]
    wait_for_lines(visit("tamil_read"), [LINES[0], changed, *LINES[2:4]])
    assert list_stored_lines()[1] == ("draft", changed)


def test_pages_appear_while_their_job_runs(visit, collection):
    job = collection.workspace.jobs.create(collection.id, "reading", "Reading the book", "", {})
    collection.workspace.jobs.update(job.id, launched=time.time() + 600)  # stays in the state "starting"
    page = visit("tamil_read")
    collection.get_item_store(PAGE_STORE).add_source("a.png", png(generate_scan(LINES[:2])))
    wait_for_lines(page, LINES[:2])
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()


def test_upload_is_read_searched_queued_and_scored(visit, collection):
    page = visit("tamil_read")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "a.png", "mimeType": "image/png", "buffer": png(generate_scan(LINES[:2]))}
    )
    wait_for_lines(page, LINES[:2])
    expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    wait_until_idle(page)
    page.locator(".st-key-replacing button").first.click()
    page.get_by_label("Find", exact=True).fill("பல")
    page.get_by_label("Replace with").fill("<சில>")
    page.get_by_role("button", name="Replace all").click()
    wait_for_lines(page, [replaced := LINES[0].replace("பல", "<சில>"), LINES[1]])
    page.keyboard.press("Escape")

    page.get_by_text("Least certain").click()
    expect(page.get_by_role("button", name="Split")).to_have_count(0)
    for index in range(2):
        page.locator(".row input").nth(index).press("Enter")
    expect(page.locator(".lines")).to_have_attribute("data-empty", "No line is waiting.")
    assert [
        summary.state for summary in collection.get_annotation_store("lines").read_summaries().values()
    ] == ["done"]
    page.locator(".st-key-replacing button").first.click()
    page.get_by_role("button", name="Undo last replacement").click()
    expect(page.get_by_text(f"a.png: {replaced}")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="Score").click()
    page.get_by_role("button", name="Score 2 confirmed lines").click()
    expect(page.locator(".scored ins").first).to_contain_text("<")


def test_image_dropped_on_home_opens_in_the_proofreader(visit, collection):
    page, store = visit(), collection.get_item_store(PAGE_STORE)
    file_input = page.locator(".st-key-drop input[type=file]")
    file_input.set_input_files({"name": "torn.png", "mimeType": "image/png", "buffer": b"not an image"})
    expect(page.get_by_role("alert")).to_contain_text("torn.png: it is not a")

    content = png(generate_scan((LINES[0], "", "An English line")))
    file_input.set_input_files({"name": "<b>.png", "mimeType": "image/png", "buffer": content})
    expect(page.locator(".detections.read figcaption").first).to_contain_text("நாட்டில்")
    expect(page.get_by_text("in another script")).to_be_visible()
    assert not store.list_items()
    page.get_by_role("button", name="Proofread").click()
    expect(page.locator(".row input").first).to_have_value(re.compile("நாட்டில்"))
    assert [item.name for item in store.list_items()] == ["<b>.png"]


def test_system_input_method_composes_without_transliteration_or_confirmation(visit, list_stored_lines):
    page = visit("tamil_read")
    wait_for_lines(page, LINES[:4])
    first_input, session = page.locator(".row input").first, page.context.new_cdp_session(page)
    first_input.click()
    page.keyboard.press("End")
    session.send("Input.imeSetComposition", {"text": "koti", "selectionStart": 4, "selectionEnd": 4})
    expect(first_input).to_have_value(f"{LINES[0]}koti")
    # This Enter selects the input method's candidate.
    session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "code": "Enter"})
    session.send("Input.insertText", {"text": "கோடி"})
    expect(first_input).to_be_focused()
    page.keyboard.press("Enter")
    wait_for_lines(page, [f"{LINES[0]}கோடி", *LINES[1:4]])
    assert list_stored_lines()[0] == ("line", f"{LINES[0]}கோடி")
