"""The cost of reading a slide's text, and of a search of 15,000 slides on the Repository page.

The large collection consists of blank PDFs whose cached text is that of the real slides, repeated.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from paarvai.imaging import pdf
from paarvai.imaging.decode import decode, read_page_sizes
from paarvai.slides.text_index import tokenize
from paarvai.synth.slide_pdf import SlidePage, write_pdf
from paarvai.tasks.slides.library import DECKS, SIGNATURES, Library
from paarvai.tasks.slides.search import TEXTS
from paarvai.tasks.slides.slide_ocr import recognize_text
from paarvai.workspace import users
from paarvai.workspace.store import Workspace
from tests.benchmarks.slides_sets import format_percent, limit_to_one_core
from tests.benchmarks.tables import print_table

DECK_COUNT, PAGES_PER_DECK, QUERY_COUNT, OCR_SLIDE_COUNT = 300, 50, 30, 10
PAGE = Path(__file__).parents[2] / "pages/slides_repository.py"


def build_collection(texts):
    collection = Workspace().collection()
    for index in range(DECK_COUNT):
        content = write_pdf([SlidePage(label=str(index))] * PAGES_PER_DECK)
        collection.get_item_store(DECKS).add_source(f"{index}.pdf", content)
    library, cache, offset = Library.from_collection(collection), collection.workspace.cache, 0
    for chunk in library.list_unindexed_chunks():
        rows = [(page + 1, 0, texts[(offset := offset + 1) % len(texts)]) for page in chunk.pages]
        cache.put(chunk.build_cache_key(SIGNATURES), b"not read by a search")
        cache.put(chunk.build_cache_key(TEXTS), json.dumps(rows).encode())


def measure_seconds(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main(data):
    limit_to_one_core()
    users.register_user_resolver(lambda: users.HOST)
    slides = [
        (deck, page)
        for deck in sorted(data.glob("slides/decks/*.pdf"))
        for page in range(len(read_page_sizes(deck)))
    ]
    texts = [pdf.read_text_in_boxes(*slide, [(0, 0, 1, 1)])[0] for slide in slides]
    rng, indices = np.random.default_rng(0), [index for index, text in enumerate(texts) if tokenize(text)]
    recalls, ocr_seconds = [], []
    for index in rng.choice(indices, OCR_SLIDE_COUNT):
        text, seconds = measure_seconds(recognize_text, decode(*slides[index], 1024))
        recalls += [term in tokenize(text) for term in set(tokenize(texts[index]))]
        ocr_seconds.append(seconds)
    build_collection(texts)
    page, times = AppTest.from_file(PAGE, default_timeout=300).run(), []
    for terms in (tokenize(texts[index]) for index in rng.choice(indices, QUERY_COUNT + 1)):
        page.text_input("slide-search").set_value(
            " ".join(terms[rng.integers(len(terms)) :][: rng.integers(1, 5)])
        )
        times.append(1000 * measure_seconds(page.run)[1])
        assert not page.exception and "**0 slides**" not in page.markdown[0].value
    rows = [
        ("The first search in a process, which builds the index", f"{times[0]:,.0f} ms"),
        (
            "Later searches of 1 to 4 words: median; slowest (≤ 100 ms)",
            f"{statistics.median(times[1:]):.0f} ms; {max(times[1:]):.0f} ms",
        ),
        (
            f"OCR of one slide, median of {OCR_SLIDE_COUNT}",
            f"{1000 * statistics.median(ocr_seconds):,.0f} ms",
        ),
        ("Words of their text layers that OCR finds", format_percent(np.mean(recalls))),
    ]
    print_table((f"Search of {DECK_COUNT * PAGES_PER_DECK:,} slides", "Measured"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.environ["PAARVAI_STORE"] = directory
        main(Path(sys.argv[1]))
