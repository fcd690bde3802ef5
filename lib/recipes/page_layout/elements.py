"""Page elements. Each `set_*` function draws from the top of a frame, and returns the y below its content."""

from dataclasses import replace

import cv2
import numpy as np

from paarvai.synth.degradation import generate_smooth_noise
from recipes.line_reader.non_text import generate_ornament
from recipes.line_reader.text_generator import sample_key
from recipes.page_layout.canvas import Frame
from recipes.page_layout.tables import set_contents, set_table
from recipes.page_layout.typesetter import Typesetter

# The relative frequencies of the elements of a column.
PROSE = {"paragraph": 30, "subheading": 3, "verse": 2, "list": 2, "figure": 1, "ornament": 0.5}
MAGAZINE = {"paragraph": 20, "subheading": 3, "list": 1, "figure": 3, "sidebar": 2, "table": 0.7}
REPORT = {"paragraph": 6, "subheading": 2, "list": 2, "table": 7, "figure": 0.5, "signature": 0.5}
ENTRIES = {"entries": 10.0, "subheading": 2}
VERSE = {"verse": 10.0, "subheading": 2, "paragraph": 2}


def fill_column(setter: Typesetter, frame: Frame, element_weights: dict[str, float]) -> float:
    """Draw random elements until `frame` is full."""
    pitch, y = setter.style.pitch * setter.x_height, frame.top
    while y + pitch <= frame.bottom:
        remaining = frame._replace(top=y)
        element = sample_key(setter.random, element_weights)
        if element not in ("paragraph", "entries", "list") and (
            setter.obstacles or remaining.height < 4 * pitch
        ):
            element = "paragraph" if "paragraph" in element_weights else "entries"
        y = max(_SETTERS[element](setter, remaining), y + 1) + setter.paragraph_gap * pitch
    return min(y, frame.bottom)


def set_paragraph(setter: Typesetter, frame: Frame, prefix: str = "") -> float:
    is_narrow = frame.width < 40 * setter.x_height
    line_count = setter.random.randint(2, 14) if is_narrow else setter.random.randint(1, 9)
    return setter.set_block(frame, setter.style, line_count, prefix=prefix)


def set_heading(setter: Typesetter, frame: Frame, scale: float, banner_probability: float = 0.0) -> float:
    """Draw a heading at `scale` times the body size, possibly on a colored banner."""
    choice = setter.random.choice
    scale = min(scale, frame.width / (14 * setter.x_height))
    style = setter.vary_style(
        scale, 0.8, align=choice(("center", "center", "center", "left", "left", "right"))
    )
    style = replace(
        style, pitch=setter.random.uniform(2.2, 3), color=choice((style.color, setter.sample_color(0, 170)))
    )
    line_count, margin = choice((1, 1, 1, 2)), setter.sample_length(0.3, 2)
    bottom = frame.top + line_count * style.pitch * style.x_height + margin
    if bottom < frame.bottom and setter.sample_flag(banner_probability):
        color = setter.sample_color(0, choice((50, 200, 255)))
        setter.canvas.fill_rectangle(frame._replace(bottom=bottom), color)
        style = replace(style, color=setter.sample_contrasting_color(color))
        setter.set_block(frame.inset(margin / 2), style, line_count, "heading", last_fill_range=(0.4, 1))
        return bottom + setter.sample_length(0.5, 3)
    y = setter.set_block(frame, style, line_count, "heading", last_fill_range=(0.2, 0.8))
    if setter.sample_flag(0.15):
        set_rule(setter, frame._replace(top=y))
    return y + margin


def set_subheading(setter: Typesetter, frame: Frame) -> float:
    frame = frame._replace(top=frame.top + setter.sample_length(0.5, 2))
    return set_heading(setter, frame, setter.random.uniform(1.05, 1.5), 0.08)


def set_rule(setter: Typesetter, frame: Frame) -> float:
    setter.canvas.draw_border(
        frame._replace(bottom=frame.top), setter.style.color, setter.sample_length(0, 0.2)
    )
    return frame.top + setter.sample_length(0.5, 1.5)


