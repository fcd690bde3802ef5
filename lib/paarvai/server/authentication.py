"""Authentication on a class server: a link with a token, a user name, and from then on a cookie."""

import html
from collections.abc import Mapping
from pathlib import Path
from string import Template
from urllib.parse import parse_qsl

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import request_response
from starlette.types import ASGIApp

from paarvai.core.errors import PaarvaiError
from paarvai.core.names import normalize_name
from paarvai.workspace.store import Workspace
from paarvai.workspace.user_store import MAX_USERNAME_LENGTH
from paarvai.workspace.users import User

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
LOGO_PATH = Path(__file__).parents[1] / "ui" / "static" / "mark.svg"
MAX_FORM_BYTES = 4096
COOKIE_MAX_AGE_SECONDS = 365 * 86_400


class Authenticator:
    """Identifies users by cookie. It replaces a valid cookie only after a confirmation."""

    def __init__(self, workspace: Workspace) -> None:
        self._user_store = workspace.users
        self._cookie_name = f"paarvai-{workspace.id}"  # all ports of a host share their cookies

    def get_user(self, cookies: Mapping[str, str]) -> User | None:
        """Return the user whose key is in `cookies`."""
        return self._user_store.find_user_by_key(cookies.get(self._cookie_name, ""))

    def handle_token_link(self, connection: HTTPConnection) -> ASGIApp | None:
        """Return the handler for a URL whose `token` is the class's or a user's key, else None."""
        token = connection.query_params.get("token")
        if not token or connection.scope["type"] != "http":
            return None
        if self._user_store.find_user_by_key(token) or self._user_store.is_valid_token(token):
            return request_response(self._log_in)
        return None

    async def _log_in(self, request: Request) -> Response:
        form = await _read_form(request)
        name = normalize_name(form.get("name", ""))
        current_user = self.get_user(request.cookies)
        link_user = self._user_store.find_user_by_key(request.query_params["token"])
        if not link_user and "name" not in form:
            return _render_form(request, current_user)
        if (
            current_user
            and (link_user.name if link_user else name).casefold() == current_user.name.casefold()
        ):
            return self._build_login_response(request, current_user)
        if current_user and "confirmed" not in form:
            return _render_form(request, current_user, _format_user(link_user) if link_user else name)
        try:
            return self._build_login_response(request, link_user or self._user_store.register_user(name))
        except PaarvaiError as error:
            return _render_form(request, current_user, name, str(error))

    def _build_login_response(self, request: Request, user: User) -> Response:
        """Set the cookie, and redirect so that a projector or a copied URL does not reveal the token."""
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        key = self._user_store.get_user_key(user)
        is_https = request.url.scheme == "https"
        response.set_cookie(self._cookie_name, key, COOKIE_MAX_AGE_SECONDS, secure=is_https, httponly=True)
        return response


async def _read_form(request: Request) -> dict[str, str]:
    if request.method != "POST" or not 0 < int(request.headers.get("content-length", "0")) < MAX_FORM_BYTES:
        return {}
    return dict(parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True))


def _render_form(request: Request, current_user: User | None, name: str = "", error: str = "") -> Response:
    """Ask for a name or, given a `current_user` and a valid `name`, confirm the change of user."""
    needs_confirmation = current_user and name and not error
    values = {
        "name": name,
        "error": error,
        "current_user": _format_user(current_user) if current_user else "",
        "app_url": str(request.url.remove_query_params("token")),
        "max_length": str(MAX_USERNAME_LENGTH),
    }
    form = _load_template("change-user.html" if needs_confirmation else "join.html").substitute(
        {key: html.escape(value) for key, value in values.items()}, hidden="" if current_user else "hidden"
    )
    page = _load_template("login.html").substitute(form=form, logo=LOGO_PATH.read_text("utf-8"))
    return HTMLResponse(page, 400 if error else 200)


def _load_template(name: str) -> Template:
    return Template((TEMPLATE_DIRECTORY / name).read_text("utf-8"))


def _format_user(user: User) -> str:
    return "the host" if user.is_host else user.name
