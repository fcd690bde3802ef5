"""A guest joins an HTTPS class server at a non-loopback address, and reports what it could do.

    unshare --user --map-root-user --net python -m tests.server.namespace_guest STORE CERTFILE KEYFILE

It configures the network, so it refuses to run anywhere but in a new, empty network namespace.
"""

import json
import subprocess
import sys

from playwright.sync_api import sync_playwright

from tests.browser import driver
from tests.browser.driver import CanvasDriver, wait_until_idle

ADDRESS, PORT = "192.0.2.1", 8501  # reserved for documentation by RFC 5737


def run_guest(playwright, class_link):
    browser = playwright.chromium.launch(executable_path=driver.CHROMIUM_PATH, args=["--no-proxy-server"])
    context = browser.new_context(ignore_https_errors=True)  # the certificate is self-signed
    context.set_default_timeout(driver.TIMEOUT_MS)
    page, base_url = context.new_page(), class_link.partition("?")[0]
    anonymous_status = page.goto(base_url).status
    page.goto(class_link)
    page.get_by_placeholder("Your name").fill("Nila")
    page.get_by_role("button", name="Join").click()
    page.get_by_role("link", name="Exercises").click()
    canvas = CanvasDriver(page, "exercise")
    wait_until_idle(page)
    canvas.drag((20, 20), (200, 60))
    canvas.wait("editor.log.state.shapes.length === 1")
    return {
        "base_url": base_url,
        "anonymous_status": anonymous_status,
        "has_camera_api": page.evaluate("isSecureContext && Boolean(navigator.mediaDevices)"),
        "is_cookie_secure": [c["secure"] for c in context.cookies() if c["name"].startswith("paarvai-")],
    }


def main(store, certfile, keyfile):
    for interface in json.loads(subprocess.check_output(["ip", "-json", "address"])):
        if "UP" in interface["flags"] or interface["addr_info"]:
            sys.exit(f"the interface {interface['ifname']} is in use, so this network namespace is not new")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "address", "add", f"{ADDRESS}/32", "dev", "lo"], check=True)
    options = [f"--store={store}", f"--host={ADDRESS}", f"--certfile={certfile}", f"--keyfile={keyfile}"]
    command = [sys.executable, "-m", "paarvai", "--no-browser", f"--port={PORT}", *options]
    with subprocess.Popen(command, stdout=sys.stderr, stderr=subprocess.PIPE, text=True) as server:
        try:
            class_link = next(line.split()[-1] for line in server.stderr if "The class joins at" in line)
            with sync_playwright() as playwright:
                print(json.dumps(run_guest(playwright, class_link)))
        finally:
            server.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
