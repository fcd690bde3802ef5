import os

import pytest

from paarvai.workspace.users import HOST
from tests.browser import driver


@pytest.fixture(scope="module")
def browser():
    if not driver.CHROMIUM_PATH:
        if os.environ.get("CI"):
            pytest.fail("CI must install Chromium.")
        pytest.skip("Chromium was not found on PATH.")
    with driver.launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server per module. Each test has its own collection."""
    with driver.Server(tmp_path_factory.mktemp("store")) as server:
        yield server


@pytest.fixture
def workspace(server):
    from paarvai.workspace.store import Workspace

    workspace = Workspace(server.store)
    yield workspace
    for job in workspace.jobs.list_jobs():
        workspace.jobs.get_cancel_path(job.id).touch()


@pytest.fixture
def collection(workspace, request):
    return workspace.collection(request.node.name[-80:], create=True)


@pytest.fixture
def visit(browser, server, collection):
    """`visit("text_label")` opens the test's collection. Script errors and foreign requests fail the test."""
    context, errors = driver.create_context(browser), []
    context.on("weberror", lambda error: errors.append(error.error.stack))
    context.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    allowed = (server.url, "blob:", "data:")
    context.on("request", lambda request: request.url.startswith(allowed) or errors.append(request.url))

    def open_tab(name="", query=""):
        page = context.new_page()
        page.goto(f"{server.url}/{name}?collection={collection.id}{query}")
        driver.wait_until_idle(page)
        return page

    yield open_tab
    context.close()
    assert not errors


@pytest.fixture
def join_class(browser, server, workspace):
    """On a class server, `join_class(name, path)` returns a page in a new context. "" is the host."""
    contexts, base_url = [], f"http://{driver.CLASS_HOSTNAME}:{server.port}"

    def open_page(name, path):
        contexts.append(driver.create_context(browser))
        page = contexts[-1].new_page()
        token = workspace.users.token if name else workspace.users.get_user_key(HOST)
        page.goto(f"{base_url}/{path}&token={token}")
        if name:
            page.get_by_placeholder("Your name").fill(name)
            page.get_by_role("button", name="Join").click()
        page.wait_for_selector("[data-testid=stApp]")
        driver.wait_until_idle(page)
        assert "token" not in page.url
        assert not page.evaluate("isSecureContext")
        return page

    yield open_page
    for context in contexts:
        context.close()
