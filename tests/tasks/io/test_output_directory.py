import shutil
from functools import partial

import pytest

from paarvai.tasks.io.output_directory import OutputDirectory, OutputExistsError, guard_output_file


@pytest.fixture
def open_output(workspace, tmp_path):
    return partial(OutputDirectory, workspace, tmp_path)


def test_own_file_is_replaced_until_the_user_edits_it(open_output, tmp_path):
    open_output().write("a.txt", b"first")
    open_output().write("a.txt", iter([b"sec", b"ond"]))
    assert (tmp_path / "a.txt").read_bytes() == b"second"
    (tmp_path / "a.txt").write_bytes(b"corrected")
    with pytest.raises(OutputExistsError, match=r"a\.txt was edited .* --force"):
        open_output().write("a.txt", b"third")
    open_output().remove("a.txt")
    assert (tmp_path / "a.txt").read_bytes() == b"corrected"
    open_output(force=True).write("a.txt", b"third")
    open_output().remove("a.txt")
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_foreign_file_is_kept_and_stream_is_still_consumed(open_output, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"mine")
    with pytest.raises(OutputExistsError, match="already exists"):
        open_output().write("a.txt", chunks := iter([b"1", b"2"]))
    assert (tmp_path / "a.txt").read_bytes() == b"mine" and not list(chunks)


def test_write_all_writes_nothing_if_one_file_is_foreign(open_output, tmp_path):
    (tmp_path / "a.mask.png").write_bytes(b"mine")
    with pytest.raises(OutputExistsError):
        open_output().write_all({"a.json": b"{}", "a.mask.png": b"mask"})
    assert not (tmp_path / "a.json").exists()


def test_lost_log_accepts_only_identical_content(open_output, workspace):
    open_output().write("a.txt", b"first")
    shutil.rmtree(workspace.root / "outputs")
    with pytest.raises(OutputExistsError):
        open_output().write("a.txt", b"second")
    open_output().write("a.txt", b"first")


def test_input_is_kept_under_another_spelling_even_with_force(open_output, tmp_path):
    (tmp_path / "BOOK.PDF").write_bytes(b"scan")
    if not (tmp_path / "BOOK.pdf").exists():  # imitate a case-insensitive disk
        (tmp_path / "BOOK.pdf").hardlink_to(tmp_path / "BOOK.PDF")
    with pytest.raises(OutputExistsError, match="is being read"):
        open_output(force=True, inputs=[tmp_path / "BOOK.PDF"]).write("BOOK.pdf", b"result")


def test_guard_output_file_applies_the_same_rule(workspace, tmp_path):
    path = tmp_path / "work.paarvai-backup"
    for content in (b"first", b"second"):
        with guard_output_file(workspace, path):
            path.write_bytes(content)
    path.write_bytes(b"mine")
    with pytest.raises(OutputExistsError), guard_output_file(workspace, path):
        pytest.fail("the block must not run")
