"""The pretrained models beside RapidOCR's detector, on the test photos and on each domain's test images."""

from paarvai import textfind
from paarvai.core.metrics import ConfusionCounts, compute_pooled_f1
from paarvai.core.shapes import Shape
from paarvai.imaging.raster import label_mask
from paarvai.imaging.resize import get_size
from paarvai.textfind.box_matching import match_boxes
from recipes.text.datasets import read_examples
from tests.benchmarks.tables import print_table
from tests.benchmarks.text_baseline import UNCLIP_RATIOS, detect_at_each_ratio, load_detector
from tests.benchmarks.text_scoring import DOMAINS, format_f1_scores, read_domain, run_benchmark
from tests.textfind.scoring import count_boxes, count_pixels

SOURCES = ("ic15", "td500", "wildreceipt")


def score_method(method, examples):
    """Return (box counts, pixel counts) for each of `examples`."""
    detections = ((textfind.find(example.image, method), example) for example in examples)
    return [(count_boxes(*pair), count_pixels(*pair)) for pair in detections]


def score_baseline(detector, examples):
    """Return the same, at each unclip ratio."""
    scores = {ratio: [] for ratio in UNCLIP_RATIOS}
    for example in examples:
        for ratio, boxes in detect_at_each_ratio(detector, example.image).items():
            shapes = [Shape("polygon", "text", tuple(map(tuple, box))) for box in boxes]
            pixels = ConfusionCounts.from_masks(
                label_mask(shapes, get_size(example.image), False) > 0, example.labels
            )
            scores[ratio].append(
                (match_boxes(boxes, example.polygons, example.ignored_polygons).counts, pixels)
            )
    return scores


def compute_hmean(scores):
    return compute_pooled_f1([boxes for boxes, _ in scores])


def main(directory):
    photos, detector = read_examples(directory / "test"), load_detector()
    groups = {
        source: [photo for name, photo in photos.items() if name.startswith(source)] for source in SOURCES
    }
    groups |= {domain: read_domain(directory, domain, "test") for domain in DOMAINS}
    scores = {}  # by group, then by method or unclip ratio
    for group, examples in groups.items():
        methods = textfind.METHODS if group in SOURCES else ("auto",)
        scores[group] = {method: score_method(method, examples) for method in methods}
        scores[group] |= score_baseline(detector, examples)
    pooled = {
        key: [score for source in SOURCES for score in scores[source][key]] for key in scores[SOURCES[0]]
    }
    rows = []
    for group, by_key in {"Test photos": pooled, **scores}.items():
        ratio = max(UNCLIP_RATIOS, key=lambda ratio: compute_hmean(by_key[ratio]))
        hmeans = [
            f"{compute_hmean(by_key[key]):.3f}" if key in by_key else "" for key in (*textfind.METHODS, ratio)
        ]
        pixel_f1s = [format_f1_scores([pixels for _, pixels in by_key[key]]) for key in ("auto", ratio)]
        rows.append([f"{group} ({len(by_key['auto'])})", *hmeans, ratio, *pixel_f1s])
    heading = [
        "Box H-mean (images)",
        *textfind.METHODS,
        "RapidOCR",
        "Its best unclip",
        "Pixel F1, auto",
        "Pixel F1, RapidOCR",
    ]
    print_table(heading, rows)
    print()
    rows = [
        [method, format_f1_scores([pixels for _, pixels in pooled[method]])]
        for method in ("measures", "paper")
    ]
    print_table(["Test photos", "Pixel F1"], rows)


if __name__ == "__main__":
    run_benchmark(main)
