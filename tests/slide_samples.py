"""Generated decks and photos, cached for all slide tests."""

import io
from functools import cache

import pikepdf

from paarvai.imaging.decode import decode
from paarvai.imaging.encode import encode_jpeg
from paarvai.slides import Deck, Repository
from paarvai.slides.repository import compute_page_signatures
from paarvai.synth.captures import CONDITIONS, simulate_capture
from paarvai.synth.decks import generate_deck

PAGE_COUNT = 9  # pages 3 to 5 are a build, and the last page repeats page 2
DECK_SEEDS = {"rivers.pdf": 0, "sky.pdf": 1}


@cache
def get_deck(seed):
    return generate_deck(seed, PAGE_COUNT)


@cache
def get_slide(seed, page):
    return decode(get_deck(seed), page - 1, 1024)


@cache
def get_photo(seed, page):
    """Return the JPEG bytes of a photo in which the whole screen is visible."""
    return encode_jpeg(simulate_capture(get_slide(seed, page), page, CONDITIONS["camcorder"]).photo)


@cache
def get_repository():
    return Repository(
        Deck(name, list(compute_page_signatures(get_deck(seed)))) for name, seed in DECK_SEEDS.items()
    )


def write_files(directory, contents):
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    return [directory / name for name in contents]


def make_handout(deck, columns, rows, page_size=(595, 842), is_framed=True):
    """Return the PDF `deck` with its slides in a grid. One column of one row is a notes page."""
    cell_width, cell_height = (page_size[0] - 60) / columns, (page_size[1] - 100) / max(rows, 2)
    width = min(cell_width, cell_height * 4 / 3) - 16
    with pikepdf.open(io.BytesIO(deck)) as source, pikepdf.new() as handout, io.BytesIO() as output:
        for index, slide in enumerate(source.pages):
            row, column = divmod(index % (columns * rows), columns)
            page = handout.pages[-1] if row or column else handout.add_blank_page(page_size=page_size)
            left, bottom = 38 + column * cell_width, page_size[1] - 60 - row * cell_height - width * 3 / 4
            page.add_overlay(slide, pikepdf.Rectangle(left, bottom, left + width, bottom + width * 3 / 4))
            if is_framed:
                page.contents_add(
                    f" 0 G 0.5 w {left:.1f} {bottom:.1f} {width:.1f} {width * 3 / 4:.1f} re S".encode()
                )
        handout.save(output)
        return output.getvalue()
