"""The lesson on Clark and Mirmehdi's five measures."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import cv2
import numpy as np

from paarvai import textfind
from paarvai.core import palette
from paarvai.core.parameters import Parameters, declare_parameter
from paarvai.imaging.colorize import apply_diverging_colormap, blend_masks
from paarvai.imaging.resize import fit_image, get_size, resize_image
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.tasks.text.measure_analysis import load_working_image
from paarvai.textfind import MEASURES, METHODS, PaperParameters
from paarvai.textfind.paper import PaperModel, Stages
from paarvai.ui.lessons import text_examples as examples
from paarvai.ui.lessons.figure_rendering import BACKGROUND_COLOR, PANEL_SIZE, draw_text
from paarvai.ui.lessons.lesson import Figure, Lesson, LessonImage, Step, compute_fraction
from paarvai.ui.text.stages import colorize_measure
from paarvai.workspace.collection import Collection

PHOTO_SIDE = 1024
TEXT, NON_TEXT = palette.REGION_CLASS_COLORS["text"], palette.REGION_CLASS_COLORS["non-text"]
MODEL = cast(PaperModel, textfind.load_pretrained("paper"))


@dataclass(frozen=True)
class ViewParameters(Parameters):
    degrees: int = declare_parameter(
        30, "Turn", "How far the sheet is turned.", low=0, high=180, step=5, unit="°"
    )
    size: int = declare_parameter(
        12, "Letter size", "The height of the type.", low=8, high=320, step=4, unit="px"
    )
    method: str = declare_parameter(
        "paper", "Method", "Which pretrained model is run.", choices=METHODS[::-1]
    )


def _compute_stages(image: np.ndarray, parameters: PaperParameters = MODEL.parameters) -> Stages:
    return MODEL.with_parameters(parameters).stages(image)


def _render_labeled_card() -> np.ndarray:
    image = resize_image(examples.generate_test_card(), PANEL_SIZE)
    for index, name in enumerate(examples.PATCH_NAMES):
        top, left = (PANEL_SIZE[1] // 2 * cell + 14 for cell in divmod(index, 3))
        cv2.rectangle(
            image, (left, top, 26 + 15 * len(name), 40), palette.parse_hex_color(BACKGROUND_COLOR), -1
        )
        draw_text(image, name, (left + 10, top + 29), size=30)
    return image


def _draw_measure(
    index: int, distractors: tuple[str, ...], _: np.ndarray, parameters: PaperParameters
) -> Figure:
    raw, measure = _compute_stages(examples.generate_test_card(), parameters).raw[index], MEASURES[index]
    # The edge is one line through its patch, so the patches' maxima are compared.
    levels = {name: float(examples.get_patch(raw, name).max()) for name in ("Text", *distractors)}
    return Figure(
        {
            "A test card": _render_labeled_card(),
            f"{measure.symbol} {measure.name}: brighter is more": colorize_measure(raw),
        },
        {f"{name} ÷ text": levels[name] / levels["Text"] for name in distractors},
        ".2f",
    )


def _build_measure_step(index: int, title: str, observation: str, *distractors: str) -> Step:
    measure = MEASURES[index]
    draw = partial(_draw_measure, index, distractors)
    return Step(title, observation, draw, MODEL.parameters, measure.radius, formula=measure.formula)


def _draw_network_output(_: np.ndarray, parameters: PaperParameters) -> Figure:
    text_mask = _compute_stages(examples.generate_test_card(), parameters).detection.mask()
    return Figure(
        {
            "A test card": _render_labeled_card(),
            "Called text, in blue": blend_masks(examples.generate_test_card(), {TEXT: text_mask}),
        },
        {
            name: compute_fraction(examples.get_patch(text_mask, name))
            for name in ("Text", "Stripes", "Keyboard")
        },
    )


def _draw_smoothing(photo: np.ndarray, parameters: PaperParameters) -> Figure:
    stages = _compute_stages(photo, parameters)
    text_mask = stages.detection.mask()
    return Figure(
        {
            "Each pixel's own vote: blue for text": apply_diverging_colormap(stages.output, NON_TEXT, TEXT),
            "Called text, after smoothing": blend_masks(
                fit_image(photo, parameters.working_side), {TEXT: text_mask}
            ),
        },
        {"Separate regions": cv2.connectedComponents(text_mask.view(np.uint8))[0] - 1},
        ".0f",
    )


def _draw_rotated_page(_: np.ndarray, parameters: ViewParameters) -> Figure:
    image, foreground = examples.render_rotated_page(parameters.size, parameters.degrees)
    text_mask = _compute_stages(image).detection.mask()
    masks = {palette.TRUE_POSITIVE: text_mask, palette.FALSE_NEGATIVE: ~text_mask & foreground}
    return Figure(
        {
            "A sheet on a desk": image,
            "Called text in blue, ink missed in yellow": blend_masks(image, masks),
        },
        {"Ink found": compute_fraction(text_mask[foreground])},
    )


def _draw_method_output(photo: np.ndarray, parameters: ViewParameters) -> Figure:
    text_mask = textfind.find(photo, parameters.method).mask(get_size(photo))
    return Figure(
        {"The photo": photo, f"Called text by {parameters.method}": blend_masks(photo, {TEXT: text_mask})},
        {"Called text": compute_fraction(text_mask)},
    )


def _list_photos(collection: Collection) -> dict[str, LessonImage]:
    return {
        item.id: LessonImage(item.title, partial(load_working_image, collection, item, PHOTO_SIDE))
        for item in collection.get_item_store(ITEM_STORE).list_items()
    }


STEPS = {
    "variance": _build_measure_step(
        0,
        "Variance is fooled by an edge",
        "Ink and paper differ, so text glows and blank paper stays black. But one hard edge glows brighter.",
        "Edge",
        "Blank",
    ),
    "density": _build_measure_step(
        1,
        "Edge density is fooled by stripes",
        "Widen the disc: the lone edge fades while text keeps glowing. Stripes outshine both at any radius.",
        "Edge",
        "Stripes",
    ),
    "change": _build_measure_step(
        2,
        "Histogram change is fooled by blank paper",
        "Text should score low, and with a wider disc it falls below the edge. Blank paper is lower still.",
        "Edge",
        "Blank",
    ),
    "asymmetry": _build_measure_step(
        3,
        "Asymmetry is fooled by a keyboard",
        "The two sides of a stroke cancel, so text is dark and the edge bright. Keys cancel just as well.",
        "Edge",
        "Keyboard",
    ),
    "concentration": _build_measure_step(
        4,
        "Concentration is fooled by gravel",
        "Stripes run one way and are caught at last. Gravel runs every way, and is as dark as text.",
        "Stripes",
        "Gravel",
    ),
    "network": Step(
        "All five together",
        "The edge is dropped, but a keyboard, gravel and stripes pass. No threshold leaves only the text.",
        _draw_network_output,
        MODEL.parameters,
        "threshold",
    ),
    "smoothing": Step(
        "Neighbours vote",
        "Single pixels disagree. A wider vote leaves fewer regions, and runs the lines together.",
        _draw_smoothing,
        MODEL.parameters.replace(smoothing_radius=4),
        "smoothing_radius",
        accepts_any_image=True,
    ),
    "turned": Step(
        "The claim holds: any angle",
        "A disc looks the same from every side, so the text is found however the sheet is turned.",
        _draw_rotated_page,
        ViewParameters(),
        "degrees",
    ),
    "scaled": Step(
        "The claim fails: any size",
        "The discs do not grow with the letters. A stroke that fills a disc is just two edges, and is lost.",
        _draw_rotated_page,
        ViewParameters(degrees=0, size=320),
        "size",
    ),
    "today": Step(
        "What came after",
        "*measures* takes the same five at many sizes. *auto* learnt its own, and outlines line by line.",
        _draw_method_output,
        ViewParameters(),
        "method",
        accepts_any_image=True,
    ),
}
LESSON = Lesson(
    "Clark and Mirmehdi, Finding Text Regions Using Localised Measures",
    STEPS,
    examples.generate_desk_scene,
    _list_photos,
)
