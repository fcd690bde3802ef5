"""RapidOCR's detector at its default size, on one thread. Arguments: IMAGE_DIRECTORY OUTPUT_DIRECTORY."""

import json
import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
from rapidocr import RapidOCR

UNCLIP_RATIOS = (0.4, 0.8, 1.2, 1.6, 2.0)


def load_detector():
    settings = {"EngineConfig.onnxruntime.intra_op_num_threads": 1, "Global.log_level": "error"}
    return RapidOCR(params=settings)._load_det_model()


def detect_boxes(detector, bgr_image):
    boxes = detector(bgr_image).boxes
    return [] if boxes is None else boxes.tolist()


def detect_at_each_ratio(detector, rgb_image):
    """Return the boxes at each of `UNCLIP_RATIOS`. The network runs once."""
    session, outputs, boxes = detector.session, [], {}

    def run_once(inputs):
        if not outputs:
            outputs.append(session(inputs))
        return outputs[0]

    detector.session = run_once
    for ratio in UNCLIP_RATIOS:
        detector.postprocess_op.unclip_ratio = ratio
        boxes[ratio] = detect_boxes(detector, cv2.cvtColor(rgb_image, cv2.COLOR_RGB2BGR))
    detector.session = session
    return boxes


def main(image_directory, output_directory):
    detector = load_detector()
    output_directory.mkdir(exist_ok=True)
    for path in sorted(image_directory.glob("*.jpg")):
        boxes = detect_boxes(detector, cv2.imread(str(path)))
        (output_directory / f"{path.stem}.json").write_text(json.dumps(boxes))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
