"""Synthetic slide decks with the hard cases of real ones: a shared template, builds, and a duplicate."""

from dataclasses import dataclass

import numpy as np

from paarvai.synth.slide_pdf import Color, SlidePage, write_pdf


@dataclass(frozen=True)
class Theme:
    title: str
    nouns: str
    background: Color
    foreground: Color
    accent: Color
    has_banner: bool  # the title is on a bar, rather than above a rule
    font: int  # an index into `FONTS`; the next one is its bold
    width: int  # points


THEMES = (
    Theme(
        "Rivers and Deltas",
        "sediment floodplain channel rainfall estuary levee aquifer current basin tide silt",
        (255, 255, 255), (25, 30, 40), (0, 94, 162), True, 0, 720,
    ),
    Theme(
        "The Night Sky",
        "orbit telescope nebula spectrum parallax comet redshift eclipse galaxy dust gravity",
        (22, 28, 58), (235, 238, 245), (240, 190, 70), False, 0, 960,
    ),
    Theme(
        "A History of Print",
        "typeface press paper compositor binding ink margin woodcut proof folio ligature",
        (250, 240, 215), (55, 35, 25), (160, 50, 30), False, 2, 720,
    ),
    Theme(
        "How Forests Grow",
        "canopy seedling root fungus drought carbon bark shade soil pollen timber wildfire",
        (236, 248, 236), (20, 45, 30), (0, 120, 85), True, 0, 960,
    ),
)  # fmt: skip
ADJECTIVES = "early seasonal hidden measured local ancient rapid uneven typical shallow modern rare steady"
VERBS = "shapes limits follows reveals changes outlasts predicts depends_on feeds hides slows records"
OPENINGS = "Measuring Mapping Why_study Beyond Comparing Models_of Evidence_for Limits_of Tracing"


def generate_deck(seed: int, pages: int = 12) -> bytes:
    """Return a PDF of `pages` slides in theme `seed` modulo 4.

    Pages 3 to 5 are the steps of a build, and the last page repeats page 2.
    """
    writer = _DeckWriter(THEMES[seed % len(THEMES)], np.random.default_rng(seed))
    writer.add_cover()
    outline = [writer.generate_heading() for _ in range(4)]
    writer.draw_bullets(writer.add_page("Outline", is_numbered=False), outline)
    title, points = writer.generate_heading(), [writer.generate_sentence() for _ in range(5)]
    for point_count in (2, 3, 5):
        writer.draw_bullets(writer.add_page(title, is_build_step=point_count > 2), points[:point_count])
    bodies = (writer.draw_chart, writer.draw_prose, writer.draw_diagram, writer.draw_prose, writer.draw_table)
    while len(writer.pages) < pages - 1:
        bodies[len(writer.pages) % len(bodies)](writer.add_page(writer.generate_heading()))
    writer.draw_bullets(writer.add_page("Outline", is_numbered=False), outline)
    return write_pdf(writer.pages[:pages])


