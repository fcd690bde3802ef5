from functools import cache

import pytest

from paarvai.core.shapes import Shape
from paarvai.imaging.encode import encode_jpeg
from paarvai.synth.scenes import scene
from paarvai.tasks.text.importing import store_imported_shapes
from paarvai.workspace.operations import put_shape, set_mark

generate_scene = cache(scene)


@pytest.fixture
def add_scene(collection):
    """`add_scene(seed)` adds a generated scene, with its labels unless `is_labeled` is false."""

    def add(seed, is_labeled=True):
        image, shapes = generate_scene(seed)
        [item] = collection.get_item_store("photos").add_source(f"{seed}.jpg", encode_jpeg(image))
        if is_labeled:
            store_imported_shapes(collection, item, shapes)
        return item

    return add


@pytest.fixture
def finish_item(collection):
    """`finish_item(item)` draws one text box and marks the item done."""
    return lambda item, origin="drawn": collection.get_annotation_store("regions").apply(
        item.id, [put_shape(Shape.from_box(40, 40, 120, 70, "text"), origin), set_mark("done", True)]
    )


@pytest.fixture
def add_finished(collection, make_png, finish_item):
    """`add_finished(seeds)` adds a small finished image for each seed, and returns the items."""

    def add(seeds, origin="drawn"):
        items = [collection.get_item_store("photos").add_source("a.png", make_png(seed))[0] for seed in seeds]
        for item in items:
            finish_item(item, origin)
        return items

    return add
