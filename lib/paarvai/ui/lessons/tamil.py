"""The lesson on Kannan and Prabhakar's fusion of two classifiers."""

from dataclasses import dataclass
from functools import cache, lru_cache, partial

import cv2
import numpy as np

from paarvai.core import palette
from paarvai.core.parameters import Parameters, declare_parameter
from paarvai.imaging.resize import get_size
from paarvai.synth.degradation import Degradation, apply_degradation
from paarvai.synth.pages import printed_page, simulate_scan, wrap_text
from paarvai.synth.scene_parts import PROSE
from paarvai.synth.typeset import get_packaged_fonts, render_text
from paarvai.tamil.paper.glyph_extraction import crop_to_foreground
from paarvai.tamil.paper.model import CLASSIFIERS, GlyphModel
from paarvai.tamil.paper.parameters import PaperParameters
from paarvai.tamil.paper.reading import find_glyphs, read_page
from paarvai.tamil.paper.stages import compute_stages
from paarvai.tamil.scoring import Errors
from paarvai.tasks.ocr.models import PAGE_STORE
from paarvai.ui.glyphs.stages import draw_stage_image
from paarvai.ui.lessons.figure_rendering import BACKGROUND_COLOR, create_canvas, draw_text
from paarvai.ui.lessons.lesson import Figure, Lesson, LessonImage, Step, compute_fraction
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item

DEFAULTS = PaperParameters()
LINES = wrap_text(PROSE["எங்கள் ஊர்"], 26)[:6]
LETTERS = "அஆஇஈஉஎஏஐஒஓகஙசஞடணதநபமயரலவழளறன" * 3
MARGIN = 80  # pixels cropped from a generated page, to enlarge its text
COLUMN_COUNT, CELL_SIZE = 12, (70, 80)


@dataclass(frozen=True)
class DegradationParameters(Parameters):
    wear: int = declare_parameter(85, "Wear", "From new type to ruined.", low=0, high=100, step=5, unit="%")
    classifier: str = declare_parameter("HMM", "Classifier", "Whose answers are marked.", choices=CLASSIFIERS)


def _build_degradation(percent: int) -> Degradation:
    amount = percent / 100
    return Degradation(0.04, 0.04 + 0.03 * amount, 0.6 + 0.3 * amount, 0.15 * amount, 0.45 * amount)


@lru_cache(maxsize=4)
def _generate_scan(wear: int = 25) -> np.ndarray:
    scan = simulate_scan(
        printed_page(LINES), np.random.default_rng(0), blur=1.3, noise=4, degradation=_build_degradation(wear)
    )
    return scan[MARGIN:-MARGIN, MARGIN:-MARGIN].copy()


def _draw_equalization(scan: np.ndarray, parameters: PaperParameters) -> Figure:
    stages = compute_stages(scan, parameters)
    bitmap = stages.soft_foreground > 127
    return Figure(
        {"Equalised": 255 - stages.equalized, "Then called ink": np.where(bitmap, 0, 255).astype(np.uint8)},
        {"Called ink": compute_fraction(bitmap)},
    )


def _draw_gabor_response(scan: np.ndarray, parameters: PaperParameters) -> Figure:
    stages = compute_stages(scan, parameters)
    response = cv2.normalize(stages.filtered, None, 0, 255, cv2.NORM_MINMAX)
    foreground_response = response[stages.equalized > 127]
    return Figure(
        {"The scan": scan, "The strongest answer of any filter": 255 - response},
        {"Ink that answers": compute_fraction(foreground_response > 100) if foreground_response.size else 0},
    )


def _draw_connected_components(scan: np.ndarray, parameters: PaperParameters) -> Figure:
    labels = compute_stages(scan, parameters).components.labels
    colors = np.array(
        [palette.parse_hex_color(color) for color in (BACKGROUND_COLOR, *palette.CATEGORY_COLORS[1:6])],
        np.uint8,
    )
    return Figure(
        {"The scan": scan, "Each connected region in its colour": colors[(labels % 5 + 1) * (labels > 0)]},
        {"Connected regions": labels.max()},
        ",.0f",
    )


def _draw_glyph_boxes(_: np.ndarray, parameters: PaperParameters) -> Figure:
    scan = _generate_scan(60)
    stages = compute_stages(scan, parameters)
    glyphs = find_glyphs(stages, GlyphModel.shipped().with_parameters(parameters))
    return Figure(
        {"Worn type": scan, "Each glyph in its box": draw_stage_image("glyphs", scan, stages, glyphs)},
        {"Pieces of ink": int(np.count_nonzero(stages.components.area)), "Glyphs": len(glyphs.boxes)},
        ".0f",
    )


@cache
def _classify_degraded_letters(wear: int) -> tuple[list[np.ndarray], dict[str, np.ndarray]]:
    """Return degraded letter bitmaps, and for each classifier the mask of those that it labels correctly.

    Isolated glyphs tolerate more degradation than a page does, so it is scaled up.
    """
    rng, font, model = np.random.default_rng(0), get_packaged_fonts()[0], GlyphModel.shipped()
    clean = (np.pad(render_text(letter, font, 44).bitmap, 4) for letter in LETTERS)
    bitmaps = [
        apply_degradation(bitmap, 44 * font.measure_x_height(), _build_degradation(round(1.25 * wear)), rng)
        for bitmap in clean
    ]
    predictions = model.predict_letters(
        model.extract_features([crop_to_foreground(bitmap) if bitmap.any() else bitmap for bitmap in bitmaps])
    )
    return bitmaps, {name: np.equal(predictions.get_labels(name), [*LETTERS]) for name in CLASSIFIERS}


