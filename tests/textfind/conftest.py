from functools import cache

import pytest

from paarvai.imaging.resize import fit_image
from paarvai.synth.scenes import HEIGHT, WIDTH, scene
from paarvai.textfind import Example


@cache
def _build_example(seed, long_side=512):
    image, shapes = scene(seed)
    return Example.from_shapes(fit_image(image, long_side), shapes, (WIDTH, HEIGHT), done=True)


@pytest.fixture
def get_example():
    """`get_example(seed, long_side)` returns a labelled scene. It is cached, so copy it to change it."""
    return _build_example
