"""Lecture recordings, served with range requests, single frames of them, and handout slides."""

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from paarvai.core.errors import NotFoundError
from paarvai.imaging.encode import encode_jpeg
from paarvai.imaging.resize import fit_image
from paarvai.imaging.video import MAX_VIDEO_HOURS, MEDIA_TYPES, read_frame_at
from paarvai.server import urls
from paarvai.server.endpoints import IMMUTABLE_HEADERS, UNCOMPRESSED_HEADERS, endpoint, inference_endpoint
from paarvai.tasks.slides.recordings import find_recording
from paarvai.workspace.collection import Collection


@endpoint
def get_recording_file(collection: Collection, source: str) -> Response:
    """Return the recording whose content hash is `source`."""
    recording = find_recording(collection, source)
    media_type = recording.media_type if recording.media_type in MEDIA_TYPES else "application/octet-stream"
    return FileResponse(recording.path, headers=UNCOMPRESSED_HEADERS, media_type=media_type)


@inference_endpoint
def get_recording_frame(collection: Collection, source: str, milliseconds: int) -> Response:
    """Return the frame at `milliseconds` as a JPEG, for a recording that the browser cannot play."""
    seconds = min(milliseconds, MAX_VIDEO_HOURS * 3_600_000) / 1000
    frame = read_frame_at(find_recording(collection, source).path, seconds)
    return Response(
        encode_jpeg(fit_image(frame, urls.SCREEN_SIZE)), headers=UNCOMPRESSED_HEADERS, media_type="image/jpeg"
    )


@inference_endpoint
def get_handout_slide(
    collection: Collection, deck_id: str, page_index: int, position: int, long_side: int
) -> Response:
    """Return the slide at `position` on a handout page, as a JPEG of at most `long_side` pixels."""
    from paarvai.tasks.slides.library import Library  # imports the slide engine
    from paarvai.tasks.slides.slide_images import render_slide

    library, slide_id = Library.from_collection(collection), f"{deck_id}-{page_index}-{position}"
    locations = library.resolve_locations([slide_id]) if deck_id in library.decks_by_id else []
    if not locations or locations[0] not in library.list_slides(library.decks_by_id[deck_id]):
        raise NotFoundError(f"slide {slide_id!r} not found in collection {collection.name!r}")
    long_side = urls.CARD_SIZE if long_side <= urls.CARD_SIZE else urls.SCREEN_SIZE
    content = collection.workspace.cache.get_or_compute_bytes(
        ("preview", slide_id, long_side), lambda: encode_jpeg(render_slide(library, locations[0], long_side))
    )
    return Response(content, 200, IMMUTABLE_HEADERS, "image/jpeg")


ROUTES = [
    Route(
        "/slides/{collection}/{deck_id}-{page_index:int}-{position:int}/{long_side:int}", get_handout_slide
    ),
    Route("/recordings/{collection}/{source}", get_recording_file),
    Route("/recordings/{collection}/{source}/{milliseconds:int}", get_recording_frame),
]
