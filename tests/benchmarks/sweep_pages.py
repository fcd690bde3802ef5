"""Opening every page and working its controls: `python -m tests.benchmarks.sweep_pages DATA [--store DIR]`.

The clock runs inside the page, from the input event until the page's script has ended.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from paarvai.tasks.ocr.glyphs.inference import predict_pending_items
from paarvai.tasks.ocr.importing import import_tamil
from paarvai.tasks.ocr.lines.inference import read_book
from paarvai.tasks.samples import ENGINES, load_samples
from paarvai.tasks.slides.decks import add_decks
from paarvai.tasks.text.importing import import_photos
from paarvai.workspace.store import Workspace
from tests.browser.driver import Server, create_context, launch_chromium, wait_until_idle

# A promise of the milliseconds from the next click or key until the script stops; null if it never starts.
TIMER_SCRIPT = """() => { window.lap = new Promise((resolve) => {
  const app = document.querySelector("[data-test-script-state]");
  let start, ran = false;
  for (const event of ["click", "keydown"])
    addEventListener(event, ({timeStamp}) => (start ??= timeStamp), {capture: true, once: true});
  new MutationObserver(() => {
    if (app.dataset.testScriptState !== "notRunning") ran = true;
    else if (ran) requestAnimationFrame(() => resolve(performance.now() - start));
  }).observe(app, {attributeFilter: ["data-test-script-state"]});
  setTimeout(() => ran || resolve(null), 2500);
})}"""
CONTROL_COUNT = 3  # of each kind on a page


def populate_workspace(workspace, data):
    usual, large = workspace.collection("usual", create=True), workspace.collection("large", create=True)
    for collection in (usual, large):
        load_samples(collection, list(ENGINES))
    import_photos(large, sorted((data / "text/train").glob("*.jpg"))[:135])
    add_decks(large, sorted((data / "slides/decks").glob("*.pdf"))[::3])
    with tempfile.TemporaryDirectory() as directory:
        for copy in range(36):
            page = sorted((data / "tamil/pages").glob("*.png"))[copy % 5]
            Path(directory, f"page {copy}.png").write_bytes(page.read_bytes() + str(copy).encode())
        import_tamil(large, [Path(directory)])
    read_book(large)
    predict_pending_items(large)


def time_action(page, action):
    page.evaluate(TIMER_SCRIPT)
    action()
    duration = page.evaluate("lap")
    wait_until_idle(page)
    return duration


def time_controls(page):
    """Milliseconds for a step of each of the page's first sliders, and a flip of its first switches."""
    main, durations = page.get_by_test_id("stMain"), []
    for controls, key in ((main.get_by_role("slider"), "ArrowRight"), (main.get_by_role("switch"), "Space")):
        for index in range(CONTROL_COUNT):
            control = controls.filter(visible=True).nth(index)
            if control.count() and control.is_enabled():
                durations.append(time_action(page, lambda control=control, key=key: control.press(key)))
    return list(filter(None, durations))


def time_pages(browser, workspace, name):
    """Seconds until Home is rendered, and for each page: first visit, second visit, and its controls."""
    page, started = create_context(browser).new_page(), time.perf_counter()
    with Server(workspace.root) as server:
        page.goto(f"{server.url}/?collection={workspace.collection(name).id}")
        page.wait_for_selector("h1")
        page.wait_for_selector("[data-test-script-state=notRunning]")
        home, rows = time.perf_counter() - started, {}
        links = page.get_by_test_id("stSidebarNavLink").all()
        for visit in range(2):
            for link in [*links[1:], links[0]]:
                row = rows.setdefault(link.get_attribute("href").rpartition("/")[2] or "home", [])
                row.append(time_action(page, link.click))
                while any(job.is_active for job in workspace.jobs.list_jobs()):
                    time.sleep(0.5)
                if visit:
                    row.append(time_controls(page))
    page.close()
    return home, rows


def format_cells(first, again, controls):
    summary = f"{statistics.median(controls):,.0f} ({max(controls):,.0f})" if controls else ""
    return f"{first:,.0f} | {again:,.0f} | {summary}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--store", type=Path, help="Keep the workspace here, to use it again.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(options.store or scratch)
        if len(workspace.list_collections()) == 1:
            populate_workspace(workspace, options.data)
        with launch_chromium() as browser:
            (home, usual), (_, large) = (time_pages(browser, workspace, name) for name in ("usual", "large"))
    print(f"From starting `paarvai` to a finished Home page: {home:.1f} s (target 3 s).\n")
    print(
        "| Page, in ms | First visit | Again | Controls (worst) | Large: first | Again | Controls (worst) |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, row in usual.items():
        print(f"| `{name}` | {format_cells(*row)} | {format_cells(*large[name])} |")


if __name__ == "__main__":
    main()
