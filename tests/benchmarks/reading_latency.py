"""The latency of the Read and proofread page, in wall time. Run it on an idle machine.

python -m tests.benchmarks.reading_latency DATA
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from paarvai.tasks.ocr.lines.inference import add_book
from paarvai.workspace import users
from paarvai.workspace.store import Workspace
from tests.benchmarks.tables import print_table
from tests.browser import driver

HAS_OTHER_LINES = """([root, previousUrl]) => {
  const { isLoaded, data } = root.proofreader.list;
  return isLoaded && data.lines_url !== previousUrl && root.querySelector(".row img").naturalWidth;
}"""


def main(data_directory, store_directory):
    users.set_current_user(users.HOST)
    add_book(Workspace(store_directory).collection(), [data_directory / "tamil/pages"], "auto")
    with driver.Server(store_directory) as server, driver.launch_chromium() as browser:
        page = driver.create_context(browser).new_page()
        page.goto(f"{server.url}/tamil_read")
        page.locator(".row input").first.click()
        root = page.locator(".proofreader").element_handle()

        def confirm_line():
            page.keyboard.press("Enter")
            page.wait_for_function("(root) => !root.proofreader.list.isSaving", arg=root)

        def open_lines(run_action):
            previous_url = root.evaluate("(root) => root.proofreader.list.data.lines_url")
            run_action()
            page.wait_for_function(HAS_OTHER_LINES, arg=[root, previous_url])

        rows = []
        for title, repeat_count, run_action in (
            ("Confirm a line, until it is on the disk", 15, confirm_line),
            (
                "Turn a page, until its first line shows",
                4,
                lambda: open_lines(lambda: page.keyboard.press("PageDown")),
            ),
            ("Open the least certain lines", 1, lambda: open_lines(page.get_by_text("Least certain").click)),
        ):
            durations = []
            for _ in range(repeat_count):
                driver.wait_until_idle(page)
                start = time.perf_counter()
                run_action()
                durations.append(1000 * (time.perf_counter() - start))
            rows.append([title, f"{statistics.median(durations):.0f} ms", f"{max(durations):.0f} ms"])
        print_table(["In the browser", "Median", "Worst"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_directory:
        main(Path(sys.argv[1]), Path(scratch_directory))
