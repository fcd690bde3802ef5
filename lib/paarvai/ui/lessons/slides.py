"""The lesson on Behera, Lalanne and Ingold's colour and layout signatures."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from paarvai.core import palette
from paarvai.core.parameters import Parameters, declare_parameter
from paarvai.imaging.colorize import apply_sequential_colormap
from paarvai.imaging.decode import decode
from paarvai.imaging.quads import rectify_image
from paarvai.imaging.resize import get_size, resize_image
from paarvai.slides import PaperParameters
from paarvai.slides.paper.color import Ellipse
from paarvai.slides.paper.color_filter import compute_color_distances
from paarvai.slides.paper.nodes import LayoutTable, NodeCounts
from paarvai.slides.signature import RENDER_SIDE
from paarvai.synth.captures import CONDITIONS, apply_color_cast, simulate_capture
from paarvai.synth.decks import generate_deck
from paarvai.tasks.slides.library import Library
from paarvai.ui.lessons.figure_rendering import PANEL_SIZE, TEXT_COLOR, create_canvas, draw_text
from paarvai.ui.lessons.lesson import Figure, Lesson, LessonImage, Step
from paarvai.ui.slides.color_charts import DECADES, ColorStages
from paarvai.ui.slides.drawing import draw_layout
from paarvai.ui.slides.pairs import extract_photo_layout
from paarvai.workspace.collection import Collection

DEFAULTS = PaperParameters()
EXAMPLE_DECK_SEED, OTHER_DECK_SEED = 2, 3
SPARSE_PAGE_INDEX, FULL_PAGE_INDEX = 2, 4  # pages of a generated deck


@dataclass(frozen=True)
class RoomParameters(Parameters):
    lamp: int = declare_parameter(
        50, "Lamp", "How bright the projector is.", low=25, high=100, step=5, unit="%"
    )
    cast: float = declare_parameter(
        0.5, "Colour cast", "From blue light to orange light.", low=-1.0, high=1.0, step=0.05
    )
    daylight: int = declare_parameter(
        50, "Room light", "Its share of the light on the screen.", low=0, high=80, step=5, unit="%"
    )
    slip: int = declare_parameter(
        6, "Crop error", "How much wall is taken for screen.", low=0, high=15, step=1, unit="%"
    )


@cache
def _render_example_slide(deck: int = EXAMPLE_DECK_SEED, page: int = FULL_PAGE_INDEX) -> np.ndarray:
    return decode(generate_deck(deck, pages=8), page, RENDER_SIDE)


def _simulate_rectified_photo(slide: np.ndarray, crop_error: float = 0) -> np.ndarray:
    """Return a simulated photo, rectified from corners moved outward by the fraction `crop_error`."""
    capture = simulate_capture(slide, 1, CONDITIONS["camcorder"])
    corners = capture.corners + 2 * crop_error * (capture.corners - capture.corners.mean(axis=0))
    return rectify_image(capture.photo, corners, (720, max(1, 720 * len(slide) // slide.shape[1])))


def _plot_ellipses(ellipses: Mapping[str, Ellipse]) -> np.ndarray:
    """Plot `ellipses` by name on the rg plane. The first is thickest, to remain visible."""
    outlines = np.array([ellipse.compute_outline(90) for ellipse in ellipses.values()])
    low, high = outlines.min(axis=(0, 1)), outlines.max(axis=(0, 1))
    scale = 0.72 * min(PANEL_SIZE / np.maximum(high - low, 0.02))
    points = (outlines - (low + high) / 2) * (scale, -scale) + np.multiply(PANEL_SIZE, (0.58, 0.52))
    plot = create_canvas(color="#242A35")
    series = zip(
        ellipses, points.astype(np.int32), (palette.SKY, palette.ORANGE, palette.GREEN), strict=False
    )
    for index, (name, outline, color) in enumerate(series):
        cv2.polylines(plot, [outline], True, palette.parse_hex_color(color), 5 if index else 11, cv2.LINE_AA)
        cv2.circle(
            plot,
            outline.mean(axis=0).astype(int).tolist(),
            6 if index else 11,
            palette.parse_hex_color(color),
            -1,
        )
        draw_text(plot, name, (20, 44 + 42 * index), color)
    draw_text(plot, "More red to the right, more green upwards", (20, PANEL_SIZE[1] - 18), TEXT_COLOR, 26)
    return plot


def _draw_color_density(slide: np.ndarray, parameters: PaperParameters) -> Figure:
    stages = ColorStages.from_image(slide, parameters)
    levels = 1 + np.log10(stages.density / stages.density.max() + 1e-9) / DECADES
    occupied, margin = np.argwhere(stages.histogram), len(levels) // 10  # covers the widest kernel
    (left, bottom), (right, top) = (occupied.min(axis=0) - margin).clip(0), occupied.max(axis=0) + margin + 1
    heatmap = apply_sequential_colormap(
        levels[left:right, bottom:top].T[::-1].repeat(12, axis=0).repeat(12, axis=1)
    )
    counts = {"Bins with a colour": stages.histogram, "Bins under the kernels": stages.density}
    return Figure(
        {"The slide": slide, "Density of its colours: red across, green up": heatmap},
        {name: int(np.sum(plane > 1e-9)) for name, plane in counts.items()},
        ",.0f",
    )


def _compare_ellipses(slide: np.ndarray, caption: str, photo: np.ndarray) -> Figure:
    before, after = (ColorStages.from_image(image, DEFAULTS).ellipse for image in (slide, photo))
    displacement = np.hypot(*np.subtract(after[:2], before[:2])) / np.hypot(*before[2:4])
    return Figure(
        {caption: photo, "Equivalent ellipses": _plot_ellipses({"The slide": before, caption: after})},
        {
            "Centre moved, in radii": displacement,
            "Size ÷ the slide's": np.hypot(*after[2:4]) / np.hypot(*before[2:4]),
        },
        ".2f",
    )


def _draw_dimming(slide: np.ndarray, parameters: RoomParameters) -> Figure:
    return _compare_ellipses(slide, "Dimmed", cv2.convertScaleAbs(slide, alpha=parameters.lamp / 100))


def _draw_color_cast(slide: np.ndarray, parameters: RoomParameters) -> Figure:
    return _compare_ellipses(slide, "In coloured light", apply_color_cast(slide, parameters.cast))


def _draw_ambient_light(slide: np.ndarray, parameters: RoomParameters) -> Figure:
    light = parameters.daylight / 100
    photo = cv2.convertScaleAbs(slide, alpha=1 - light, beta=235 * light)
    gray = cv2.cvtColor(
        cv2.cvtColor(_render_example_slide(OTHER_DECK_SEED), cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB
    )
    slide_stages, photo_stages, gray_stages = (
        ColorStages.from_image(image, DEFAULTS) for image in (slide, photo, gray)
    )
    ellipses = {
        "Its own slide": slide_stages.ellipse,
        "The photo": photo_stages.ellipse,
        "Any grey slide": gray_stages.ellipse,
    }
    distances = compute_color_distances(
        photo_stages.record, np.concatenate([slide_stages.record, gray_stages.record]), DEFAULTS
    )
    return Figure(
        {"With the blinds open": photo, "Equivalent ellipses": _plot_ellipses(ellipses)},
        dict(zip(("Distance to its own", "To a grey one"), distances.tolist(), strict=True)),
        ".2f",
    )


def _match_layouts(slide: np.ndarray, photo: np.ndarray, parameters: PaperParameters) -> NodeCounts:
    table = LayoutTable([extract_photo_layout(slide)])
    return table.match(extract_photo_layout(photo), np.arange(1), parameters.element_threshold).select_rows(0)


def _overlay_layout(image: np.ndarray, layout_image: np.ndarray | None = None) -> np.ndarray:
    small = resize_image(image, (560, max(1, 560 * len(image) // get_size(image)[0])))
    return draw_layout(small, extract_photo_layout(image if layout_image is None else layout_image))


def _draw_layout_match(slide: np.ndarray, parameters: PaperParameters) -> Figure:
    photo = _simulate_rectified_photo(slide)
    counts = _match_layouts(slide, photo, parameters)
    return Figure(
        {"The slide's boxes": _overlay_layout(slide), "A photo's boxes": _overlay_layout(photo)},
        {"Boxes in the slide": counts.in_slide.sum(), "Matched in the photo": counts.matched.sum()},
        ".0f",
    )


def _draw_crop_error(slide: np.ndarray, parameters: RoomParameters) -> Figure:
    photo = _simulate_rectified_photo(slide, parameters.slip / 100)
    return Figure(
        {
            "The photo's boxes": _overlay_layout(photo),
            "Where the slide's boxes fall on it": _overlay_layout(photo, slide),
        },
        {"Layout score": float(_match_layouts(slide, photo, DEFAULTS).compute_scores(DEFAULTS))},
        ".2f",
    )


def _draw_sparse_slide(_: np.ndarray, parameters: PaperParameters) -> Figure:
    full, sparse = _render_example_slide(), _render_example_slide(page=SPARSE_PAGE_INDEX)
    photo = _simulate_rectified_photo(full)
    scores = [
        float(_match_layouts(slide, photo, parameters).compute_scores(parameters)) for slide in (full, sparse)
    ]
    return Figure(
        {
            "A photo of the whole list": _overlay_layout(photo),
            "An earlier, barer slide": _overlay_layout(sparse),
        },
        dict(zip(("The true slide scores", "The barer one"), scores, strict=True)),
        ".2f",
    )


def _list_slides(collection: Collection) -> dict[str, LessonImage]:
    return {
        f"{deck.source[:16]}-{page + 1}": LessonImage(
            f"{page + 1} · {deck.name}", partial(_load_slide, deck.path, page)
        )
        for deck in Library.from_collection(collection).decks
        for page in range(deck.page_count)
    }


@lru_cache(maxsize=4)
def _load_slide(path: Path, page: int) -> np.ndarray:
    return decode(path, page, RENDER_SIDE)


STEPS = {
    "colours": Step(
        "A slide's colours as a density",
        "A slide has few colours, so it fills few bins. A kernel on each makes one smooth surface of them.",
        _draw_color_density,
        DEFAULTS,
        "bandwidth",
        accepts_any_image=True,
        formula=r"r = \frac{R}{R+G+B} \qquad g = \frac{G}{R+G+B}",
    ),
    "dimmed": Step(
        "The claim holds: brightness",
        "An ellipse sums up the density. Brightness is divided out, so a dim lamp hardly changes it.",
        _draw_dimming,
        RoomParameters(),
        "lamp",
        accepts_any_image=True,
    ),
    "cast": Step(
        "The claim holds: a colour cast",
        "Coloured light carries the ellipse away, while its size and shape change much less.",
        _draw_color_cast,
        RoomParameters(),
        "cast",
        accepts_any_image=True,
    ),
    "daylight": Step(
        "The claim fails: room light",
        "Room light greys every colour and shrinks the ellipse, until any grey slide is nearer than its own.",
        _draw_ambient_light,
        RoomParameters(),
        "daylight",
    ),
    "layout": Step(
        "Layout needs no legible words",
        "Only boxes are compared. A photo shifts them a little, so too tight a threshold loses matches.",
        _draw_layout_match,
        DEFAULTS,
        "element_threshold",
        accepts_any_image=True,
    ),
    "crop": Step(
        "The claim fails: a loose crop",
        "The paper starts from a cropped screen. Take in a little wall, and the boxes no longer line up.",
        _draw_crop_error,
        RoomParameters(),
        "slip",
        accepts_any_image=True,
    ),
    "sparse": Step(
        "The claim fails: a barer slide",
        "The published score ignores the photo’s spare boxes, so a barer slide does nearly as well.",
        _draw_sparse_slide,
        DEFAULTS.replace(two_sided=False),
        "two_sided",
        formula=r"f_i = \frac{\text{matched boxes}}{\text{boxes in the slide}}",
    ),
}
LESSON = Lesson(
    "Behera, Lalanne and Ingold, Color and Layout-based Identification of Documents Captured from Handheld "
    "Devices",
    STEPS,
    _render_example_slide,
    _list_slides,
)
