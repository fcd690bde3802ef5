"""Page templates. Each draws on a frame in reading order, with random proportions and content."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from paarvai.synth.degradation import generate_smooth_noise
from recipes.page_layout import elements
from recipes.page_layout.canvas import Frame
from recipes.page_layout.elements import fill_column, set_heading
from recipes.page_layout.tables import set_contents, set_table
from recipes.page_layout.typesetter import Typesetter

MIN_COLUMN_WIDTH = 19  # x-heights


@dataclass(frozen=True)
class Template:
    """The ranges of the page's size are in x-heights. `weight` is its frequency in training, or 0."""

    draw: Callable[[Typesetter, Frame], object]
    width_range: tuple[float, float]
    height_range: tuple[float, float]
    weight: float = 0
    is_graphic: bool = False  # it has a colored or photographic background


def draw_with_running_heads(setter: Typesetter, frame: Frame, draw_body: Callable[[Frame], object]) -> None:
    has_footer = setter.sample_flag(0.3)
    top = elements.set_running_head(setter, frame) if setter.sample_flag(0.55) else frame.top
    draw_body(frame._replace(top=top, bottom=frame.bottom - has_footer * setter.sample_length(5.5, 9)))
    if has_footer:
        elements.set_running_head(setter, frame._replace(top=frame.bottom - 4.3 * setter.x_height))


