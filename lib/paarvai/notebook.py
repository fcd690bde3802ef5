"""Text-region labels and models in a notebook or a script. Images and predictions display in Jupyter.

photos = open_collection("signs")
photos.add("photos/")
photos.train()
photos.get_model().predict("shop.jpg")
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from paarvai import textfind
from paarvai.core import palette
from paarvai.core.errors import InsufficientLabelsError, InvalidInputError, NotFoundError
from paarvai.core.shapes import Shape
from paarvai.imaging.decode import decode
from paarvai.imaging.encode import png
from paarvai.imaging.outlines import draw_outlines
from paarvai.imaging.resize import fit_size, get_size, resize_image
from paarvai.tasks.models import transfer
from paarvai.tasks.models.lifecycle import TrainingOutcome, train_model
from paarvai.tasks.models.reference import ModelReference
from paarvai.tasks.result import TaskResult
from paarvai.tasks.text.categories import add_classes
from paarvai.tasks.text.ground_truth import build_ground_truth
from paarvai.tasks.text.importing import import_photos
from paarvai.tasks.text.labels import ANNOTATION_STORE, ENGINE, ITEM_STORE
from paarvai.tasks.text.metrics import summarize_scores
from paarvai.tasks.text.model_files import open_text_model
from paarvai.tasks.text.predictions import detect_in_item
from paarvai.tasks.text.scoring import MAX_SCORING_LONG_SIDE, score_item, score_model
from paarvai.tasks.text.split import update_split
from paarvai.textfind.box_matching import match_boxes
from paarvai.workspace import users
from paarvai.workspace.collection import Collection
from paarvai.workspace.item_store import Item
from paarvai.workspace.operations import DONE_MARK, put_shape, set_mark
from paarvai.workspace.store import Workspace

__all__ = ["LabeledImage", "PhotoCollection", "Prediction", "TextModel", "load_model", "open_collection"]

DISPLAY_LONG_SIDE = 900


@dataclass(frozen=True)
class Prediction:
    """The text regions that the model `model_title` found in `image`, in pixels of that image."""

    regions: list[textfind.Region]
    model_title: str
    image: np.ndarray = field(repr=False, compare=False)

    def _repr_png_(self) -> bytes:
        preview = resize_image(self.image, fit_size(get_size(self.image), DISPLAY_LONG_SIDE))
        polygons = {palette.PREDICTION: [region.polygon for region in self.regions]}
        return png(draw_outlines(preview, polygons, get_size(self.image)))


class LabeledImage:
    """One photo of a collection. Its properties read the workspace, so they follow edits in the app."""

    def __init__(self, collection: Collection, item: Item) -> None:
        self._item, self._photos = item, collection.get_item_store(ITEM_STORE)
        self._collection, self._store = collection, collection.get_annotation_store(ANNOTATION_STORE)
        self.id, self.name, self.size = item.id, item.title, item.size

    @property
    def annotations(self) -> list[Shape]:
        """The shapes in painting order, in pixels of the upright, full-size image."""
        return self._store.read(self.id).shapes

    @property
    def state(self) -> str:
        """One of "untouched", "partly" and "done"."""
        return self._store.read(self.id).state

    def load_pixels(self) -> np.ndarray:
        """Return the upright image as uint8 RGB of shape (height, width, 3)."""
        return self._photos.load_image(self._item)

    def add_predictions(
        self, predictions: Prediction | Iterable[ArrayLike], model_title: str = "notebook", done: bool = False
    ) -> int:
        """Add text regions as one action, recorded as a model's, and return how many were new.

        A region that matches an existing shape is skipped, and none covers an existing label.

        Args:
            predictions: From `TextModel.predict`; or polygons of shape (point count, 2), or boxes as
                left, top, right, bottom, from any model.
            model_title: The model's name, unless `predictions` holds it.
            done: Whether to mark the image done, which makes the rest of it background.
        """
        if isinstance(predictions, Prediction):
            if (size := get_size(predictions.image)) != self.size:
                raise InvalidInputError(
                    f"The prediction is for {size} pixels, and {self.name} has {self.size}."
                )
            model_title = predictions.model_title
            shapes = [replace(_build_shape(r.polygon), category=r.category) for r in predictions.regions]
            add_classes(self._collection, filter(None, (shape.category for shape in shapes)))
        else:
            shapes = [_build_shape(outline) for outline in predictions]
        with self._store.lock():
            existing = [shape.get_outline() for shape in self.annotations if shape.kind != "stroke"]
            matched = dict(match_boxes([shape.get_outline() for shape in shapes], existing).matches)
            new_shapes = [shape for index, shape in enumerate(shapes) if index not in matched]
            operations = [put_shape(shape, "accepted", model_title) for shape in new_shapes]
            if done and self.state != "done":
                operations.append(set_mark(DONE_MARK, True, "accepted", model_title))
            self._store.apply(self.id, operations)
        return len(new_shapes)

    def __repr__(self) -> str:
        return f"<LabeledImage {self.name!r}: {self.state}, {len(self.annotations)} annotations>"

    def _repr_png_(self) -> bytes:
        truth = build_ground_truth(self.annotations, self.size, False, DISPLAY_LONG_SIDE)
        colors = palette.REGION_CLASS_COLORS
        polygons = {colors["text"]: truth.polygons, colors["dont-care"]: truth.ignored_polygons}
        return png(draw_outlines(self._photos.load_image(self._item, DISPLAY_LONG_SIDE), polygons))


class TextModel:
    """A text detector, from `PhotoCollection.get_model` or `load_model`."""

    def __init__(self, reference: ModelReference) -> None:
        self.title, self._model = reference.title, reference.load()

    def predict(self, image: LabeledImage | np.ndarray | Path | str) -> Prediction:
        """Find the text in a photo of a collection, an image file, or a uint8 RGB or gray array."""
        if isinstance(image, LabeledImage):
            pixels = image.load_pixels()
        elif isinstance(image, np.ndarray):
            if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
                raise InvalidInputError(
                    f"image must be uint8 RGB or gray, not {image.dtype} of {image.shape}."
                )
            pixels = image if image.ndim == 3 else np.dstack([image] * 3)
        else:
            pixels = decode(Path(image))
        return Prediction(self._model.find(pixels).regions(get_size(pixels)), self.title, pixels)

    def __repr__(self) -> str:
        return f"<TextModel {self.title!r}>"


class PhotoCollection(Sequence[LabeledImage]):
    """The photos of a collection, in order of name."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self.name = collection, collection.name

    def __len__(self) -> int:
        return len(self._list_items())

    def __iter__(self) -> Iterator[LabeledImage]:
        return (LabeledImage(self._collection, item) for item in self._list_items())

    @overload
    def __getitem__(self, key: int | str) -> LabeledImage: ...

    @overload
    def __getitem__(self, key: slice) -> list[LabeledImage]: ...

    def __getitem__(self, key: int | str | slice) -> LabeledImage | list[LabeledImage]:
        """Return the photo at an index or with a name, or a list of photos for a slice."""
        items = self._list_items()
        if isinstance(key, slice):
            return [LabeledImage(self._collection, item) for item in items[key]]
        if not isinstance(key, str):
            return LabeledImage(self._collection, items[key])
        if item := next((item for item in items if key in (item.title, item.id)), None):
            return LabeledImage(self._collection, item)
        raise NotFoundError(f"There is no photo {key!r} in “{self.name}”.")

    def __repr__(self) -> str:
        return f"<PhotoCollection {self.name!r}: {len(self)} photos>"

    def add(self, *paths: Path | str) -> TaskResult:
        """Import images, directories and zips with their label files, as `paarvai import text` does."""
        return import_photos(self._collection, list(map(Path, paths)))

    def train(self, method: str = "auto", activate: bool = False) -> TrainingOutcome:
        """Train on the labels. The result becomes active if it is no worse, or with `activate`."""
        return train_model(self._collection, ENGINE, method, activate)

    def get_model(self, method: str = "auto") -> TextModel:
        """Return the collection's active model of `method`."""
        return TextModel(self._get_reference(method))

    def evaluate(self, model: TextModel | str = "auto") -> dict[str, Any]:
        """Return the metrics of `paarvai evaluate text --json`, on finished photos.

        Args:
            model: A method's name scores its active model on the validation photos, out of fold where it
                trained on them. A `TextModel` is scored on every finished photo, so use a test collection.
        """
        if isinstance(model, str):
            split = update_split(self._collection)
            reference = self._get_reference(model)
            scores = score_model(self._collection, reference, split.validation, split).image_scores
        else:
            scores = [
                score_item(
                    detect_in_item(self._collection, model._model, image._item),
                    build_ground_truth(image.annotations, image.size, True, MAX_SCORING_LONG_SIDE),
                    image._item,
                )
                for image in self
                if image.state == "done"
            ]
        if not scores:
            raise InsufficientLabelsError(f"“{self.name}” has no finished photo that can score this model.")
        return summarize_scores(scores)

    def export_model(self, path: Path | str, method: str = "auto") -> None:
        """Write the active model: as ONNX if `path` ends in ".onnx", else as a Paarvai model file."""
        reference = self._get_reference(method)
        if Path(path).suffix.lower() == ".onnx":
            transfer.export_onnx(reference, Path(path))
        elif version := reference.get_version(self._collection):
            transfer.export_model(self._collection, version, Path(path))
        else:
            raise InvalidInputError(
                f"“{self.name}” uses {reference.title}, which every Paarvai has. Train first."
            )

    def _get_reference(self, method: str) -> ModelReference:
        return ModelReference.from_active(self._collection, ENGINE, method)

    def _list_items(self) -> list[Item]:
        return self._collection.get_item_store(ITEM_STORE).list_items()


def open_collection(name: str = "default", store: Path | str | None = None) -> PhotoCollection:
    """Open the collection `name`, creating it if necessary, in the workspace `store` or else the app's.

    Like a command, it acts as the host, unless a user is set already.
    """
    if not users.has_user_source():
        users.set_current_user(users.HOST)
    return PhotoCollection(Workspace(store).collection(name, create=True))


def load_model(path: Path | str) -> TextModel:
    """Load a `.paarvai-model` or `.onnx` file of a text model, without adding it to any workspace."""
    with TemporaryDirectory() as directory:
        collection = open_collection(store=directory)._collection  # the file is unpacked in a workspace
        with open_text_model(collection, Path(path)) as reference:
            return TextModel(reference)


def _build_shape(outline: ArrayLike) -> Shape:
    points = np.asarray(outline, float)
    if points.shape == (4,):
        return Shape("box", "text", tuple(map(tuple, points.reshape(2, 2).tolist())), beneath=True)
    if points.ndim != 2 or points.shape[1] != 2:
        raise InvalidInputError(f"A region has the shape (4,) or (point count, 2), not {points.shape}.")
    return Shape("polygon", "text", tuple(map(tuple, points.tolist())), beneath=True)
