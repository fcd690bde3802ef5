"""Imports, exports, backups, model files and the trash, from the Data and Models pages."""

import io
import json
import zipfile

from playwright.sync_api import expect

from paarvai.tasks.models.lifecycle import save_parameters
from paarvai.tasks.models.reference import ModelReference


def upload_file(page, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator("input[type=file]").first.set_input_files(file)


def download_file(page, link):
    """Click `link`, and return the name and content of the download."""
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def build_coco_zip(image_content):
    boxes = {1: [10, 10, 100, 20], 2: [10, 100, 50, 50]}
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 320, "height": 240}],
        "categories": [{"id": 1, "name": "**sign**"}, {"id": 2, "name": "car"}],
        "annotations": [{"id": n, "image_id": 1, "category_id": n, "bbox": box} for n, box in boxes.items()],
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("set/a.png", image_content)
        archive.writestr("set/labels.json", json.dumps(coco))
    return buffer.getvalue()


def test_labels_are_imported_exported_and_restored_from_a_backup(visit, workspace, collection, make_png):
    page = visit("data", "&tab=Import")
    upload_file(page, "set.zip", build_coco_zip(make_png()))
    page.get_by_role("dialog").get_by_text("**sign** · 1").click()
    page.get_by_role("dialog").get_by_role("button", name="Import").click()
    expect(page.get_by_text("Added 1 picture")).to_be_visible()
    [item] = collection.get_item_store("photos").list_items()
    labels = collection.get_annotation_store("regions").read(item.id)
    assert [shape.get_bounds() for shape in labels.shapes if shape.label == "text"] == [(10, 10, 110, 30)]

    page.get_by_role("tab", name="Export").click()
    page.get_by_role("button", name="Export").first.click()
    name, content = download_file(page, page.get_by_role("link", name=".zip"))
    assert name.endswith("-coco.zip")
    assert any(member.endswith("/a.png") for member in zipfile.ZipFile(io.BytesIO(content)).namelist())

    page.get_by_role("tab", name="Backup").click()
    page.get_by_role("button", name="Make a backup").click()
    upload_file(page, *download_file(page, page.get_by_role("link", name=".paarvai-backup")))
    expect(page.get_by_text("Restored 2 collections")).to_be_visible()
    restored = workspace.collection(f"{collection.name} (2)")
    assert restored.get_annotation_store("regions").read(item.id).entries == labels.entries

    next(collection.directory.glob("labels/regions/*.jsonl")).write_text("{")
    collection.get_annotation_store("regions").read(item.id)
    save_parameters(collection, ModelReference.from_active(collection, "slides", "auto"), {"threshold": 0.4})
    page.get_by_role("link", name="Models and runs").click()
    expect(page.get_by_text("The labels of a.png")).to_be_visible()
    model_file = download_file(page, page.get_by_test_id("stDownloadButton").get_by_role("button"))
    page.get_by_role("button", name="Add from a file").click()
    upload_file(page, *model_file)
    expect(page.get_by_test_id("stToastText").get_by_text("Added auto v2")).to_be_visible()


def test_collection_is_trashed_and_deleted_only_after_confirmations(visit, collection, make_png):
    photos = collection.get_item_store("photos")
    [item] = photos.add_source("private.png", make_png(1))
    page = visit("data")
    dialog, toast = page.get_by_role("dialog"), page.get_by_test_id("stToastText")
    page.get_by_role("button", name="Trash the collection").click()
    dialog.get_by_role("button", name="Move to the trash").click()
    expect(toast.get_by_text("to the trash")).to_be_visible()

    page.get_by_role("tab", name="Trash").click()
    page.get_by_role("button", name="Empty the trash").click()
    expect(dialog.get_by_text(f"1 collection: {collection.name}")).to_be_visible()
    dialog.get_by_role("button", name="Cancel").click()
    expect(dialog).to_be_hidden()
    assert photos.get_source_path(item).exists()

    page.get_by_role("button", name="Empty the trash").click()
    dialog.get_by_role("button", name="Delete for good").click()
    expect(toast.get_by_text("Deleted 1 collection.")).to_be_visible()
    expect(page.get_by_text("The trash is empty.")).to_be_visible()
    assert not photos.get_source_path(item).exists()
    assert not collection.directory.exists()
