"""Scores of a model on one example."""

from paarvai.core.metrics import ConfusionCounts
from paarvai.imaging.resize import get_size
from paarvai.textfind.box_matching import match_boxes


def count_pixels(detection, example):
    return ConfusionCounts.from_masks(detection.mask(get_size(example.image)), example.labels)


def count_boxes(detection, example):
    polygons = [region.polygon for region in detection.regions(get_size(example.image))]
    return match_boxes(polygons, example.polygons, example.ignored_polygons).counts
