"""CER of `auto` and of Tesseract on varied documents, and on generated layouts that were set aside.

python -m tests.benchmarks.reading_layouts DATA [--keep DIRECTORY]
"""

from paarvai import tamil
from paarvai.imaging.encode import png
from paarvai.synth.typeset import get_packaged_fonts
from recipes.font_set import FontSet
from recipes.line_reader.text_generator import load_corpus_words
from recipes.page_layout.generator import generate_page
from recipes.page_layout.templates import TEMPLATES
from recipes.page_layout.typesetter import Resources
from tests.benchmarks.fonts import load_unseen_fonts
from tests.benchmarks.ocr_baseline import compute_cer, run_best_tesseract
from tests.benchmarks.reading import run_benchmark

CONFIGURATIONS = [(language, False) for language in ("tam", "Tamil", "tam+eng")]
LAYOUT_TARGET = "≤ 2%, no page above 5%"
# Directory → (unit, target). None stands for half of Tesseract's CER.
REAL_SETS = {
    "layouts": ("page", LAYOUT_TARGET),
    **dict.fromkeys(
        ("wild/book_pages", "wild/pdf_pages", "wild/print_photos", "wild/graphics"), ("page", None)
    ),
    "wild/book_lines": ("line", None),
    "wild/scene_photos": ("page", "≤ 10%"),
    "wild/scene_words": ("line", "≤ 10%"),
    "wild/handwriting": ("page", "≤ 15%"),
}
PAGES_PER_TEMPLATE = 3
TUNING_FILE_COUNT = 8
X_HEIGHT, SEVERITY = 16, 0.15


def write_generated_pages(data, directory, template_name, seeds):
    """Write pages of kural words in unseen fonts, with their `.gt.txt`. Existing pages are kept."""
    fonts = FontSet(load_unseen_fonts(), list(get_packaged_fonts()), [])
    resources = Resources(fonts, load_corpus_words(data / "tamil/text/thirukkural.txt"))
    directory.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        if not (path := directory / f"{template_name}-{seed}.png").exists():
            page = generate_page(TEMPLATES[template_name], resources, X_HEIGHT, seed, SEVERITY)
            path.write_bytes(png(page.image))
            path.with_suffix(".gt.txt").write_text(page.canvas.text, encoding="utf-8")


def list_sets(data, cache_directory):
    for name, (unit, target) in REAL_SETS.items():
        yield f"`{name}`", data / "tamil" / name, unit, target
    held_out = [name for name, template in TEMPLATES.items() if not template.weight]
    for index, name in enumerate(held_out):
        write_generated_pages(
            data, cache_directory / name, name, range(100 * index, 100 * index + PAGES_PER_TEMPLATE)
        )
        yield f"Generated: {name.replace('_', ' ')}", cache_directory / name, "page", LAYOUT_TARGET


def generate_rows(data, cache_directory):
    for name, directory, unit, target in list_sets(data, cache_directory):
        files = sorted([*directory.glob("*.png"), *directory.glob("*.jpg")])
        texts = [tamil.read(file, unit=unit).text for file in files]
        tuning_files = files[: 1 if name.startswith("Generated") else TUNING_FILE_COUNT]
        baseline, (language, _) = run_best_tesseract(
            files, tuning_files, unit, CONFIGURATIONS, cache_directory
        )
        worst_cer = max(compute_cer([file], [text]) for file, text in zip(files, texts, strict=True))
        yield [
            name,
            len(files),
            f"**{compute_cer(files, texts):.2%}**",
            f"{worst_cer:.1%}",
            target or f"≤ {compute_cer(files, baseline) / 2:.2%}",
            f"{compute_cer(files, baseline):.2%} (`{language}`)",
        ]


if __name__ == "__main__":
    run_benchmark(
        __doc__, ["Set", "Images", "`auto`", "Its worst image", "Target", "Tesseract's best"], generate_rows
    )
