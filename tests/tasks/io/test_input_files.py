from pathlib import Path

from paarvai.tasks.io.input_files import assign_output_stems, find_files


def test_find_files_lists_images_in_natural_order(tmp_path):
    for name in ("10.JPG", "9.png", "9.mask.png", "._9.png", "notes.txt", "in/அ 1.tif", "__MACOSX/a.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [file.name for file in find_files([tmp_path, tmp_path / "9.png"])] == [
        "9.png",
        "10.JPG",
        "அ 1.tif",
    ]


def test_assign_output_stems_is_unique_ignoring_case():
    files = list(map(Path, ["a.jpg", "x/A.png", "a-2.jpg", "a.png"]))
    assert list(assign_output_stems(files).values()) == ["a", "A-3", "a-2", "a-4"]
