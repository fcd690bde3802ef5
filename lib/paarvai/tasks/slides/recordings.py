"""Adding and looking up a collection's recordings."""

from pathlib import Path

from paarvai.core.errors import NotFoundError
from paarvai.imaging.video import probe_video
from paarvai.workspace.collection import Collection
from paarvai.workspace.recording_store import Recording

VIDEO_SUFFIXES = frozenset(
    (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".ogv", ".flv", ".wmv", ".mpg", ".mpeg", ".ts", ".mts")
)


def find_recording(collection: Collection, source: str) -> Recording:
    """Return the recording whose content hash is `source`, even if it is in the trash."""
    for recording in collection.recordings.list_recordings():
        if recording.source == source and recording.path.is_file():
            return recording
    raise NotFoundError(f"The recording {source!r} is not in the collection {collection.name!r}.")


def store_recording(collection: Collection, file: Path) -> Recording:
    """Validate the video `file`, and add it to `collection`."""
    return collection.recordings.add(file, probe_video(file).media_type)
