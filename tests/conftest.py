import pickle
import sys

import pytest
from click.testing import CliRunner

from paarvai.core.threads import set_job_limit
from paarvai.tasks.jobs import parallel
from paarvai.workspace import users
from paarvai.workspace.store import Workspace

set_job_limit(1)  # tests run in parallel, so each uses one core
users.set_current_user(users.HOST)  # for fixtures with a wider scope than a test


def resolve_app_test_user():
    """Stand in for app.py, which `AppTest` skips. Tests that run no page do not import Streamlit."""
    session = sys.modules.get("paarvai.ui.session")
    return session and session.resolve_session_user()


users.register_user_resolver(resolve_app_test_user)


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Give each test its own workspace, and the host as its user."""
    monkeypatch.setenv("PAARVAI_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("PAARVAI_JOBS", "1")
    # AppTest replaces __main__, which processes that a later test spawns would then run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield
    users.set_current_user(users.HOST)


@pytest.fixture(autouse=True)
def pickle_batches(monkeypatch):
    """A test's batch is too small for a second process, so check that it could be sent to one."""

    def map_through_pickle(work, arguments):
        for argument in arguments:
            pickle.dumps((work, argument))
            yield pickle.loads(pickle.dumps(work(argument)))

    monkeypatch.setattr(parallel, "map", map_through_pickle, raising=False)


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def collection(workspace):
    return workspace.collection()


@pytest.fixture
def paarvai():
    """`paarvai("find", ...)` runs a command in this process, and returns click's `Result`."""
    from paarvai.cli.main import main

    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def make_png():
    """`make_png(seed, (width, height))` returns PNG bytes that differ for each seed."""
    import numpy as np

    from paarvai.imaging.encode import png
    from paarvai.imaging.resize import resize_image

    def make(seed=0, size=(320, 240)):
        return png(resize_image(np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8), size))

    return make


@pytest.fixture
def switch_user():
    """`switch_user("name")` makes that guest the current user, and `switch_user()` the host."""
    return lambda name=users.HOST.name: users.set_current_user(users.User(name))


@pytest.fixture
def publish_model():
    """`publish_model(collection)` adds a tiny model version, and returns it."""
    import numpy as np

    from paarvai.core.bundle import Bundle

    def publish(collection):
        fields = {"note": "", "base": "", "parameters": {}, "scores": {}, "learnt_from": {}}
        bundles = {"model": Bundle({}, {"weights": np.ones(3)})}
        return collection.workspace.models.publish_version("text", "paper", collection.id, bundles, **fields)

    return publish
