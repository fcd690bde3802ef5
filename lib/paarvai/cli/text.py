"""The text-region commands."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paarvai.cli.common import (
    finish_command,
    force_option,
    json_option,
    out_option,
    pass_collection,
    paths_argument,
    scheduler_option,
    show_progress,
)

if TYPE_CHECKING:
    from paarvai.workspace.collection import Collection

METHOD_CHOICE = click.Choice(["auto", "measures", "paper"])
EXPORT_FORMATS = ["coco", "labelme", "icdar", "ppocr", "masks", "yolo", "yolo-obb", "yolo-seg", "voc"]
METRIC_TITLES = {
    "box_hmean": "Box H-mean",
    "box_precision": "Box precision",
    "box_recall": "Box recall",
    "pooled_f1": "Pooled F1",
    "mean_f1": "Mean F1",
    "precision": "Precision",
    "recall": "Recall",
}

method_option = click.option("--method", type=METHOD_CHOICE, default="auto", show_default=True)
classes_option = click.option(
    "--text-class",
    "text_classes",
    multiple=True,
    metavar="NAME",
    callback=lambda _context, _option, names: list(names) or None,
    help="A class of the label files that is text. Repeat it for more, or give '*' for all.  "
    "[default: those named like text; the others become don't-care]",
)


@click.command()
@paths_argument
@out_option
@method_option
@click.option(
    "--model",
    "model_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Use this file from `export model` instead of the active model. The file decides the method.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0.01, 0.99),
    help="The probability above which a pixel is text.  [default: the model's]",
)
@click.option("--transcribe", is_flag=True, help="Also read each region, in Tamil or English.")
@force_option
@scheduler_option
@pass_collection()
def find(
    collection: Collection,
    paths: list[Path],
    out: Path,
    method: str,
    model_file: Path | None,
    threshold: float | None,
    transcribe: bool,
    force: bool,
) -> None:
    """Find text regions in pictures.

    Writes <stem>.mask.png and <stem>.json for each, with the collection's active model.
    """
    from paarvai.tasks.text.detection import find_text
    from paarvai.tasks.text.model_files import open_text_model

    is_method_given = (
        click.get_current_context().get_parameter_source("method") != click.ParameterSource.DEFAULT
    )
    with open_text_model(collection, model_file) if model_file else nullcontext() as model:
        if model and is_method_given and model.method != method:
            raise click.UsageError(f"--method is {method}, but {model_file} holds a {model.method} model.")
        result = find_text(
            collection,
            paths,
            out,
            method,
            show_progress,
            model=model,
            threshold=threshold,
            transcribe=transcribe,
            force=force,
        )
    finish_command(result)


@click.command()
@paths_argument
@classes_option
@pass_collection(create=True)
def import_text(collection: Collection, paths: list[Path], text_classes: list[str] | None) -> None:
    """Add photos, with any labels beside them.

    Reads ICDAR, MSRA-TD500, LabelMe, COCO, CVAT XML, Label Studio JSON, PPOCRLabel, YOLO, Pascal VOC,
    ALTO, PAGE and masks.
    """
    from paarvai.tasks.text.importing import import_photos

    finish_command(import_photos(collection, paths, text_classes, show_progress))


@click.command()
@click.option(
    "--format",
    "file_format",
    type=click.Choice(EXPORT_FORMATS),
    required=True,
)
@out_option
@force_option
@pass_collection()
def export_text(collection: Collection, file_format: str, out: Path, force: bool) -> None:
    """Write the photos with their regions. What is still unknown goes out as don't-care."""
    from paarvai.tasks.text import exporting

    finish_command(exporting.export_text(collection, out, file_format, show_progress, force=force))


@click.command()
@click.option("--method", type=METHOD_CHOICE, help="Train only this one.  [default: all three]")
@click.option("--activate", is_flag=True, help="Use the new model even if it scores worse, or has no score.")
@pass_collection()
def train_text(collection: Collection, method: str | None, activate: bool) -> None:
    """Train text finders on the collection's regions."""
    from paarvai.tasks.text.training import train_text_models

    methods = [method] if method else METHOD_CHOICE.choices
    finish_command(train_text_models(collection, methods, activate, show_progress))


@click.command()
@paths_argument
@method_option
@classes_option
@json_option
@pass_collection()
def evaluate_text(
    collection: Collection, paths: list[Path], method: str, text_classes: list[str] | None, as_json: bool
) -> None:
    """Score the active model on labelled photos, in any format that `import text` reads."""
    from paarvai.tasks.text import evaluation

    scores, result = evaluation.evaluate_text(collection, paths, method, show_progress, text_classes)
    finish_command(result, json.dumps(scores, indent=2) if as_json else _format_scores(scores))


def _format_scores(scores: dict[str, Any]) -> str:
    rows = {"Model": scores["model"], "Images": f"{scores['images']:,}", "Boxes": f"{scores['boxes']:,}"}
    for key, title in METRIC_TITLES.items():
        rows[title] = _format_metric(scores[key])
    if "classes" in scores:
        rows["Class accuracy"] = _format_metric(scores["class_accuracy"])
        for name, metrics in scores["classes"].items():
            values = (
                f"{METRIC_TITLES[key]} {_format_metric(metrics[key])}"
                for key in METRIC_TITLES
                if key in metrics
            )
            rows[f"  {name}"] = f"{', '.join(values)}, boxes {metrics['boxes']:,}"
    return "\n".join(f"{title:<14} {value}" for title, value in rows.items())


def _format_metric(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4f}"
