"""Running the model that a `ModelReference` of the Tamil engine names."""

from importlib.metadata import version as get_package_version
from typing import TYPE_CHECKING

from paarvai.core.ocr_result import OcrResult
from paarvai.tamil import ENGINE_VERSION
from paarvai.tasks.models.reference import ModelReference
from paarvai.workspace.collection import Collection
from paarvai.workspace.schemas import ModelVersion

if TYPE_CHECKING:
    import numpy as np

ENGINE = "tamil"
LINE_METHOD, GLYPH_METHOD = METHODS = "auto", "paper"
PAGE_STORE = "pages"
RELEASE = get_package_version("paarvai")
# Tesseract is only a baseline for scoring, so it has no backend and no versions.
TESSERACT = ModelReference(ENGINE, "tesseract", "Tesseract")


def get_active_model(collection: Collection, method: str) -> ModelReference:
    """Return the model that `collection` uses for `method`: one of `METHODS`, or "tesseract"."""
    return TESSERACT if method == TESSERACT.method else ModelReference.from_active(collection, ENGINE, method)


def get_pretrained_model(method: str) -> ModelReference:
    return ModelReference.from_pretrained(ENGINE, method)


def find_latest_scored_version(collection: Collection, method: str) -> ModelVersion | None:
    """Return the newest version of `method` that `collection` trained and scored, active or not."""
    versions = collection.workspace.models.list_versions(ENGINE, method)
    return next(
        (version for version in versions if version.collection == collection.id and version.scores), None
    )


def get_model_key(reference: ModelReference) -> tuple[str | int, ...]:
    """Return the part of a cache key that identifies the model and the release, without loading it."""
    return RELEASE, ENGINE_VERSION, reference.method, reference.version_id


def recognize_image(reference: ModelReference, image: np.ndarray, unit: str = "page") -> OcrResult:
    """Run OCR on an RGB or grayscale uint8 image.

    Args:
        unit: What the image holds: "page", "line", or, for the `paper` method, "glyph".
    """
    if reference.method == LINE_METHOD:
        reader = reference.load()
        return reader.read_page(image) if unit == "page" else reader.read_line(image)
    from paarvai.tamil.paper import reading

    read_unit = {"page": reading.read_page, "line": reading.read_line, "glyph": reading.read_glyph}[unit]
    return read_unit(image, reference.load())


def recognize_text(reference: ModelReference, image: np.ndarray, unit: str) -> str:
    """Return the text of `recognize_image`. `reference` may also be `TESSERACT`."""
    if reference == TESSERACT:
        from paarvai.tasks.ocr import tesseract

        return tesseract.read_text(image, unit)
    return recognize_image(reference, image, unit).text


def create_test_image() -> np.ndarray:
    """Return a small RGB image of a textured bar, on which an imported model must be able to run."""
    import numpy as np

    image = np.full((64, 160, 3), 255, np.uint8)
    image[20:44, 20:140] = np.random.default_rng(0).integers(0, 2, (24, 120, 1)) * 255
    return image
