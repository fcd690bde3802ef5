"""Programs that follow the documentation of release 0.1.0 keep working.

`release-0.1/` holds that release's Python examples, verbatim, and its command tree. It is never edited.
Commands, options and JSON keys may be added, but not removed. Each test imports only documented names.
"""

import csv
import io
import json
import shlex
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner

from paarvai.cli.main import main
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.synth.captures import simulate_capture
from paarvai.synth.decks import generate_deck
from paarvai.synth.lectures import write_lecture
from paarvai.synth.pages import printed_page
from paarvai.synth.scenes import scene

RELEASE_DIRECTORY = Path(__file__).parent / "release-0.1"
COMMAND_TREE = json.loads((RELEASE_DIRECTORY / "commands.json").read_text(encoding="utf-8"))
# Attributes that a page names in its tables or prose, on the variables of its examples.
PROSE_EXPRESSIONS = {
    "examples-text": "finding.probability stages.raw stages.normalised stages.output stages.smoothed",
    "examples-slides": """
        answer.candidates answer.confidence answer.screens answer.match.confidence answer.match.corners
        span.location.deck span.location.page span.location.label span.confidence slides.find_screens(photo)
        slides.identify(photo,repository,corners=answer.match.corners)
    """,
}
TAMIL_LINE = "கொடி பறக்கும் காலை நேரம்"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command_line):
    result = CliRunner().invoke(main, shlex.split(command_line), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def write_file(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def list_names(directory):
    return {path.name for path in Path(directory).glob("[!.]*")}


def assert_has_keys(record, keys):
    assert set(keys.split()) <= record.keys()


@pytest.mark.parametrize("path", sorted(RELEASE_DIRECTORY.glob("examples-*.txt")), ids=lambda path: path.stem)
def test_python_examples_run(path):
    namespace = {}
    exec(compile(path.read_text(encoding="utf-8"), path, "exec"), namespace)
    for expression in PROSE_EXPRESSIONS.get(path.stem, "").split():
        eval(expression, namespace)


def test_names_in_prose_exist():
    from paarvai.core import regions
    from paarvai.tamil.auto.learning import example_of, learnt
    from paarvai.tasks.cluster import on_cluster
    from paarvai.tasks.text.importing import label_classes

    write_file("a.json", '{"shapes": [{"label": "word", "points": [[0, 0], [9, 0], [9, 9]]}]}')
    assert label_classes(["a.json"]) == {"word": 1}
    assert (regions.UNKNOWN, regions.TEXT, regions.NON_TEXT, regions.DONT_CARE) == (0, 1, 2, 3)
    assert all(map(callable, (on_cluster, example_of, learnt)))


@pytest.mark.parametrize("command_line", COMMAND_TREE)
def test_command_keeps_its_options_and_choices(command_line):
    command = main
    for name in command_line.split()[1:]:
        command = command.commands[name]
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    parameters = {f"argument {index}": argument for index, argument in enumerate(arguments)}
    parameters |= {flag: parameter for parameter in command.params for flag in parameter.opts}
    for name, expected_choices in COMMAND_TREE[command_line].items():
        choices = getattr(parameters[name].type, "choices", expected_choices)
        assert set(expected_choices) <= set(choices), name


def test_text_commands_keep_their_file_names_and_json_keys():
    write_file("photos/shop.png", png(scene(0)[0]))
    write_file("photos/shop.txt", "20,30,120,30,120,60,20,60,OPEN\n")

    run_command("find photos/ --out found/")
    assert list_names("found") == {"shop.json", "shop.mask.png"}
    record = json.loads(Path("found/shop.json").read_bytes())
    assert_has_keys(record, "image page width height method model threshold regions")
    assert_has_keys(record["regions"][0], "points confidence")

    scores = json.loads(run_command("evaluate text photos/ --json"))
    assert_has_keys(scores, "method model images pooled_f1 mean_f1 precision recall per_image")
    assert isinstance(scores["per_image"][str(Path("photos/shop.png"))], float)

    run_command("import text photos/")
    label_files = {
        "coco": "annotations.json",
        "labelme": "shop.json",
        "masks": "shop.mask.png",
        "ppocr": "Label.txt",
        "icdar": "gt_shop.txt",
    }
    for format_name, label_file in label_files.items():
        run_command(f"export text --format {format_name} --out {format_name}/")
        assert list_names(format_name) == {"shop.png", label_file}

    run_command("backup work.paarvai-backup")
    run_command("restore work.paarvai-backup --store elsewhere")


def test_slide_commands_keep_their_csv_columns_and_json_keys():
    deck = generate_deck(seed=0, pages=8)
    write_file("set/decks/talk.pdf", deck)
    write_file("set/photos/a.png", png(simulate_capture(decode(deck, page=5, long_side=1024), seed=1).photo))
    write_file("set/truth.csv", "photo,deck,page\na.png,talk.pdf,6\n")
    write_lecture(Path("talk.mp4"), deck, [(6, 2)])
    run_command("slides add set/decks/")

    header, row = csv.reader(io.StringIO(run_command("slides match set/photos/")))
    assert (header, row[:3]) == (["photo", "deck", "page", "score"], ["a.png", "talk.pdf", "6"])

    header, row = csv.reader(io.StringIO(run_command("slides timeline talk.mp4")))
    assert (header, row[2:4]) == (["start", "end", "deck", "page", "score"], ["talk.pdf", "6"])
    assert run_command("slides timeline talk.mp4 --format vtt").startswith("WEBVTT")

    scores = json.loads(run_command("evaluate slides set/ --json"))
    rate_keys = "photos with_slide identification rejection correct_refusals wrong top_k search_space seconds"
    assert_has_keys(scores, f"method slides decks {rate_keys}")
    assert_has_keys(scores["decks"]["talk.pdf"], rate_keys)


def test_tamil_commands_keep_their_file_names_and_json_keys():
    write_file("pages/a.png", png(printed_page([TAMIL_LINE, TAMIL_LINE], dpi=200).image))
    write_file("pages/a.gt.txt", f"{TAMIL_LINE}\n{TAMIL_LINE}\n")
    for format_name in ("txt", "hocr", "alto", "pdf"):
        run_command(f"read pages/ --out text/ --format {format_name}")
    assert list_names("text") == {"a.txt", "a.hocr", "a.xml", "a.pdf"}

    scores = json.loads(run_command("evaluate tamil pages/ --json"))
    assert_has_keys(scores, "method model images characters cer cer_without_spaces wer per_image")
    assert_has_keys(scores["per_image"][str(Path("pages/a.png"))], "cer wer difference")

    cross = np.where(np.eye(40) + np.eye(40)[::-1], 0, 255).astype(np.uint8).repeat(2, 0).repeat(2, 1)
    write_file("glyphs/க/a.png", png(np.pad(cross, 10, constant_values=255)))
    write_file("glyphs/ட/b.png", png(np.pad(cross, 12, constant_values=255)))
    scores = json.loads(run_command("evaluate tamil glyphs/ --json"))
    assert_has_keys(scores, "model accuracy hmm svm glyphs confused")
    assert_has_keys(scores["confused"][0], "label read glyphs")
