import asyncio
from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from starlette.responses import PlainTextResponse

from paarvai.server.authentication import Authenticator
from paarvai.server.middleware import SecurityMiddleware
from paarvai.workspace import users


class Reply(NamedTuple):
    status: int | str  # for a WebSocket, the message's type
    cookie: str
    text: str
    policy: str


async def echo_username(scope, receive, send):
    await PlainTextResponse(users.get_current_user().name)(scope, receive, send)


def send_request(authenticator=None, scope_type="http", token="", form=None, **headers):
    messages, body = [], urlencode(form or {}).encode()

    async def send(message):
        messages.append(message)

    async def receive():
        return {"type": "http.request", "body": body}

    async def call_middleware():
        users.set_current_user(None)  # in this task only
        await SecurityMiddleware(echo_username, authenticator)(scope, receive, send)

    headers = {"host": "localhost:8501", "content-length": str(len(body)), **headers}
    scope = {"type": scope_type, "scheme": "http", "path": "/", "method": "POST" if body else "GET"}
    scope["query_string"] = urlencode({"token": token} if token else {}).encode()
    scope["headers"] = [(key.encode(), value.encode()) for key, value in headers.items()]
    asyncio.run(call_middleware())
    reply_headers = {key.decode(): value.decode() for key, value in messages[0].get("headers", [])}
    return Reply(
        messages[0].get("status", messages[0]["type"]),
        reply_headers.get("set-cookie", "").partition(";")[0],
        messages[-1].get("body", b"").decode(),
        reply_headers.get("content-security-policy", ""),
    )


@pytest.fixture
def authenticator(workspace):
    return Authenticator(workspace)


@pytest.fixture
def submit_name(authenticator, workspace):
    def submit(name, cookie="", **fields):
        return send_request(
            authenticator, token=workspace.users.token, form={"name": name, **fields}, cookie=cookie
        )

    return submit


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        ({}, 200),
        ({"host": "[::1]:80", "origin": "http://[::1]:80"}, 200),
        ({"host": "other.test"}, 403),
        ({"origin": "http://localhost:9"}, 403),
        ({"origin": "null"}, 403),
        ({"scope_type": "websocket", "origin": "http://other.test"}, "websocket.close"),
    ],
)
def test_loopback_server_accepts_only_same_origin_requests(arguments, expected_status):
    assert send_request(**arguments).status == expected_status


def test_loopback_request_runs_as_host():
    assert send_request().text == users.HOST.name


def test_policy_allows_frames_only_from_own_hostname():
    assert "frame-src 'self' blob: data: localhost:*; frame-ancestors 'self'" in send_request().policy
    assert "*" not in send_request(host="a; script-src *").policy


def test_class_server_rejects_requests_without_user_key(authenticator, workspace):
    token = workspace.users.token
    cookie = f"paarvai-{workspace.id}={token}"
    for arguments in ({}, {"token": "wröng"}, {"token": workspace.token}, {"cookie": cookie}):
        assert send_request(authenticator, **arguments).status == 403
    assert send_request(authenticator, "websocket", token).status == "websocket.close"
    assert (
        send_request(authenticator, token=token, form={"name": "A"}, origin="http://other.test").status == 403
    )
    assert not workspace.users.list_guests()


def test_guest_joins_once_and_is_identified_by_cookie(authenticator, workspace, submit_name):
    token = workspace.users.token
    assert "Join the class" in send_request(authenticator, token=token).text
    reply = submit_name("  மாணவர்   ஒன்று ")
    assert reply.status == 303
    assert send_request(authenticator, cookie=reply.cookie, host="class.test").text == "மாணவர் ஒன்று"
    for invalid_name in ("மாணவர் ஒன்று", "Local", "import", " ", "x" * 41):
        assert submit_name(invalid_name)[:2] == (400, "")
    workspace.users.renew_token()
    assert send_request(authenticator, token=token).status == 403
    assert send_request(authenticator, cookie=reply.cookie).status == 200


def test_new_name_replaces_cookie_only_after_confirmation(authenticator, submit_name):
    cookie = submit_name("Kavin").cookie
    assert submit_name("kavin", cookie)[:2] == (303, cookie)
    warning = submit_name("Nila", cookie)
    assert not warning.cookie
    assert "Go on as Kavin" in warning.text
    new_cookie = submit_name("Nila", cookie, confirmed="1").cookie
    assert send_request(authenticator, cookie=new_cookie).text == "Nila"


def test_other_users_link_replaces_cookie_only_after_confirmation(authenticator, workspace, submit_name):
    host_key, guest_cookie = workspace.users.get_user_key(users.HOST), submit_name("Kavin").cookie
    host_cookie = send_request(authenticator, token=host_key).cookie
    assert send_request(authenticator, cookie=host_cookie).text == users.HOST.name
    assert not send_request(authenticator, token=host_key, cookie=guest_cookie).cookie
    confirmed = send_request(authenticator, token=host_key, form={"confirmed": "1"}, cookie=guest_cookie)
    assert confirmed.cookie == host_cookie


def test_forms_escape_names(submit_name):
    name = '"><i>$x'
    cookie = submit_name(name).cookie
    for reply in (submit_name(name), submit_name(f"{name}2", cookie)):
        assert "<i>" not in reply.text
        assert "&lt;i&gt;$x" in reply.text
