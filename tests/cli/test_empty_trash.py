import pytest
from click.testing import CliRunner

from paarvai.cli.trash import empty_trash


@pytest.fixture(autouse=True)
def fill_trash(workspace, make_png):
    for seed, name in enumerate(("default", "book", "old")):
        photos = workspace.collection(name, create=True).get_item_store("photos")
        photos.trash_items(photos.add_source(f"{name}.png", make_png(seed)))
    workspace.trash_collection(workspace.collection("old"))


@pytest.mark.parametrize(("answer", "exit_code", "source_count"), [("n\n", 1, 3), ("", 1, 3), ("y\n", 0, 0)])
def test_empty_trash_lists_the_contents_and_asks(workspace, answer, exit_code, source_count):
    result = CliRunner().invoke(empty_trash, input=answer)
    assert "2 pictures: default.png, book.png\n1 collection: old\n" in result.stderr
    assert (result.exit_code, len(workspace.sources.list_sources())) == (exit_code, source_count)


def test_empty_trash_is_limited_to_the_named_collection(workspace):
    for expected in ("Deleted 1 picture.", "The trash is empty."):
        assert expected in CliRunner().invoke(empty_trash, ["--yes", "--collection", "book"]).stderr
    assert len(workspace.sources.list_sources()) == 2
