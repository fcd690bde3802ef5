"""Tables with and without rules, and tables of contents. Cells are drawn row by row, as they are read."""

from dataclasses import replace

import cv2

from recipes.page_layout.canvas import Frame, TextStyle
from recipes.page_layout.typesetter import Typesetter

MIN_TEXT_COLUMN_WIDTH = 11  # x-heights
NUMBER_COLUMN_WIDTH = 7


def set_table(setter: Typesetter, frame: Frame, max_row_count: int = 14) -> float:
    """Draw a table from the top of `frame`, and return the y below it."""
    choice, canvas = setter.random.choice, setter.canvas
    margin = frame.width * choice((0, 0, setter.random.uniform(0, 0.15)))
    frame = Frame(
        frame.left + margin, frame.top + setter.sample_length(0.5, 2), frame.right - margin, frame.bottom
    )
    columns = _sample_columns(setter, frame)
    rules = choice(("grid", "grid", "rows", "stripes", "header", "columns", "none", "none", "none"))
    max_line_count = choice((1, 1, 2, 4))
    pitch = columns[0][1].pitch * columns[0][1].x_height
    # Without rules, only the gap between rows separates cells of several lines.
    padding = pitch * setter.random.uniform(0.25 if max_line_count > 1 and rules != "grid" else 0, 0.5)
    rule_color, thickness = (
        choice((setter.style.color, setter.sample_color(90, 190))),
        setter.sample_length(0, 0.16),
    )
    tint, is_tinted = setter.sample_color(190, 250), setter.sample_flag(0.2)
    empty_probability, y = choice((0, 0, 0.15)), frame.top
    for row in range(setter.random.randint(3, max_row_count)):
        line_count = setter.random.randint(1, max_line_count) if row else 1
        bounds = frame._replace(top=y, bottom=y + line_count * pitch + 2 * padding)
        if bounds.bottom > frame.bottom:
            break
        text_color = setter.style.color
        if row == 0 and rules != "none" and setter.sample_flag(0.4):
            header_color = setter.sample_color(0, 255)
            canvas.fill_rectangle(bounds, header_color)
            text_color = setter.sample_contrasting_color(header_color)
        elif is_tinted or (rules == "stripes" and row % 2):
            canvas.fill_rectangle(bounds, tint)
        for index, (column, style) in enumerate(columns):
            cell = column._replace(top=y + padding, bottom=bounds.bottom)
            cell = cell._replace(
                left=cell.left + 0.7 * style.x_height, right=cell.right - 0.7 * style.x_height
            )
            style = replace(style, color=text_color)
            if style.language == "serial":
                setter.set_words([f"{row + 1}{'.' * (len(columns) % 2)}"], cell, style, "table")
            elif style.language == "number":
                setter.set_words([setter.sample_word("number")[:4].rstrip(".")], cell, style, "table")
            elif index == 0 or not setter.sample_flag(empty_probability):
                cell_line_count = choice((line_count, setter.random.randint(1, line_count)))
                setter.set_block(cell, style, cell_line_count, "table", last_fill_range=(0.2, 0.95))
            if rules in ("grid", "columns"):
                border = column._replace(top=y, bottom=bounds.bottom)
                canvas.draw_border(
                    border if rules == "grid" else border._replace(right=column.left), rule_color, thickness
                )
        if rules == "rows" or (rules in ("header", "columns") and row == 0):
            for rule_y in (y, bounds.bottom):
                canvas.draw_border(bounds._replace(top=rule_y, bottom=rule_y), rule_color, thickness)
        y = bounds.bottom
    if y == frame.top:
        return frame.bottom
    canvas.tables.append(frame._replace(bottom=y))
    return y + setter.sample_length(1, 3)


def set_contents(setter: Typesetter, frame: Frame) -> float:
    """Draw titles with right-aligned page numbers and optional dot leaders, and return the y below them."""
    choice = setter.random.choice
    style = replace(setter.style, align="left", indent=choice((0, -2)))
    is_numbered, leader_step = setter.sample_flag(0.4), choice((0, 0, setter.sample_length(0.6, 3)))
    has_ranges, max_line_count = setter.sample_flag(0.25), choice((1, 1, 2))
    titles = frame._replace(right=frame.right - (10 if has_ranges else 6) * setter.x_height)
    y, gap, pitch = frame.top, choice((0, setter.sample_length(0, 2))), style.pitch * style.x_height
    for row in range(setter.random.randint(4, 30)):
        block_count, indent = len(setter.canvas.blocks), choice((0, 0, 0, 0, setter.sample_length(1, 6)))
        bounds = titles._replace(left=titles.left + indent, top=y)
        line_count, prefix = setter.random.randint(1, max_line_count), f"{row + 1}." * is_numbered
        bottom = setter.set_block(bounds, style, line_count, "table", prefix, last_fill_range=(0.2, 0.9))
        if len(setter.canvas.blocks) == block_count:
            break
        title = setter.canvas.blocks[-1].lines[-1]
        pages = "-".join(str(setter.random.randrange(1, 40 * row + 9)) for _ in range(1 + has_ranges))
        number = setter.set_words(
            [pages], frame._replace(top=bottom - pitch), replace(style, align="right"), "table"
        )
        x = number.left - leader_step - style.x_height
        while leader_step and x > title.right + style.x_height:
            center = round(x), round(title.center_y + 0.4 * style.x_height)
            cv2.circle(
                setter.canvas.background, center, round(style.x_height / 11), style.color, -1, cv2.LINE_AA
            )
            x -= leader_step
        y = bottom + gap
    if y == frame.top:
        return frame.bottom
    setter.canvas.tables.append(frame._replace(bottom=y - gap))
    return y + setter.sample_length(1, 3)


def _sample_columns(setter: Typesetter, frame: Frame) -> list[tuple[Frame, TextStyle]]:
    """Return each column with its style, whose `language` may also be "serial" or "number"."""
    choice, width = setter.random.choice, frame.width / setter.x_height
    base_style = setter.vary_style(setter.random.uniform(0.85, 1), 0.2, align="left")
    text_count = setter.random.randint(1, int(min(max(width / (1.7 * MIN_TEXT_COLUMN_WIDTH), 1), 4)))
    languages = [choice((base_style.language,) * 2 + ("english",)) for _ in range(text_count)]
    spare_count = int((width - text_count * MIN_TEXT_COLUMN_WIDTH) / NUMBER_COLUMN_WIDTH)
    number_count = max(min(choice((0, 0, 1, 1, 2, 4, 6)), spare_count - 1), int(text_count == 1))
    languages[1:] = setter.random.sample(
        [*languages[1:], *["number"] * number_count], text_count + number_count - 1
    )
    if spare_count > number_count and setter.sample_flag(0.4):
        languages.insert(0, "serial")
    fixed_count = len(languages) - text_count
    text_width = max((width - fixed_count * NUMBER_COLUMN_WIDTH) / text_count, MIN_TEXT_COLUMN_WIDTH)
    fixed_widths = {"serial": 5, "number": NUMBER_COLUMN_WIDTH * choice((1, 1, 1.5))}
    weights = [fixed_widths.get(name) or text_width * setter.random.uniform(0.7, 1.3) for name in languages]
    text_align, number_align = choice(("left", "left", "left", "center")), choice(("left", "right", "center"))
    styles = [
        replace(base_style, language=name, align=number_align if name in fixed_widths else text_align)
        for name in languages
    ]
    return list(zip(frame.split_columns(weights, 0), styles, strict=True))