def _render_letter_grid(bitmaps: list[np.ndarray], colors: dict[str, np.ndarray]) -> np.ndarray:
    """Draw `bitmaps` in a grid. `colors` maps a background color to the mask of the cells that get it."""
    grid = create_canvas(color="#FFFFFF")
    for index, bitmap in enumerate(bitmaps):
        top, left = np.multiply(divmod(index, COLUMN_COUNT), CELL_SIZE[::-1])
        cell = grid[top + 2 : top + CELL_SIZE[1] - 2, left + 2 : left + CELL_SIZE[0] - 2]
        for color, mask in colors.items():
            if mask[index]:
                cell[:] = palette.parse_hex_color(color)
        canvas = cv2.getRectSubPix(bitmap, get_size(cell), np.divide(get_size(bitmap), 2).tolist())
        cell[:] = cell * (1 - canvas[..., None] / 255)
    return grid


def _draw_fusion(_: np.ndarray, parameters: DegradationParameters) -> Figure:
    bitmaps, is_correct = _classify_degraded_letters(parameters.wear)
    return Figure(
        {
            "Only one of the two is right": _render_letter_grid(
                bitmaps, {palette.SKY: is_correct["HMM"] != is_correct["SVM"]}
            ),
            f"{parameters.classifier} is wrong": _render_letter_grid(
                bitmaps, {palette.ORANGE: ~is_correct[parameters.classifier]}
            ),
        },
        {f"{name} right": compute_fraction(mask) for name, mask in is_correct.items()},
    )


def _draw_joint_errors(_: np.ndarray, parameters: DegradationParameters) -> Figure:
    bitmaps, is_correct = _classify_degraded_letters(parameters.wear)
    hmm, svm = ~is_correct["HMM"], ~is_correct["SVM"]
    return Figure(
        {
            f"{name} is wrong: orange if both are": _render_letter_grid(
                bitmaps, {palette.SKY: is_wrong, palette.ORANGE: hmm & svm}
            )
            for name, is_wrong in (("HMM", hmm), ("SVM", svm))
        },
        {
            "Both wrong": compute_fraction(hmm & svm),
            "Expected by chance": compute_fraction(hmm) * compute_fraction(svm),
        },
    )


def _draw_recognition(_: np.ndarray, parameters: DegradationParameters) -> Figure:
    scan = _generate_scan(parameters.wear)
    text, canvas = read_page(scan).text, create_canvas(color="#FFFFFF")
    for row, line in enumerate(text.splitlines()[:7]):
        draw_text(canvas, line, (30, 100 + 76 * row), BACKGROUND_COLOR, 46)
    errors = Errors.of("\n".join(LINES), text)
    return Figure({"The scan": scan, "What is read": canvas}, {"Characters right": max(0, 1 - errors.cer)})


def _crop_densest_region(collection: Collection, item: Item) -> np.ndarray:
    """Return the 3:2 crop of the page with the most edges; a whole page is too small on a projector."""
    page = collection.get_item_store(PAGE_STORE).load_image(item, 2400)
    width = max(page.shape[1] * 2 // 3, min(page.shape[1], 900))
    height, left = min(width * 2 // 3 + 1, len(page)), (page.shape[1] - width) // 2
    column = page[:, left : left + width]
    edges = np.count_nonzero(cv2.Canny(column, 100, 200), axis=1)
    top = np.convolve(edges, np.hanning(height), "valid").argmax()
    return column[top : top + height].copy()


def _list_pages(collection: Collection) -> dict[str, LessonImage]:
    items = collection.get_item_store(PAGE_STORE).list_items()
    return {
        item.id: LessonImage(item.title, partial(_crop_densest_region, collection, item)) for item in items
    }


STEPS = {
    "equalise": Step(
        "The claim fails: equalising",
        "A page is nearly all paper. Spread its greys evenly, as published, and its grain turns to ink.",
        _draw_equalization,
        DEFAULTS.replace(literal_equalisation=True, deskew=False),
        "literal_equalisation",
        accepts_any_image=True,
    ),
    "gabor": Step(
        "A Gabor filter sees one direction",
        "One filter keeps the upright strokes and loses the level ones. Add more, and the letters return.",
        _draw_gabor_response,
        DEFAULTS.replace(gabor_share=1.0, orientations=1, wavelength=0.36, spread=0.42),
        "orientations",
        accepts_any_image=True,
        formula=r"g = e^{-(x'^2 + \gamma^2 y'^2) / 2\sigma^2} \cos(2\pi x' / \lambda + \psi)",
    ),
    "regions": Step(
        "A region is not a glyph",
        "Dots stand apart from their letters. Raise the threshold, and thin strokes break into more regions.",
        _draw_connected_components,
        DEFAULTS,
        "threshold_shift",
        accepts_any_image=True,
    ),
    "joining": Step(
        "Broken glyphs must be joined",
        "Worn type falls to pieces. Below 0, some are boxed alone. Raise it, and they join into glyphs.",
        _draw_glyph_boxes,
        DEFAULTS,
        "join_gap",
    ),
    "fusion": Step(
        "Two classifiers, one answer",
        "Where the two differ, a network picks. It beats the weaker, but it need not beat the stronger.",
        _draw_fusion,
        DegradationParameters(),
        "classifier",
    ),
    "together": Step(
        "The claim fails: separate mistakes",
        "The paper expects the two to err on different glyphs. They err together more often than chance.",
        _draw_joint_errors,
        DegradationParameters(),
        "wear",
    ),
    "wear": Step(
        "The claim fails: 94%, once type is worn",
        "With no wear, print is read as well as the paper reports. Old books are worn, and that figure goes.",
        _draw_recognition,
        DegradationParameters(),
        "wear",
    ),
}
LESSON = Lesson(
    "Kannan and Prabhakar, Accuracy Augmentation of Tamil OCR Using Algorithm Fusion",
    STEPS,
    _generate_scan,
    _list_pages,
)
