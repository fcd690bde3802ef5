"""Writing results without replacing any file that Paarvai did not write, or that was edited since."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from paarvai.core.errors import InvalidInputError, WorkspaceError
from paarvai.core.files import write_atomically
from paarvai.core.names import make_portable_filename
from paarvai.tasks.io.file_names import fold_name
from paarvai.tasks.io.input_files import assign_output_stems
from paarvai.workspace.item_store import Item
from paarvai.workspace.store import Workspace


class OutputExistsError(InvalidInputError):
    """An output would replace a file that must be kept."""


class OutputDirectory:
    """A directory of results.

    The SHA-256 of each written file is appended to a log in the workspace. An existing file is
    replaced only if it still has its logged digest, so a lost log makes it refuse, never overwrite.

    Args:
        workspace: The workspace that holds the log.
        path: The directory, which is created on the first write.
        force: Whether to replace any existing file except `inputs`.
        inputs: The files that the command reads.
    """

    def __init__(
        self, workspace: Workspace, path: Path, force: bool = False, inputs: Iterable[Path] = ()
    ) -> None:
        self.path, self._force, self._inputs = Path(path).resolve(), force, list(inputs)
        is_temporary = self.path.is_relative_to(workspace.cache.directory.resolve())
        log_directory = (workspace.cache.directory if is_temporary else workspace.root) / "outputs"
        self._log_path = log_directory / hashlib.sha256(bytes(self.path)).hexdigest()[:32]
        self._logged_digests: dict[str, str] = {}  # by folded name
        with suppress(OSError):
            for line in self._log_path.read_bytes().splitlines():
                with suppress(ValueError):  # truncated by a crash
                    self._logged_digests.update([json.loads(line)])

    def write(self, name: str, content: bytes | Iterable[bytes]) -> None:
        """Write the file at relative path `name` atomically. An iterable is always consumed to its end.

        Raises:
            OutputExistsError: If a different file has that name and must be kept.
        """
        digest = hashlib.sha256()

        def stream_then_check() -> Iterator[bytes]:
            for chunk in [content] if isinstance(content, bytes) else content:
                digest.update(chunk)
                yield chunk
            self.check(name, digest.hexdigest())

        write_atomically(self.path / name, stream_then_check(), durable=False)
        self._log_digest(name, digest.hexdigest())

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Write files that belong together, by name. If one raises OutputExistsError, none is written."""
        for name, content in files.items():
            self.check(name, hashlib.sha256(content).hexdigest())
        for name, content in files.items():
            self.write(name, content)

    def remove(self, name: str) -> None:
        """Delete the file `name` if Paarvai wrote it and it is unedited."""
        path = self.path / name
        if path.is_file() and _hash_file(path) == self._logged_digests.get(fold_name(name)):
            path.unlink()

    def check(self, name: str, new_digest: str = "") -> None:
        """Raise OutputExistsError unless `name` may be replaced by content with the SHA-256 `new_digest`."""
        path = self.path / name
        if not path.exists():
            return
        if not path.is_file():
            raise OutputExistsError(f"{path} is not a regular file; choose another --out")
        if _get_file_id(path) in self._input_ids:
            raise OutputExistsError(f"{path} is being read and was kept; choose another --out")
        logged_digest = self._logged_digests.get(fold_name(name))
        if not self._force and _hash_file(path) not in (new_digest, logged_digest):
            cause = "was edited since Paarvai wrote it" if logged_digest else "already exists"
            raise OutputExistsError(f"{path} {cause} and was kept; give --force to replace it")

    def record(self, name: str) -> None:
        """Log the file `name`, which the caller has written, as Paarvai's."""
        self._log_digest(name, _hash_file(self.path / name))

    @cached_property
    def _input_ids(self) -> set[tuple[int, int]]:
        return {_get_file_id(path) for path in self._inputs if path.exists()}

    def _log_digest(self, name: str, digest: str) -> None:
        if self._logged_digests.get(fold_name(name)) != digest:
            self._logged_digests[fold_name(name)] = digest
            with suppress(OSError):  # the result matters more than its log
                self._log_path.parent.mkdir(parents=True, exist_ok=True)
                with self._log_path.open("ab") as log:
                    log.write(b"\n" + json.dumps([fold_name(name), digest]).encode())


@contextmanager
def guard_output_file(workspace: Workspace, path: Path, force: bool = False) -> Iterator[None]:
    """Apply the rule of `OutputDirectory` to the single file `path`, which the block writes."""
    directory = OutputDirectory(workspace, path.parent, force)
    directory.check(path.name)
    yield
    directory.record(path.name)


def assign_export_stems(items: Sequence[Item]) -> list[str]:
    """Return a distinct, portable file stem for each item, which marks neither a hidden file nor a mask."""
    paths = []
    for item in items:
        stem = re.sub(r"^[. ]", "_", make_portable_filename(Path(item.name).stem))
        stem = re.sub(r"(?i)[-_.](mask)$", r" \1", stem)
        page_suffix = f"-page-{item.page + 1}" if item.page_count > 1 else ""
        paths.append(Path(item.id, f"{stem}{page_suffix}.png"))
    return list(assign_output_stems(paths).values())


def _get_file_id(path: Path) -> tuple[int, int]:
    """Return an id that is equal for every name of one file, such as BOOK.PDF and book.pdf on macOS."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _hash_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise WorkspaceError(f"Cannot read the existing file {path}: {error.strerror}.") from error
