"""Adapters that turn plain functions into HTTP endpoints."""

import functools
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from paarvai.core.errors import (
    InputTooLargeError,
    InvalidInputError,
    NotFoundError,
    PaarvaiError,
    PermissionDeniedError,
)
from paarvai.core.threads import get_job_limit
from paarvai.server.context import get_workspace

MAX_BODY_BYTES = 20_000_000
UNCOMPRESSED_HEADERS = {"Content-Encoding": "identity"}  # gzip costs more time than it saves on one machine
IMMUTABLE_HEADERS = {"Cache-Control": "private, max-age=31536000, immutable", **UNCOMPRESSED_HEADERS}

# The first match applies. The browser's outbox drops an action on 400 and 403, and otherwise retries.
_ERROR_STATUSES = {PermissionDeniedError: 403, InvalidInputError: 400, NotFoundError: 404, PaarvaiError: 503}


def endpoint(
    handler: Callable[..., Any], limiter: CapacityLimiter | None = None
) -> Callable[[Request], Awaitable[Response]]:
    """Wrap `handler` as an endpoint that runs in a worker thread.

    Args:
        handler: Its parameters are filled by name from the path, the query and `body` (the parsed JSON).
            `collection` arrives as a Collection, and `item` as an Item of the item store `store_name`.
            It returns a Response or a JSON value. A PaarvaiError becomes `{"error": message}`.
        limiter: Bounds the number of concurrent calls.
    """
    parameter_names = handler.__code__.co_varnames[: handler.__code__.co_argcount]

    def call_handler(values: dict[str, Any]) -> Any:
        for key in values.keys() & {"store_name", "layer_name"}:  # these become directory names
            if not re.fullmatch(r"[a-z-]+", values[key]):
                raise NotFoundError(f"{key} {values[key]!r} not found")
        if "collection" in values:
            values["collection"] = get_workspace().get_collection_by_id(values["collection"])
        if values.keys() >= {"collection", "store_name", "item"}:
            values["item"] = (
                values["collection"].get_item_store(values["store_name"]).get_item(values["item"])
            )
        return handler(**{name: values[name] for name in parameter_names if name in values})

    @functools.wraps(handler)
    async def handle_request(request: Request) -> Response:
        try:
            values = {**request.query_params, **request.path_params, "body": await _read_json_body(request)}
            result = await to_thread.run_sync(call_handler, values, limiter=limiter)
        except PaarvaiError as error:
            status = next(status for kind, status in _ERROR_STATUSES.items() if isinstance(error, kind))
            return JSONResponse({"error": str(error)}, status)
        if isinstance(result, Response):
            return result
        return Response(json.dumps(result), 200, UNCOMPRESSED_HEADERS, "application/json")

    return handle_request


# Handlers that run a model share their own thread limit, so that a save never queues behind them.
inference_endpoint = functools.partial(endpoint, limiter=CapacityLimiter(max(2, get_job_limit())))


async def _read_json_body(request: Request) -> Any:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise InputTooLargeError(f"The request body is larger than {MAX_BODY_BYTES // 10**6} MB.")
    try:
        return json.loads(content or "null")
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The request body is not JSON: {error}") from error