def set_ornament(setter: Typesetter, frame: Frame) -> float:
    scale = setter.sample_length(0.6, 1.2) / 24
    bitmap = cv2.resize(
        generate_ornament(setter.random, setter.rng), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    left = frame.left + max(frame.width - bitmap.shape[1], 0) / 2
    bounds = Frame(left, frame.top, min(left + bitmap.shape[1], frame.right), frame.top + len(bitmap))
    window = setter.canvas.coverage[setter.canvas.get_window(bounds)][: len(bitmap), : bitmap.shape[1]]
    window[:] = bitmap[: len(window), : window.shape[1]]
    return bounds.bottom


def set_verse(setter: Typesetter, frame: Frame) -> float:
    margin = frame.width * setter.random.uniform(0, 0.2)
    frame = frame._replace(left=frame.left + margin, right=frame.right - margin)
    style = setter.vary_style(
        setter.random.choice((1, 1, 0.85)), 0.3, align=setter.random.choice(("left", "left", "center"))
    )
    style = replace(style, indent=setter.random.choice((0, 0, -2)))
    y = setter.set_block(frame, style, setter.random.choice((2, 2, 4, 4, 6, 8)), fill_range=(0.6, 1))
    return y + setter.sample_length(1, 3)


def set_list(setter: Typesetter, frame: Frame) -> float:
    """Draw numbered items with a hanging indent."""
    style, y = replace(setter.style, indent=-setter.random.uniform(0, 4)), frame.top
    marker, gap = (
        setter.random.choice(("{}.", "({})", "{})", "-")),
        setter.random.choice((0, setter.sample_length(0, 2))),
    )
    for number in range(1, setter.random.randint(3, 9)):
        line_count = setter.random.choice((1, 1, 2, 3))
        y = setter.set_block(frame._replace(top=y), style, line_count, prefix=marker.format(number)) + gap
    return y


def set_entries(setter: Typesetter, frame: Frame) -> float:
    """Draw the entries of an index or a glossary: short blocks of uneven length."""
    style = replace(setter.style, indent=-abs(setter.style.indent) / 2)
    y, gap = frame.top, setter.paragraph_gap * style.pitch * style.x_height
    for _ in range(setter.random.randint(2, 8)):
        line_count = setter.random.choice((1, 1, 1, 2, 2, 4))
        y = setter.set_block(frame._replace(top=y), style, line_count, last_fill_range=(0.3, 1)) + gap
    return y - gap


def set_signature(setter: Typesetter, frame: Frame) -> float:
    """Draw a place and date on the left, and a name on the right."""
    top = frame.top + setter.sample_length(1, 4)
    bottoms = []
    for column, align in zip(frame.split_columns([1, 1], 0.2 * frame.width), ("left", "right"), strict=True):
        style = replace(setter.style, indent=0, align=setter.random.choice((align, "center")))
        line_count = setter.random.randint(1, 3)
        bottoms.append(setter.set_block(column._replace(top=top), style, line_count, fill_range=(0.3, 0.9)))
    return max(bottoms) + setter.sample_length(1, 3)


def sample_photo(setter: Typesetter, height: int, width: int) -> np.ndarray:
    """Return a random crop of a photo, or smooth colored noise."""
    if setter.resources.photos and setter.sample_flag(0.8):
        photo = setter.random.choice(setter.resources.photos)
        scale = min(photo.shape[0] / height, photo.shape[1] / width) * setter.random.uniform(0.4, 1)
        crop_height, crop_width = max(int(height * scale), 1), max(int(width * scale), 1)
        top, left = (
            setter.random.randint(0, len(photo) - crop_height),
            setter.random.randint(0, photo.shape[1] - crop_width),
        )
        return cv2.resize(photo[top : top + crop_height, left : left + crop_width], (width, height))
    noise = sum(
        generate_smooth_noise((height, width), setter.sample_length(*lengths), setter.rng) / weight
        for lengths, weight in (((3, 15), 1), ((0.3, 2), 3))
    )
    gains, offsets = setter.sample_color(15, 60), setter.sample_color(70, 190)
    return cv2.merge(
        [
            cv2.convertScaleAbs(noise, alpha=gain, beta=offset)
            for gain, offset in zip(gains, offsets, strict=True)
        ]
    )


def draw_figure(setter: Typesetter, frame: Frame) -> None:
    """Fill `frame` with a photo or a line drawing."""
    window = setter.canvas.background[setter.canvas.get_window(frame)]
    if window.size:
        photo = sample_photo(setter, *window.shape[:2])
        if setter.sample_flag(0.25):
            window[cv2.Canny(photo, 60, 160) > 0] = setter.style.color
        else:
            window[:] = photo if setter.sample_flag(0.6) else photo[..., 1:2]


def set_figure(setter: Typesetter, frame: Frame) -> float:
    margin = frame.width * setter.random.choice((0, setter.random.uniform(0, 0.25)))
    top = frame.top + setter.sample_length(0.3, 1.5)
    bounds = Frame(
        frame.left + margin, top, frame.right - margin, min(top + setter.sample_length(8, 28), frame.bottom)
    )
    draw_figure(setter, bounds)
    y = bounds.bottom + setter.sample_length(0.2, 1)
    if setter.sample_flag(0.7):
        style = setter.vary_style(
            setter.random.uniform(0.75, 1), align=setter.random.choice(("center", "left"))
        )
        y = setter.set_block(
            bounds._replace(top=y, bottom=frame.bottom), style, setter.random.randint(1, 2), "caption"
        )
    return y + setter.sample_length(1.2, 3)


def set_sidebar(setter: Typesetter, frame: Frame, height: float | None = None) -> float:
    """Draw a tinted or outlined box with a title and text."""
    top = frame.top + setter.sample_length(0, 1)
    bounds = frame._replace(top=top, bottom=min(top + (height or setter.sample_length(12, 35)), frame.bottom))
    style = setter.vary_style(setter.random.uniform(0.85, 1.1))
    if setter.sample_flag(0.7):
        color = setter.sample_color(*setter.random.choice(((190, 250), (190, 250), (0, 110))))
        setter.canvas.fill_rectangle(bounds, color)
        style = replace(style, color=setter.sample_contrasting_color(color))
    else:
        setter.canvas.draw_border(bounds, style.color, setter.sample_length(0, 0.25))
    inner = bounds.inset(setter.sample_length(0.7, 2))
    y = inner.top
    if setter.sample_flag(0.6):
        title_style = replace(style, x_height=1.2 * style.x_height, align="left")
        y = setter.set_block(
            inner, title_style, 1, "heading", last_fill_range=(0.4, 0.9)
        ) + setter.sample_length(0, 2)
    while y + style.pitch * style.x_height <= inner.bottom:
        y = (
            setter.set_block(inner._replace(top=y), style, setter.random.randint(3, 12), "sidebar")
            + setter.x_height
        )
    return bounds.bottom + setter.sample_length(1, 2.5)


def set_running_head(setter: Typesetter, frame: Frame) -> float:
    """Draw a page number, a title or both, side by side."""
    style = setter.vary_style(setter.random.uniform(0.75, 1.05), 0.4)
    number = [str(setter.random.randrange(1, 10 ** setter.random.randint(1, 3)))]
    slots = setter.random.choice(
        ("-n-", "-n-", "nt-", "-tn", "t-n", "n-t", "--n", "n--", "--t", "t-t", "-t-")
    )
    for slot, column, align in zip(
        slots, frame.split_columns([1, 1, 1], 2 * setter.x_height), ("left", "center", "right"), strict=True
    ):
        if slot == "n":
            setter.set_words(number, column, replace(style, align=align), "running_head")
        elif slot == "t":
            setter.set_block(column, replace(style, align=align), 1, "running_head", last_fill_range=(0.5, 1))
    y = frame.top + style.pitch * style.x_height
    if setter.sample_flag(0.3):
        y = set_rule(setter, frame._replace(top=y))
    return y + setter.sample_length(0.7, 4)


_SETTERS = {
    "paragraph": set_paragraph,
    "subheading": set_subheading,
    "verse": set_verse,
    "list": set_list,
    "entries": set_entries,
    "figure": set_figure,
    "sidebar": set_sidebar,
    "ornament": set_ornament,
    "signature": set_signature,
    "table": set_table,
    "contents": set_contents,
}