def draw_columns(
    setter: Typesetter, frame: Frame, element_weights: dict[str, float], column_count: int | None = None
) -> None:
    """Fill equal columns, with optional rules between them or a figure that the text wraps around."""
    gap = setter.random.choice((setter.sample_length(1.3, 3), setter.sample_length(2, 6)))
    max_count = int(np.clip(frame.width // (MIN_COLUMN_WIDTH * setter.x_height + gap), 1, 5))
    column_count = column_count or setter.random.randint(min(2, max_count), max_count)
    columns = frame.split_columns([1] * column_count, gap)
    if column_count > 1 and setter.sample_flag(0.25):
        for column in columns[1:]:
            rule = column._replace(left=column.left - gap / 2, right=column.left - gap / 2)
            setter.canvas.draw_border(rule, setter.style.color, 1)
    elif (
        columns[0].width > 28 * setter.x_height
        and frame.height > 35 * setter.x_height
        and setter.sample_flag(0.25)
    ):
        center_x = setter.random.choice([frame.left, *(column.right + gap / 2 for column in columns)])
        radius, top = (
            columns[0].width * setter.random.uniform(0.25, 0.45),
            frame.top + frame.height * setter.random.uniform(0, 0.55),
        )
        obstacle = Frame(
            max(center_x - radius, frame.left),
            top,
            min(center_x + radius, frame.right),
            top + frame.height * 0.3,
        )
        elements.draw_figure(setter, obstacle)
        setter.obstacles.append(obstacle.inset(-setter.sample_length(0.7, 2)))
    if setter.sample_flag(0.3):
        columns[-1] = columns[-1]._replace(bottom=frame.top + frame.height * setter.random.uniform(0.35, 1))
    for column in columns:
        fill_column(setter, column, element_weights)
    setter.obstacles.clear()


def draw_article(
    setter: Typesetter,
    frame: Frame,
    element_weights: dict[str, float],
    column_count: int | None = None,
    heading_probability: float = 0.5,
) -> None:
    if setter.sample_flag(heading_probability):
        frame = frame._replace(top=set_heading(setter, frame, setter.random.uniform(1.2, 3), 0.45))
    draw_columns(setter, frame, element_weights, column_count)


def draw_book_page(setter: Typesetter, frame: Frame) -> None:
    weights = setter.random.choice((elements.PROSE,) * 4 + (elements.VERSE, elements.ENTRIES))

    def draw_body(body: Frame) -> None:
        has_signature = setter.sample_flag(0.15)
        text_frame = (
            body._replace(bottom=body.top + body.height * setter.random.uniform(0.2, 0.75))
            if has_signature
            else body
        )
        draw_article(setter, text_frame, weights, 1, 0.25)
        if has_signature:
            elements.set_signature(setter, body._replace(top=text_frame.bottom))

    draw_with_running_heads(setter, frame, draw_body)


def draw_magazine_page(setter: Typesetter, frame: Frame) -> None:
    weights = setter.random.choice((elements.MAGAZINE, elements.PROSE))
    draw_with_running_heads(setter, frame, lambda body: draw_article(setter, body, weights))


def draw_index_page(setter: Typesetter, frame: Frame) -> None:
    weights = setter.random.choice((elements.ENTRIES, elements.ENTRIES, elements.VERSE))
    draw_with_running_heads(setter, frame, lambda body: draw_article(setter, body, weights))


def draw_newspaper(setter: Typesetter, frame: Frame) -> None:
    """Divide `frame` recursively into articles."""
    width, height = frame.width / setter.x_height, frame.height / setter.x_height
    if height > 55 and setter.sample_flag(0.75):
        y = frame.top + frame.height * setter.random.uniform(0.35, 0.65)
        draw_newspaper(setter, frame._replace(bottom=y - setter.sample_length(0.5, 2)))
        lower = frame._replace(top=y)
        draw_newspaper(
            setter, lower._replace(top=elements.set_rule(setter, lower)) if setter.sample_flag(0.5) else lower
        )
    elif width > 75 and setter.sample_flag(0.35):
        for column in frame.split_columns(setter.random.sample([1, 2], 2), setter.sample_length(2, 4)):
            draw_article(setter, column, elements.MAGAZINE, heading_probability=1)
    else:
        draw_article(setter, frame, elements.MAGAZINE, heading_probability=1)


def draw_report_page(setter: Typesetter, frame: Frame) -> None:
    draw_with_running_heads(setter, frame, lambda body: draw_article(setter, body, elements.REPORT, 1))


def draw_table_page(setter: Typesetter, frame: Frame) -> None:
    if setter.sample_flag(0.6):
        frame = frame._replace(top=set_heading(setter, frame, setter.random.uniform(1, 2.2), 0.2))
    set_table(setter, frame, 40)


def draw_contents_page(setter: Typesetter, frame: Frame) -> None:
    frame = frame._replace(top=set_heading(setter, frame, setter.random.uniform(1, 2)))
    column_count = 2 if frame.width > 65 * setter.x_height and setter.sample_flag(0.5) else 1
    for column in frame.split_columns([1] * column_count, setter.sample_length(4, 8)):
        set_contents(setter, column)


def draw_annotated_page(setter: Typesetter, frame: Frame, sides: tuple[int, ...] = ()) -> None:
    """Draw paragraphs with marginal notes. `sides` has 0 for the left margin and 2 for the right one."""
    sides = sides or (setter.random.choice((0, 2)),)
    note_weight = setter.random.uniform(0.17, 0.3)
    columns = frame.split_columns(
        [note_weight * (0 in sides), 1, note_weight * (2 in sides)], setter.sample_length(1.5, 4)
    )
    style = setter.vary_style(
        setter.random.uniform(0.68, 0.9), 0.4, align=setter.random.choice(("left", "left", "right"))
    )
    y, number, is_numbered = frame.top, 1, setter.sample_flag(0.5)
    while y + 3 * setter.style.pitch * setter.x_height < frame.bottom:
        line_count, prefix = setter.random.randint(3, 9), f"{number}." * is_numbered
        bottom = setter.set_block(columns[1]._replace(top=y), setter.style, line_count, prefix=prefix)
        if setter.sample_flag(0.8):
            note_frame = columns[setter.random.choice(sides)]._replace(top=y, bottom=bottom - setter.x_height)
            setter.set_block(note_frame, style, setter.random.randint(1, 4), "marginal_note")
        y, number = bottom + setter.paragraph_gap * setter.style.pitch * setter.x_height, number + 1


def draw_spread(
    setter: Typesetter, frame: Frame, draw_page: Callable[[Typesetter, Frame], None] = draw_book_page
) -> None:
    for page in frame.split_columns([1, 1], setter.sample_length(5, 14)):
        draw_page(setter, page)
    if setter.sample_flag(0.5):  # the shadow of the binding
        x = np.arange(setter.canvas.background.shape[1]) - (frame.left + frame.right) / 2
        shade = 1 - setter.random.uniform(0.2, 0.8) * np.exp(-np.abs(x) / setter.sample_length(0.3, 3))
        setter.canvas.background[:] = setter.canvas.background * shade.astype(np.float32)[:, None]


def draw_title_page(setter: Typesetter, frame: Frame) -> None:
    y = frame.top
    while y < frame.bottom - 3 * setter.x_height:
        scale = min(
            setter.random.choice((0.8, 1, 1, 1, 1.3, 1.6, 2.2, 3.2)), frame.width / (16 * setter.x_height)
        )
        tracking = setter.random.choice((0, 0, 0.1, 0.25, 0.45))
        style = setter.vary_style(scale, align="center", tracking=tracking, word_space=0.8 + 4 * tracking)
        kind, line_count = "heading" if scale > 1.2 else "paragraph", setter.random.choice((1, 1, 1, 2, 3))
        if setter.sample_flag(0.15):
            y = elements.set_ornament(setter, frame._replace(top=y))
        elif setter.sample_flag(0.1):
            y = (
                setter.set_words([setter.sample_word("number")], frame._replace(top=y), style, kind).center_y
                + 2 * style.x_height
            )
        else:
            y = setter.set_block(frame._replace(top=y), style, line_count, kind, fill_range=(0.6, 1))
        y += setter.random.choice((setter.sample_length(0.3, 2), setter.sample_length(0.5, 7)))


def draw_poster(setter: Typesetter, frame: Frame) -> None:
    """Draw display text on the background, or on the colored panel of a sign or a slide."""
    choice, canvas = setter.random.choice, setter.canvas
    color = setter.sample_color(0, 255)
    is_outlined = setter.sample_flag(0.2)
    if is_outlined or setter.sample_flag(0.25):  # the background shows through
        cv2.addWeighted(
            canvas.background, 0.35, np.full_like(canvas.background, color), 0.65, 0, canvas.background
        )
    else:
        canvas.fill_rectangle(frame, color)
        if setter.sample_flag(0.5):
            canvas.draw_border(
                frame.inset(0.5 * setter.x_height),
                setter.sample_contrasting_color(color),
                setter.sample_length(0, 0.3),
            )
    text_color = setter.sample_contrasting_color(color)
    outline_color = setter.sample_contrasting_color(text_color) if is_outlined else None
    setter.style = replace(setter.style, color=text_color, outline_color=outline_color, indent=0, tracking=0)
    frame, align = frame.inset(setter.sample_length(0.7, 2.5)), choice(("center", "center", "left"))
    if frame.width > 35 * setter.x_height and sum(color) > 480 and setter.sample_flag(0.6):
        draw_table_page(setter, frame)
        return
    y = frame.top
    while y < frame.bottom - 2 * setter.x_height:
        scale, language = choice((0.8, 1, 1, 1, 1.4, 2)), choice(("tamil", "tamil", "english", "capitals"))
        style = setter.vary_style(
            min(scale, frame.width / (11 * setter.x_height)), align=align, language=language
        )
        style = replace(style, color=choice((text_color, setter.sample_contrasting_color(color))))
        kind = "heading" if scale > 1.2 else "paragraph"
        y = setter.set_block(
            frame._replace(top=y), style, setter.random.randint(1, 4), kind, last_fill_range=(0.5, 1)
        )
        y += setter.sample_length(0.5, 3)


def draw_manuscript(setter: Typesetter, frame: Frame) -> None:
    """Draw uneven lines, on ruled paper or not."""
    color = setter.random.choice(((20, 30, 130), (30, 30, 40), (70, 70, 140)))
    setter.style = replace(
        setter.style, color=color, align="left", baseline_jitter=setter.random.uniform(0.1, 0.3)
    )
    setter.paragraph_gap, pitch = setter.random.choice((0, 1)), setter.style.pitch * setter.x_height
    if setter.sample_flag(0.6):
        rule_color = setter.sample_color(90, 200)
        for y in np.arange(frame.top + pitch / 2 + setter.sample_length(0.4, 0.9), frame.bottom, pitch):
            setter.canvas.draw_border(setter.canvas.frame._replace(top=y, bottom=y), rule_color, 1)
    fill_column(setter, frame, {"paragraph": 1})


def draw_blank_page(setter: Typesetter, frame: Frame) -> None:
    if setter.sample_flag(0.5):
        elements.draw_figure(setter, frame)
    else:  # specks
        noise = generate_smooth_noise(
            setter.canvas.coverage.shape, setter.sample_length(0.1, 0.4), setter.rng
        )
        setter.canvas.coverage[noise > setter.random.uniform(0.7, 2.5)] = 255


def draw_columns_around_table(setter: Typesetter, frame: Frame) -> None:
    y = frame.top + frame.height * setter.random.uniform(0.3, 0.4)
    draw_article(setter, frame._replace(bottom=y), elements.PROSE, 2, 1)
    y = set_table(setter, frame._replace(top=y, bottom=y + 0.35 * frame.height))
    draw_columns(setter, frame._replace(top=y), elements.PROSE, 2)


def draw_article_beside_sidebar(setter: Typesetter, frame: Frame) -> None:
    frame = frame._replace(top=set_heading(setter, frame, 2.2, 0.5))
    article, sidebar = frame.split_columns([2.4, 1], setter.sample_length(2, 4))
    draw_columns(setter, article, elements.PROSE)
    elements.set_sidebar(setter, sidebar, sidebar.height)


def draw_two_column_page(setter: Typesetter, frame: Frame) -> None:
    draw_with_running_heads(setter, frame, lambda body: draw_article(setter, body, elements.PROSE, 2))


TEMPLATES = {
    "book": Template(draw_book_page, (38, 85), (60, 115), 18),
    "excerpt": Template(
        lambda setter, frame: fill_column(setter, frame, elements.PROSE), (18, 70), (6, 40), 5
    ),
    "magazine": Template(draw_magazine_page, (60, 115), (45, 125), 16),
    "index": Template(draw_index_page, (55, 110), (50, 110), 6),
    "newspaper": Template(draw_newspaper, (75, 125), (80, 130), 10),
    "report": Template(draw_report_page, (55, 110), (60, 120), 8),
    "table": Template(draw_table_page, (35, 110), (25, 100), 8),
    "contents": Template(draw_contents_page, (40, 100), (45, 100), 4),
    "marginal_notes": Template(draw_annotated_page, (65, 110), (50, 115), 5),
    "spread": Template(draw_spread, (85, 135), (35, 95), 4),
    "title": Template(draw_title_page, (35, 75), (55, 100), 5),
    "poster": Template(draw_poster, (25, 70), (20, 75), 6, is_graphic=True),
    "sign": Template(draw_poster, (16, 36), (9, 30), 6, is_graphic=True),
    "manuscript": Template(draw_manuscript, (30, 75), (15, 80), 3),
    "blank": Template(draw_blank_page, (40, 100), (40, 100), 2.5),
    # Set aside for the benchmark: the network is not trained on these.
    "columns_around_table": Template(draw_columns_around_table, (75, 105), (100, 125)),
    "article_beside_sidebar": Template(draw_article_beside_sidebar, (85, 115), (60, 100)),
    "two_column_spread": Template(
        lambda setter, frame: draw_spread(setter, frame, draw_two_column_page), (130, 160), (60, 90)
    ),
    "notes_in_both_margins": Template(
        lambda setter, frame: draw_annotated_page(setter, frame, (0, 2)), (85, 115), (60, 100)
    ),
}
