"""The pretrained instance detector, its tiling and its ONNX export."""

import cv2
import numpy as np
import onnx
import pytest

from paarvai import textfind
from paarvai.core.errors import InvalidInputError
from paarvai.core.onnx_session import open_session
from paarvai.imaging.resize import get_size
from paarvai.textfind.auto import onnx_graph
from tests.textfind.scoring import count_boxes
from tests.textfind.word_pages import generate_word_page


@pytest.fixture(scope="module")
def exported_session():
    return open_session(textfind.export_onnx(textfind.load_pretrained("auto")))


def build_large_scan():
    """Return a 2,400 × 2,000 scan with a strip of 12-pixel print, and the number of its lines."""
    strip = generate_word_page(0, (2400, 150), font_size=12)
    row_count = cv2.connectedComponents((strip.image.min(axis=(1, 2)) < 150).view(np.uint8)[:, None])[0] - 1
    return np.pad(strip.image, ((925, 925), (0, 0), (0, 0)), "edge"), row_count


def test_pretrained_detector_separates_the_lines_of_a_scene(get_example):
    example = get_example(1, 1024)
    assert count_boxes(textfind.find(example.image), example).f1 > 0.8


def test_small_print_in_a_large_scan_is_found_across_tiles(exported_session):
    image, line_count = build_large_scan()
    detection = textfind.find(image)
    assert max(detection.probability.shape) > onnx_graph.MAX_TILE_SIDE
    widths = [np.ptp(region.corners, axis=0)[0] for region in detection.regions(get_size(image))]
    assert sum(width > 2200 for width in widths) == line_count
    [exported] = exported_session.run(["text_probability"], {"image": image})
    assert np.mean((exported > 0.5) != detection.mask(get_size(image))) < 0.002


@pytest.mark.parametrize("size", [(1024, 768), (333, 251), (1, 1), (700, 3)])
def test_export_agrees_with_find(exported_session, get_example, size):
    image = cv2.resize(get_example(0, 1024).image, size)
    text, kernel = exported_session.run(["text_probability", "kernel_probability"], {"image": image})
    detection = textfind.find(image)
    np.testing.assert_allclose(text, detection.probability, atol=1e-3)
    np.testing.assert_allclose(kernel, detection.kernel_probability, atol=1e-3)


def test_export_is_standard_onnx_with_its_threshold():
    model = textfind.load_pretrained("auto")
    content = textfind.export_onnx(model.with_parameters(model.parameters.replace(threshold=0.4)))
    onnx.checker.check_model(content)
    exported = onnx.load_from_string(content)
    assert [opset.domain for opset in exported.opset_import] == [""]
    assert {entry.key: entry.value for entry in exported.metadata_props} == {"threshold": "0.4"}


def test_export_of_another_method_is_refused():
    with pytest.raises(InvalidInputError, match="not 'paper'"):
        textfind.export_onnx(textfind.load_pretrained("paper"))
