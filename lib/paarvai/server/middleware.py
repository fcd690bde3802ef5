"""Access control for every request, and the content security policy of every response."""

import ipaddress
import re
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from paarvai.server.authentication import Authenticator
from paarvai.workspace import users

WEBSOCKET_POLICY_VIOLATION = 1008


class SecurityMiddleware:
    """Rejects cross-origin and unauthenticated requests, and sets the current user for the others.

    Without an `authenticator`, a request must name a loopback host, and its user is the host. Rejecting a
    foreign origin here also keeps Streamlit from looking up this machine's public address.
    """

    def __init__(self, app: ASGIApp, authenticator: Authenticator | None) -> None:
        self._app, self._authenticator = app, authenticator

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = build_content_security_policy(connection)
                MutableHeaders(scope=message).setdefault("Content-Security-Policy", policy)
            await send(message)

        await self._select_handler(connection)(scope, receive, send_with_policy)

    def _select_handler(self, connection: HTTPConnection) -> ASGIApp:
        origin = connection.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != connection.headers.get("host", ""):
            return _build_forbidden_response(connection, "Paarvai answers only its own pages.")
        if self._authenticator:
            if handler := self._authenticator.handle_token_link(connection):
                return handler
            user = self._authenticator.get_user(connection.cookies)
            reason = "This Paarvai needs its access token. Open the link that its host gave you."
        else:
            user = users.HOST if _is_loopback(_get_hostname(connection)) else None
            reason = "Open Paarvai at localhost."
        if user is None:
            return _build_forbidden_response(connection, reason)
        users.set_current_user(user)
        return self._app


def build_content_security_policy(connection: HTTPConnection, embeddable: bool = False) -> str:
    """Return a policy that keeps a page from contacting other hosts, and other sites from framing it.

    A page may frame other ports of its own host, where the outbox relay is. Those ports may frame an
    `embeddable` response. The policy's grammar has no IPv6 literals, so these get neither exception.
    """
    hostname = _get_hostname(connection)
    other_ports = f" {hostname}:*" if re.fullmatch(r"[a-z0-9.-]+", hostname) else ""
    return (
        "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
        f"frame-src 'self' blob: data:{other_ports}; "
        f"frame-ancestors 'self'{other_ports if embeddable else ''}"
    )


def _get_hostname(connection: HTTPConnection) -> str:
    try:
        return urlsplit(f"//{connection.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(hostname: str) -> bool:
    try:
        return hostname == "localhost" or ipaddress.ip_address(hostname).is_loopback
    except ValueError:
        return False


def _build_forbidden_response(connection: HTTPConnection, reason: str) -> ASGIApp:
    if connection.scope["type"] == "http":
        return PlainTextResponse(reason, 403)
    return WebSocketClose(WEBSOCKET_POLICY_VIOLATION)
