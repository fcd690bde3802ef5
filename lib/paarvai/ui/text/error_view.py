"""The validation images on which a model does worst, with its box or pixel errors drawn in."""

import math

import cv2
import numpy as np
import streamlit as st

from paarvai.core import palette
from paarvai.core.metrics import ConfusionCounts
from paarvai.core.regions import NON_TEXT, TEXT
from paarvai.imaging.colorize import blend_masks
from paarvai.imaging.resize import get_size
from paarvai.server import urls
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.text.ground_truth import GroundTruth, read_ground_truth
from paarvai.tasks.text.labels import ITEM_STORE
from paarvai.tasks.text.metrics import is_box_labeled, match_regions, summarize_scores
from paarvai.tasks.text.predictions import get_validation_detection
from paarvai.tasks.text.scoring import ValidationScores
from paarvai.textfind import Detection
from paarvai.ui.text.photos import open_label_page
from paarvai.ui.tiles import Tile, pop_clicked_tile, render_tiles
from paarvai.workspace.collection import Collection

WORST_IMAGE_COUNT = 6
TILE_LONG_SIDE = 720
BOX_COLORS = {
    "matched": palette.TRUE_POSITIVE,
    "merged": palette.PURPLE,
    "split": palette.GREEN,
    "missed": palette.FALSE_NEGATIVE,
    "false": palette.FALSE_POSITIVE,
}
PIXEL_COLORS = {
    "Hits": palette.TRUE_POSITIVE,
    "Misses": palette.FALSE_NEGATIVE,
    "False alarms": palette.FALSE_POSITIVE,
}
BOX_FILL_OPACITY = 0.3
BOX_KIND_HELP = (
    "**Merged**: one box covers several labels. **Split**: several boxes cover one label. "
    "**Missed**: a label without a box. **False**: a box without a label."
)


def render_error_view(
    collection: Collection, reference: ModelReference, scores: ValidationScores, threshold: float
) -> None:
    """Show the worst images of `scores`. A click opens one on the Label page."""
    store = collection.get_item_store(ITEM_STORE)
    if item_id := pop_clicked_tile("worst"):
        open_label_page(store.get_item(item_id))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Where it goes wrong", anchor=False, help=BOX_KIND_HELP, width="content")
        default = "Boxes" if is_box_labeled(scores.image_scores) else "Pixels"
        view = st.segmented_control(
            "Errors", ["Boxes", "Pixels"], default=default, required=True, label_visibility="collapsed"
        )
    use_boxes = view == "Boxes"
    _render_legend(scores, use_boxes)
    counts = [score.boxes if use_boxes else score.pixels for score in scores.image_scores]
    scored = [
        (item, image_counts)
        for item, image_counts in zip(scores.items, counts, strict=True)
        if image_counts is not None
    ]
    tiles = []
    for item, image_counts in sorted(scored, key=lambda pair: _get_rank(pair[1]))[:WORST_IMAGE_COUNT]:
        draw = draw_box_errors if use_boxes else draw_pixel_errors
        image = draw(
            store.load_image(item, TILE_LONG_SIDE),
            get_validation_detection(collection, reference, item, threshold),
            read_ground_truth(collection, item, TILE_LONG_SIDE),
        )
        metric = f"{'H-mean' if use_boxes else 'F1'} {image_counts.f1:.2f}"
        tiles.append(
            Tile(
                item.id,
                urls.publish_image(image),
                item.title,
                metric if image_counts.positive_count else "No text",
            )
        )
    render_tiles("worst", tiles, 3, "clamp(220px, 24vw, 460px)")


def draw_box_errors(image: np.ndarray, detection: Detection, truth: GroundTruth) -> np.ndarray:
    """Return the RGB `image` dimmed, with each box in the color of its kind. `truth` has its size."""
    predicted, matching = match_regions(detection, truth)
    polygons = {
        "matched": [predicted[index] for index, _ in matching.matches],
        "merged": [predicted[index] for index in matching.merged],
        "split": [truth.polygons[index] for index in matching.split],
        "missed": [truth.polygons[index] for index in matching.missed],
        "false": [predicted[index] for index in matching.false],
    }
    contours = {
        kind: [np.rint(polygon).astype(np.int32) for polygon in outlines]
        for kind, outlines in polygons.items()
    }
    masks = {color: np.zeros(image.shape[:2], np.uint8) for color in BOX_COLORS.values()}
    for kind, color in BOX_COLORS.items():
        for contour in contours[kind] if kind != "matched" else ():
            cv2.fillPoly(masks[color], [contour], 1)
    result = blend_masks(image, {color: mask.view(bool) for color, mask in masks.items()}, BOX_FILL_OPACITY)
    for kind, color in BOX_COLORS.items():
        thickness = 1 if kind == "matched" else 2
        cv2.polylines(result, contours[kind], True, palette.parse_hex_color(color), thickness, cv2.LINE_AA)
    return result


def draw_pixel_errors(image: np.ndarray, detection: Detection, truth: GroundTruth) -> np.ndarray:
    """Return the RGB `image` dimmed, with true positives, false negatives and false positives colored."""
    predicted, is_text = detection.mask(get_size(image)), truth.mask == TEXT
    masks = (predicted & is_text, ~predicted & is_text, predicted & (truth.mask == NON_TEXT))
    return blend_masks(image, dict(zip(PIXEL_COLORS.values(), masks, strict=True)))


def _get_rank(counts: ConfusionCounts) -> float:
    """Return F1, or for an image without text 0 if anything was predicted and infinity if not."""
    if counts.positive_count:
        return counts.f1
    return 0.0 if counts.false_positives else math.inf


def _render_legend(scores: ValidationScores, use_boxes: bool) -> None:
    colors = PIXEL_COLORS
    if use_boxes:
        counts = summarize_scores(scores.image_scores)["box_errors"]
        counts["matched"] = sum(score.boxes.true_positives for score in scores.image_scores if score.boxes)
        colors = {f"{counts[kind]:,} {kind}": color for kind, color in BOX_COLORS.items()}
    legend = " &nbsp; ".join(f"<span style='color:{color}'>■</span> {name}" for name, color in colors.items())
    st.html(f"<small>{legend} &nbsp; · &nbsp; Click an image to mend its labels.</small>")
