"""The stored form of any model: JSON settings and plain arrays, so loading one never runs code."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from paarvai.core.errors import InputTooLargeError, InvalidInputError

MAX_MODEL_BYTES = 2_000_000_000
_CORRUPTION_ERRORS = (EOFError, KeyError, MemoryError, OSError, TypeError, ValueError)


@dataclass(frozen=True)
class Bundle:
    """A model's JSON-serializable `settings` and its named `arrays`."""

    settings: dict[str, Any]
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    def write(self, path: Path) -> None:
        """Write one `.npz` file, with the settings inside it."""
        members: dict[str, Any] = {"settings.json": np.array(json.dumps(self.settings)), **self.arrays}
        with path.open("wb") as file:
            np.savez_compressed(file, **members)

    @classmethod
    def read(cls, source: Path | bytes) -> Self:
        """Read the `.npz` file at the path, or with the content, `source`.

        Raises:
            InvalidInputError: If the file is missing or corrupt, holds a pickle, or exceeds MAX_MODEL_BYTES.
        """
        name, stream = ("file", io.BytesIO(source)) if isinstance(source, bytes) else (str(source), source)
        try:
            with np.load(stream, allow_pickle=False) as file:
                if sum(member.file_size for member in file.zip.infolist()) > MAX_MODEL_BYTES:
                    raise InputTooLargeError(f"{name} unpacks to over {MAX_MODEL_BYTES // 10**6:,} MB.")
                arrays = dict(file)
            return cls(json.loads(str(arrays.pop("settings.json"))), arrays)
        except (*_CORRUPTION_ERRORS, zipfile.BadZipFile, zlib.error) as error:
            raise InvalidInputError(
                f"The model {name} is damaged. Pick another on the Models page."
            ) from error

    def compute_digest(self) -> str:
        """Return 16 hex digits of the content's SHA-256, which identify it in caches and as a base."""
        digest = hashlib.sha256(json.dumps(self.settings, sort_keys=True).encode())
        for name in sorted(self.arrays):
            digest.update(name.encode() + self.arrays[name].tobytes())
        return digest.hexdigest()[:16]
