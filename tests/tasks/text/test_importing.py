import pytest

from paarvai.core.shapes import Shape
from paarvai.tasks.text.importing import import_photos
from paarvai.tasks.text.labels import build_item_mask
from paarvai.workspace.operations import delete_shape, put_shape

ICDAR_ROW = b"0,0,20,0,20,10,0,10,word\n"


@pytest.fixture
def import_files(collection, tmp_path):
    def write_and_import(files):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content)
        return import_photos(collection, [tmp_path / "in"])

    return write_and_import


def read_all_labels(collection):
    return [
        collection.get_annotation_store("regions").read(item.id)
        for item in collection.get_item_store("photos").list_items()
    ]


@pytest.mark.parametrize("label_file", ["images/a.txt", "images/GT_A.TXT", "truth/gt_a.txt"])
def test_icdar_file_layouts_are_paired(import_files, collection, make_png, label_file):
    assert not import_files({"images/a.png": make_png(), label_file: ICDAR_ROW}).errors
    [item_labels] = read_all_labels(collection)
    assert item_labels.done
    assert [(entry.value["text"], entry.origin) for entry in item_labels.entries.values()] == [
        ("word", "imported")
    ]


def test_labels_do_not_match_same_name_in_other_directory(import_files, collection, make_png):
    import_files({"train/1.png": make_png(0), "train/1.txt": ICDAR_ROW, "test/1.png": make_png(1)})
    assert sorted(entry.done for entry in read_all_labels(collection)) == [False, True]


def test_invalid_or_ambiguous_labels_leave_image_unfinished(import_files, collection, make_png):
    files = {
        "a.png": make_png(0),
        "a.txt": b"1,2,3",
        "b.png": make_png(1),
        "b.txt": ICDAR_ROW,
        "gt_b.txt": b"",
    }
    first, second = import_files(files).errors
    assert "a.png: not labelled, because line 1 of a.txt" in first
    assert "could be in/b.txt or in/gt_b.txt" in second
    assert [entry.done for entry in read_all_labels(collection)] == [False, False]


def test_imported_shapes_lie_beneath_drawn_shapes(import_files, collection, make_png):
    [item] = collection.get_item_store("photos").add_source("a.png", make_png())
    collection.get_annotation_store("regions").apply(
        item.id, [put_shape(Shape.from_box(0, 0, 5, 10, "non-text"))]
    )
    import_files({"a.png": make_png(), "a.txt": b"15,0,30,0,30,10,15,10,###\n" + ICDAR_ROW})
    assert build_item_mask(read_all_labels(collection)[0], item, 320)[5, [2, 10, 17, 40]].tolist() == [
        2,
        1,
        3,
        2,
    ]


def test_reimport_keeps_corrections_unless_file_changed(import_files, collection, make_png):
    import_files({"a.png": make_png(), "a.txt": ICDAR_ROW * 2})
    [item] = collection.get_item_store("photos").list_items()
    collection.get_annotation_store("regions").apply(
        item.id, [delete_shape(read_all_labels(collection)[0].shapes[0].id)]
    )
    import_files({})
    assert len(read_all_labels(collection)[0].shapes) == 1
    import_files({"a.txt": ICDAR_ROW.replace(b"word", b"new")})
    assert [shape.text for shape in read_all_labels(collection)[0].shapes] == ["new"]


def test_import_runs_in_multiple_processes(import_files, collection, make_png, monkeypatch):
    monkeypatch.setenv("PAARVAI_JOBS", "2")
    monkeypatch.setattr("paarvai.tasks.images.MIN_FILES_PER_PROCESS", 2)
    files = {f"{index}.png": make_png(index) for index in range(5)}
    [error] = import_files({**files, "3.txt": ICDAR_ROW, "bad.png": b""}).errors
    assert error.startswith("bad.png")
    assert [entry.done for entry in read_all_labels(collection)] == [False, False, False, True, False]
