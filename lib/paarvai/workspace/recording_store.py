"""A collection's videos. They are stored as sources, and are never read into memory whole."""

from dataclasses import dataclass
from pathlib import Path

from paarvai.core.names import natural_sort_key
from paarvai.workspace.access import Access
from paarvai.workspace.blob_store import BlobStore
from paarvai.workspace.database import edit_record, read_record
from paarvai.workspace.schemas import RecordingRecord, RecordingRecords, get_timestamp

RECORDINGS_NAME = "recordings.json"


@dataclass(frozen=True)
class Recording:
    source: str
    path: Path
    name: str
    media_type: str
    trashed: bool


class RecordingStore:
    def __init__(self, collection_directory: Path, access: Access, sources: BlobStore) -> None:
        self._path, self._access, self._sources = collection_directory / RECORDINGS_NAME, access, sources

    def list_recordings(self) -> list[Recording]:
        """Return the recordings, including trashed ones, in natural order of name."""
        records = read_record(self._path, RecordingRecords) or {}
        recordings = [self._build_recording(source, record) for source, record in records.items()]
        return sorted(recordings, key=lambda recording: natural_sort_key(recording.name))

    def add(self, path: Path, media_type: str) -> Recording:
        """Store the video `path`. Adding the same content again restores it from the trash.

        Raises:
            PermissionDeniedError: If a guest adds a recording that is in the trash.
        """
        self._access.require_visibility()
        with self._sources.add(path) as source, edit_record(self._path, RecordingRecords, dict) as records:
            record = records.setdefault(source, RecordingRecord(path.name, media_type, get_timestamp()))
            if record.trashed and not self._access.is_owned:
                raise self._access.build_trashed_error(record.name)
            record.trashed = ""
        return self._build_recording(source, record)

    def set_trashed(self, recording: Recording, is_trashed: bool) -> None:
        self._access.require_ownership()
        with edit_record(self._path, RecordingRecords, dict) as records:
            if record := records.get(recording.source):
                record.trashed = get_timestamp() if is_trashed else ""

    def _build_recording(self, source: str, record: RecordingRecord) -> Recording:
        path = self._sources.get_path(source)
        return Recording(source, path, record.name, record.media_type, bool(record.trashed))