class _DeckWriter:
    def __init__(self, theme: Theme, rng: np.random.Generator) -> None:
        self.theme, self.rng = theme, rng
        self.pages: list[SlidePage] = []
        self.page_number = 0

    def choose_word(self, words: str) -> str:
        return str(self.rng.choice(words.split())).replace("_", " ")

    def generate_phrase(self) -> str:
        noun = self.choose_word(self.theme.nouns)
        return f"{self.choose_word(ADJECTIVES)} {noun}" if self.rng.random() < 0.6 else noun

    def generate_heading(self) -> str:
        return f"{self.choose_word(OPENINGS)} {self.generate_phrase()}"

    def generate_sentence(self) -> str:
        return f"{self.generate_phrase()} {self.choose_word(VERBS)} {self.generate_phrase()}".capitalize()

    def add_blank_page(self, label: str) -> SlidePage:
        page = SlidePage(self.theme.width, 540, label)
        page.draw_rectangle(0, 0, page.width, page.height, self.theme.background)
        self.pages.append(page)
        return page

    def add_cover(self) -> None:
        theme, page = self.theme, self.add_blank_page("i")
        page.draw_rectangle(60, 170, page.width - 60, 280, theme.accent)
        page.draw_text(90, 242, theme.title, 48, theme.background, theme.font + 1)
        page.draw_text(90, 335, self.generate_sentence(), 26, theme.foreground, theme.font)
        page.draw_text(90, 375, "A generated sample deck", 20, theme.foreground, theme.font)

    def add_page(self, title: str, is_numbered: bool = True, is_build_step: bool = False) -> SlidePage:
        """Add a page with the template. A build step keeps the number of the previous page."""
        self.page_number += is_numbered and not is_build_step
        theme, page = self.theme, self.add_blank_page(str(self.page_number) if is_numbered else "outline")
        bar = (0, 0, page.width, 84) if theme.has_banner else (44, 80, page.width - 44, 84)
        page.draw_rectangle(*bar, theme.accent)
        title_color = theme.background if theme.has_banner else theme.accent
        page.draw_text(44, 58, title, 34, title_color, theme.font + 1)
        page.draw_text(44, 518, theme.title, 14, theme.accent, theme.font)
        if is_numbered:
            page.draw_text(page.width - 64, 518, page.label, 14, theme.accent, theme.font)
        return page

    def draw_bullets(self, page: SlidePage, points: list[str], size: float = 27, spacing: float = 66) -> None:
        for row, point in enumerate(points):
            y = 150 + row * spacing
            page.draw_line([(62, y - size * 0.3)] * 2, size * 0.4, self.theme.accent)
            page.draw_text(86, y, point, size, self.theme.foreground, self.theme.font)

    def draw_prose(self, page: SlidePage) -> None:
        count, size = int(self.rng.integers(3, 8)), self.rng.uniform(20, 29)
        points = [self.generate_sentence() for _ in range(count)]
        self.draw_bullets(page, points, size, self.rng.uniform(40, 360 / count))

    def draw_chart(self, page: SlidePage) -> None:
        theme, count = self.theme, int(self.rng.integers(4, 7))
        step, axis_title = (page.width - 200) / count, self.generate_phrase().capitalize()
        page.draw_text(70, 390, axis_title, 22, theme.foreground, theme.font, vertical=True)
        page.draw_rectangle(96, 130, 99, 430, theme.foreground)
        for index, height in enumerate(self.rng.uniform(60, 290, count)):
            left = 120 + index * step
            page.draw_rectangle(left, 430 - height, left + step * 0.65, 430, theme.accent)
            page.draw_text(left, 462, self.choose_word(theme.nouns), 17, theme.foreground, theme.font)

    def draw_diagram(self, page: SlidePage) -> None:
        theme, count = self.theme, int(self.rng.integers(3, 5))
        xs, ys = np.linspace(130, page.width - 130, count), self.rng.uniform(150, 390, count)
        centers = list(zip(xs, ys, strict=True))
        page.draw_line(centers, 3, theme.foreground)
        for x, y in centers:
            page.draw_rectangle(x - 68, y - 28, x + 68, y + 28, theme.accent)
            page.draw_text(x - 56, y + 7, self.choose_word(theme.nouns), 21, theme.background, theme.font + 1)
        page.draw_text(60, 470, self.generate_sentence(), 22, theme.foreground, theme.font)

    def draw_table(self, page: SlidePage) -> None:
        theme = self.theme
        for row in range(self.rng.integers(4, 7)):
            y = 150 + row * 54
            page.draw_text(80, y, self.generate_phrase().capitalize(), 23, theme.foreground, theme.font)
            for x in (0.55, 0.75):
                page.draw_text(x * page.width, y, f"{self.rng.lognormal(4, 2):,.1f}", 22, theme.foreground, 4)
            page.draw_rectangle(70, y + 18, page.width - 70, y + 20, theme.accent)
