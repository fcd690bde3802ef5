"""Tamil `auto` on the model lifecycle."""

import dataclasses

import pytest

from paarvai.core.errors import InsufficientLabelsError
from paarvai.core.progress import ignore_progress
from paarvai.imaging.encode import png
from paarvai.tamil.auto import learning
from paarvai.tasks.models.lifecycle import save_parameters, train_model
from paarvai.tasks.ocr import line_trainer
from paarvai.tasks.ocr.line_labels import LINE_LAYER, RANDOM_SAMPLE_MARK_PREFIX
from paarvai.tasks.ocr.lines.corrections import get_page_lines
from paarvai.tasks.ocr.models import PAGE_STORE, get_active_model, get_pretrained_model
from paarvai.workspace.operations import put_shape, set_mark
from tests.ocr_samples import make_label
from tests.printed import LINES, generate_scan


@pytest.fixture
def confirm_page(collection):
    def confirm(dpi=170, texts=LINES, random_count=0):
        (item,) = collection.get_item_store(PAGE_STORE).add_source(f"{dpi}.png", png(generate_scan(dpi=dpi)))
        lines = get_page_lines(collection, item, get_pretrained_model("auto"))
        operations = [put_shape(make_label(line, text)) for line, text in zip(lines, texts, strict=False)]
        operations += [set_mark(RANDOM_SAMPLE_MARK_PREFIX + line.id, True) for line in lines[:random_count]]
        collection.get_annotation_store(LINE_LAYER).apply(item.id, operations)
        return item

    return confirm


@pytest.fixture
def train_with_errors(collection, monkeypatch):
    """Replace fine-tuning and recognition: each model misreads a fixed number of letters of every line."""

    def recognize(reader, example):
        error_count = round(10 * reader.parameters.language_weight)  # 4 for the pretrained model
        return "x" * error_count + example.text[error_count:]

    def train(error_count):
        def fine_tune(reader, *_):
            return dataclasses.replace(
                reader, parameters=reader.parameters.replace(language_weight=error_count / 10)
            )

        monkeypatch.setattr(line_trainer, "learnt", fine_tune)
        return train_model(collection, "tamil", "auto")

    monkeypatch.setattr(line_trainer, "recognize_example", recognize)
    return train


def create_trainer(collection):
    return line_trainer.LineTrainer(collection, get_active_model(collection, "auto").load(), ignore_progress)


def test_candidate_is_compared_with_the_active_version_not_the_pretrained_one(
    collection, confirm_page, train_with_errors
):
    confirm_page()
    assert train_with_errors(1).is_activated
    outcome = train_with_errors(2)
    assert not outcome.is_activated and "for auto v1" in outcome.message
    assert outcome.version.scores["baseline"]["cer"] < outcome.version.scores["cer"]
    assert get_active_model(collection, "auto").title == "auto v1"
    assert "the model is unchanged" in train_with_errors(1).message


def test_validation_avoids_lines_that_the_active_model_trained_on(
    collection, confirm_page, train_with_errors
):
    confirm_page()
    train_with_errors(1)
    save_parameters(collection, get_active_model(collection, "auto"), {"language_weight": 0.2})
    new_item = confirm_page(dpi=180)
    split = create_trainer(collection).split
    validation_keys = [key for _, keys in split.folds for key in keys]
    assert len(split.training) == 12 and len(validation_keys) == 6
    assert all(key.startswith(new_item.id) for key in validation_keys)


def test_randomly_offered_lines_are_the_validation_set(collection, confirm_page):
    confirm_page()
    item = confirm_page(dpi=180, random_count=4)
    [(training_keys, validation_keys)] = create_trainer(collection).split.folds
    assert (len(training_keys), [key.partition("/")[0] for key in validation_keys]) == (8, [item.id] * 4)


def test_line_with_another_lines_text_is_left_out_and_counted(collection, confirm_page):
    confirm_page(texts=[LINES[3], *LINES[1:3]])
    with pytest.raises(InsufficientLabelsError, match=r"has 2\..*Left out 1 line whose text does not fit"):
        train_model(collection, "tamil", "auto")


def test_import_and_train_adapt_only_one_collection(paarvai, tmp_path, monkeypatch):
    """In this book's typeface, ம is drawn as ழ."""
    monkeypatch.setattr(learning, "MIN_STEP_COUNT", 30)
    monkeypatch.setattr(learning, "AUGMENTATION_COUNT", 2)
    (tmp_path / "lines").mkdir()
    for index, text in enumerate(LINES):
        (tmp_path / f"lines/{index}.png").write_bytes(png(generate_scan((text.replace("ம", "ழ"),), 220)))
        (tmp_path / f"lines/{index}.gt.txt").write_text(text, "utf-8")
    (tmp_path / "new.png").write_bytes(png(generate_scan(("அவரும் மரமும் வளரும்".replace("ம்", "ழ்"),), 220)))
    paarvai("import", "tamil", tmp_path / "lines", "--collection", "book")
    message = paarvai("train", "tamil", "--method", "auto", "--collection", "book").stderr
    assert "cross-validated on 6 lines" in message and "now active" in message
    for name, last_word in (("book", "வளரும்"), ("default", "வளருழ்")):
        paarvai("read", tmp_path / "new.png", "--out", tmp_path, "--collection", name)
        assert (tmp_path / "new.txt").read_text("utf-8").split()[-1] == last_word
