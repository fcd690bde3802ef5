"""The backend of each engine and method. A backend's module is imported on first use."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from paarvai.core.errors import InvalidInputError

if TYPE_CHECKING:
    from paarvai.tasks.models.backend import ModelBackend

_BACKEND_CLASSES = {
    ("text", "auto"): "text.backend:TextBackend",
    ("text", "measures"): "text.backend:TextBackend",
    ("text", "paper"): "text.backend:TextBackend",
    ("slides", "auto"): "slides.backend:SlidesBackend",
    ("slides", "paper"): "slides.backend:SlidesBackend",
    ("tamil", "auto"): "ocr.auto_backend:LineReaderBackend",
    ("tamil", "paper"): "ocr.paper_backend:GlyphBackend",
}


def list_methods(engine: str) -> list[str]:
    """Return the methods of `engine`, the default first."""
    return [method for known_engine, method in _BACKEND_CLASSES if known_engine == engine]


@cache
def get_backend(engine: str, method: str) -> ModelBackend[Any]:
    if (engine, method) not in _BACKEND_CLASSES:
        raise InvalidInputError(
            f"The engine {engine!r} has no method {method!r}. Its methods: {', '.join(list_methods(engine))}."
        )
    return resolve_name(f"paarvai.tasks.{_BACKEND_CLASSES[engine, method]}")(method)
