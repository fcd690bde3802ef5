"""Exports and backups, streamed from disk."""

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from paarvai.core.errors import NotFoundError
from paarvai.server.endpoints import UNCOMPRESSED_HEADERS, endpoint
from paarvai.tasks import downloads
from paarvai.workspace.collection import Collection


@endpoint
def download_archive(collection: Collection, kind: str) -> Response:
    """Return the archive of `kind` that was last prepared for the current user."""
    if kind in downloads.DOWNLOAD_KINDS and (path := downloads.find_download(collection, kind)):
        headers = {"Cache-Control": "no-store", **UNCOMPRESSED_HEADERS}
        return FileResponse(path, 200, headers, "application/octet-stream", filename=path.name)
    raise NotFoundError(
        f"No {kind!r} file was found for “{collection.name}”. Make it again on the Data page."
    )


ROUTES = [Route("/parcels/{collection}/{kind}", download_archive)]
