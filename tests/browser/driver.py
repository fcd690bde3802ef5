"""A real server and a real Chromium, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM_PATH = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
CLASS_HOSTNAME = "class.test"  # resolves to 127.0.0.1 but, unlike localhost, is not a secure context
TIMEOUT_MS = 40_000
expect.set_options(timeout=TIMEOUT_MS)


class Server:
    """`paarvai` in a subprocess, serving the workspace directory `store`."""

    def __init__(self, store, *options, port=None):
        self.store, self.options, self.port = store, options, port or find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [sys.executable, "-m", "paarvai", "--no-browser", f"--port={self.port}", *self.options]
        self.process = subprocess.Popen(command, env={**os.environ, "PAARVAI_STORE": str(self.store)})
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                urllib.request.urlopen(f"{self.url}/_stcore/health").close()
                return self
            except urllib.error.HTTPError:  # a class server answers 403
                return self
            except OSError:
                time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"the server did not start on port {self.port} within {TIMEOUT_MS} ms")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def launch_chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM_PATH,
            args=[
                "--disable-gpu",
                "--disable-quic",
                f"--host-resolver-rules=MAP {CLASS_HOSTNAME} 127.0.0.1",
                "--no-proxy-server",
            ],
        )


def create_context(browser, width=1440, height=900, scheme="light"):
    context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
    context.set_default_timeout(TIMEOUT_MS)
    return context


def wait_until_idle(page):
    """Wait until the page's script has finished, and assert that it raised no exception."""
    page.wait_for_selector("h1")
    for _ in range(2):  # a rerun may be about to start
        page.wait_for_timeout(150)
        page.wait_for_selector("[data-test-script-state=notRunning]")
    assert not page.locator("[data-testid=stException]").count(), f"{page.url} raised an exception"


class CanvasDriver:
    """Operates the canvas `key` with the mouse. Points are image pixels; expressions can use `editor`."""

    def __init__(self, page, key):
        self.page, self.root = page, page.locator(f".st-key-{key}-frame .canvas")
        self.wait("editor.log.isLoaded && editor.images.image.naturalWidth")

    def read(self, expression):
        return self.root.evaluate(f"({{editor}}) => {expression}")

    def wait(self, expression):
        script = f"({{editor}}) => editor && Boolean({expression})"
        self.page.wait_for_function(script, arg=self.root.element_handle())

    def get_screen_points(self, points):
        """Convert image points to window coordinates."""
        self.root.locator(".stage").scroll_into_view_if_needed()
        stage = self.root.locator(".stage").bounding_box()
        scale, left, top = self.read("[editor.viewport.scale, editor.viewport.x, editor.viewport.y]")
        return [(stage["x"] + left + x * scale, stage["y"] + top + y * scale) for x, y in points]

    def drag(self, *points, steps=2):
        start, *waypoints = self.get_screen_points(points)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for point in waypoints:
            self.page.mouse.move(*point, steps=steps)
        self.page.mouse.up()

    def click(self, point):
        self.drag(point)

    def expect_status(self, status):
        self.wait(f"editor.log.status === '{status}'")
        expect(self.root.locator(".status")).to_have_attribute("data-status", status)
