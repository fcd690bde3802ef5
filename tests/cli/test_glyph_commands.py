import json
import sys
import unicodedata

import numpy as np
import pytest

from paarvai.imaging.encode import png
from paarvai.tamil.paper.alignment import split_shape_labels
from paarvai.tasks.ocr.glyph_labels import ATLAS_STORE, GLYPH_LAYER
from paarvai.tasks.ocr.glyphs.dataset import collect_labeled_glyphs
from paarvai.tasks.ocr.models import PAGE_STORE, get_active_model, get_pretrained_model
from paarvai.tasks.ocr.training import save_glyph_parameters
from paarvai.workspace.operations import delete_shape
from tests.glyph_images import (
    LINES,
    generate_handwritten_glyph,
    generate_page,
    generate_star_glyph,
    write_glyph,
)


@pytest.fixture
def collect_glyphs(collection):
    return lambda: collect_labeled_glyphs(collection, get_pretrained_model("paper").load()).glyphs


def test_import_train_read_and_evaluate_glyphs(paarvai, collection, tmp_path):
    for seed in range(3):
        write_glyph(tmp_path / "train" / "ஙூ" / f"w{seed}_1.png", generate_star_glyph(seed))
        write_glyph(tmp_path / "train" / "கொ" / f"w{seed}_2.png", generate_handwritten_glyph("கொ", seed))
    unseen = write_glyph(tmp_path / "test" / "ஙூ" / "new.png", generate_star_glyph(9))
    assert "6 labelled glyphs" in paarvai("import", "tamil", tmp_path / "train").stderr
    assert json.loads(paarvai("evaluate", "tamil", tmp_path / "test", "--json").stdout)["accuracy"] == 0

    trained = paarvai("train", "tamil")
    assert trained.exit_code == 0 and "by writer" in trained.stderr and "now active" in trained.stderr
    paarvai("read", unseen, "--unit", "glyph", "--out", tmp_path / "out")
    assert (tmp_path / "out" / "new.txt").read_text(encoding="utf-8").strip() == "ஙூ"
    assert json.loads(paarvai("evaluate", "tamil", tmp_path / "test", "--json").stdout)["accuracy"] == 1
    assert "the model is unchanged" in paarvai("train", "tamil").stderr
    weights = get_active_model(collection, "paper").load().to_bundle().arrays
    write_glyph(tmp_path / "more" / "அ" / "w9_1.png", generate_handwritten_glyph("அ", 9))
    paarvai("import", "tamil", tmp_path / "more")
    save_glyph_parameters(collection, {"threshold_shift": -20})  # must not train on the new label
    np.testing.assert_equal(get_active_model(collection, "paper").load().to_bundle().arrays, weights)
    assert not collection.workspace.collection("other", create=True).get_active_version("tamil", "paper")


def test_worse_model_is_activated_only_on_request(paarvai, collection, tmp_path):
    for seed in range(8):  # one writer's க are all filed under ச
        label, writer = ("க", "right") if seed < 2 else ("ச", "wrong")
        write_glyph(tmp_path / "set" / label / f"{writer}_{seed}.png", generate_handwritten_glyph("க", seed))
    paarvai("import", "tamil", tmp_path / "set")
    assert "not active" in paarvai("train", "tamil", "--method", "paper").stderr
    assert not collection.get_active_version("tamil", "paper")
    paarvai("train", "tamil", "--method", "paper", "--activate")
    assert collection.get_active_version("tamil", "paper").number == 2


def test_invalid_labels_and_files_are_reported_and_the_rest_imported(paarvai, collect_glyphs, tmp_path):
    directory = tmp_path / "set"
    for seed, name in enumerate([unicodedata.normalize("NFD", "கொ"), "கக", "ி", "ka"]):
        write_glyph(directory / name / "1.png", generate_handwritten_glyph("கொ", seed))
    write_glyph(directory / "அ" / "blank.png", np.zeros((20, 20), np.uint8))
    (directory / "அ" / "cut.png").write_bytes(b"not a picture")
    result = paarvai("import", "tamil", directory)
    assert result.exit_code == 1
    for reason in ("“கக” is 2 letters", "no consonant", "“ka” is 2", "blank.png: it is blank", "cut.png"):
        assert reason in result.stderr
    assert [glyph.label for glyph in collect_glyphs()] == ["கொ"]


def test_numbered_class_directories_are_rejected(paarvai, collect_glyphs, tmp_path):
    for class_index in (1, 2, 10):
        write_glyph(
            tmp_path / "set" / str(class_index) / "a.png", generate_handwritten_glyph("அ", class_index)
        )
    assert "numbered" in paarvai("import", "tamil", tmp_path / "set").stderr
    assert not collect_glyphs()


def test_page_in_a_directory_named_like_a_label_stays_a_page(paarvai, collection, tmp_path):
    (tmp_path / "1").mkdir()
    (tmp_path / "1" / "scan.png").write_bytes(png(generate_page()))
    paarvai("import", "tamil", tmp_path / "1")
    assert (
        len(collection.get_item_store(PAGE_STORE).list_items()),
        collection.get_item_store(ATLAS_STORE).list_items(),
    ) == (1, [])


def test_second_import_adds_only_new_glyphs_and_keeps_edits(paarvai, collection, collect_glyphs, tmp_path):
    for seed in range(2):
        write_glyph(tmp_path / "set" / "அ" / f"{seed}.png", generate_handwritten_glyph("அ", seed))
    paarvai("import", "tamil", tmp_path / "set")
    dropped = collect_glyphs()[0]
    collection.get_annotation_store(GLYPH_LAYER).apply(dropped.item_id, [delete_shape(dropped.shape_id)])
    write_glyph(tmp_path / "set" / "one.png", generate_handwritten_glyph("ஆ", 2)).with_suffix(
        ".gt.txt"
    ).write_text("ஆ\r\n", "utf-8-sig")
    paarvai("import", "tamil", tmp_path / "set")
    assert sorted(glyph.label for glyph in collect_glyphs()) == ["அ", "ஆ"]


def test_transcribed_line_gives_training_glyphs(paarvai, collect_glyphs, tmp_path):
    (tmp_path / "line.png").write_bytes(png(generate_page(LINES[:1])[100:-100]))
    (tmp_path / "line.gt.txt").write_text(LINES[0], encoding="utf-8")
    paarvai("import", "tamil", tmp_path / "line.png")
    assert [glyph.label for glyph in collect_glyphs()] == split_shape_labels(LINES[0])


def test_training_without_labels_reports_the_cause(paarvai):
    result = paarvai("train", "tamil", "--method", "paper")
    assert result.exit_code and "no labelled glyphs" in result.stderr


def test_without_hmmlearn_only_glyph_training_fails_and_says_what_to_install(paarvai, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn.hmm", None)
    monkeypatch.delitem(sys.modules, "paarvai.tamil.paper.unit_hmm", raising=False)
    path = write_glyph(tmp_path / "set" / "அ" / "1.png", generate_handwritten_glyph("அ", 0))
    for command in (
        ("import", "tamil"),
        ("evaluate", "tamil"),
        ("read", "--unit", "glyph", "--out", tmp_path),
    ):
        assert paarvai(*command, path).exit_code == 0
    result = paarvai("train", "tamil")
    assert result.exit_code == 1 and "needs hmmlearn" in result.stderr and "install" in result.stderr
