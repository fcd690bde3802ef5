"""The routes and middleware that are added to Streamlit's own."""

from pathlib import Path

import fontpkg
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from paarvai.server import urls
from paarvai.server.authentication import TEMPLATE_DIRECTORY, Authenticator
from paarvai.server.context import get_class_addresses, get_workspace
from paarvai.server.endpoints import IMMUTABLE_HEADERS
from paarvai.server.middleware import SecurityMiddleware, build_content_security_policy
from paarvai.server.routes import (
    downloads,
    exercises,
    glyphs,
    images,
    labels,
    lines,
    presence,
    slides,
    status,
    text,
)

ROUTE_MODULES = (images, labels, status, downloads, text, slides, glyphs, lines, presence, exercises)


def build_routes(script_directory: Path) -> list[BaseRoute]:
    """Return the routes of the API, the Tamil font and the JavaScript modules in `script_directory`."""
    scripts = {path.stem: path for path in script_directory.glob("*.js")}

    def serve_script(request: Request) -> Response:
        if path := scripts.get(request.path_params["name"]):
            return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "no-cache"})
        return Response(status_code=404)

    return [
        Route("/paarvai/static/{name}.js", serve_script),
        Route("/paarvai/tamil.ttf", _serve_tamil_font),
        Route(urls.OUTBOX_RELAY_URL, _serve_outbox_relay),
        Mount(urls.build_api_url(), routes=[route for module in ROUTE_MODULES for route in module.ROUTES]),
    ]


def build_middleware() -> list[Middleware]:
    """Return the security middleware. It authenticates users only on a class server."""
    authenticator = Authenticator(get_workspace()) if get_class_addresses() else None
    return [Middleware(SecurityMiddleware, authenticator=authenticator)]


def _serve_tamil_font(request: Request) -> Response:
    return FileResponse(fontpkg.path("Noto Sans Tamil"), headers={"Cache-Control": "max-age=86400"})


def _serve_outbox_relay(request: Request) -> Response:
    policy = build_content_security_policy(request, embeddable=True)
    headers = {**IMMUTABLE_HEADERS, "Content-Security-Policy": policy}
    return FileResponse(TEMPLATE_DIRECTORY / "outbox-relay.html", headers=headers)
