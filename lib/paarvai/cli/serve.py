"""Starting the app."""

import ipaddress
import os
import socket
import ssl
import threading
import time
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import click

from paarvai.core.errors import InvalidInputError

if TYPE_CHECKING:
    from paarvai.workspace.store import Workspace

DEFAULT_PORTS = range(8501, 8601)
LISTEN_CHECK_INTERVAL_SECONDS = 0.05
_LAST_PORT_KEY = ("preferences", "port")

type IpAddress = ipaddress.IPv4Address | ipaddress.IPv6Address


def start_app(
    host: str,
    port: int | None,
    open_browser: bool,
    collection: str | None,
    certfile: Path | None = None,
    keyfile: Path | None = None,
) -> None:
    """Run the server until it is interrupted.

    Args:
        host: The address to listen on. Any but loopback starts a class server.
        port: The port to listen on, or None to select one.
        open_browser: Whether to open the app's URL once it listens.
        collection: The name of the collection in that URL. It is created if missing.
        certfile: A PEM certificate chain. With `keyfile`, its private key, the server speaks HTTPS.
    """
    tls_options = _build_tls_options(certfile, keyfile)
    scheme = "https" if tls_options else "http"
    from streamlit.web import cli

    from paarvai.server.context import CLASS_ADDRESSES_VARIABLE, get_workspace
    from paarvai.workspace import users
    from paarvai.workspace.location import APP_DIRECTORY

    workspace = get_workspace()
    query = {"collection": workspace.collection(collection, create=True).id} if collection else {}
    users.set_current_user(None)  # the server's tasks inherit this context; each request sets its own user

    address, port = _find_free_address(host, [port]) if port else select_address(workspace, host)
    local_host = ("::1" if address.version == 6 else "localhost") if address.is_unspecified else host
    class_urls, class_lines = [], []
    if not address.is_loopback:
        interfaces = _list_interface_addresses(address.version) if address.is_unspecified else []
        class_urls = [_format_base_url(scheme, name, port) for name in interfaces or [local_host]]
        class_lines = [f"The class joins at {url}?token={workspace.users.token}" for url in class_urls]
        class_lines.append("The first link is the host's. Keep it to yourself.")
        query["token"] = workspace.users.get_user_key(users.HOST)
    os.environ[CLASS_ADDRESSES_VARIABLE] = " ".join(class_urls)
    url = _format_base_url(scheme, local_host, port) + (f"?{urlencode(query)}" if query else "")

    def announce_url() -> None:
        while not _is_listening(local_host, port):
            time.sleep(LISTEN_CHECK_INTERVAL_SECONDS)
        lines = [
            f"Paarvai is at {url}",
            *class_lines,
            f"Workspace: {workspace.root}",
            "Press Ctrl+C to stop.",
        ]
        click.echo("\n".join(lines), err=True)
        if open_browser:
            webbrowser.open(url)

    threading.Thread(target=announce_url, daemon=True).start()
    options = [f"--server.address={address}", f"--server.port={port}", *tls_options]
    cli.main(["run", str(APP_DIRECTORY / "app.py"), *options])


def select_address(
    workspace: Workspace, host: str, ports: Sequence[int] = DEFAULT_PORTS
) -> tuple[IpAddress, int]:
    """Return `host`'s address and a free one of `ports`: the last used if free, so that tabs reconnect."""
    last_port = workspace.cache.get(_LAST_PORT_KEY)
    address, port = _find_free_address(host, sorted(ports, key=lambda port: str(port).encode() != last_port))
    workspace.cache.put(_LAST_PORT_KEY, str(port).encode())
    return address, port


def _build_tls_options(certfile: Path | None, keyfile: Path | None) -> list[str]:
    """Return Streamlit's options for HTTPS, after checking that the two files make a usable pair."""
    if not certfile and not keyfile:
        return []
    if not certfile or not keyfile:
        raise InvalidInputError("HTTPS needs both --certfile and --keyfile.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certfile, keyfile, password="")
    except OSError as error:
        raise InvalidInputError(
            f"{certfile} and {keyfile} are not a PEM certificate and its unencrypted key: {error.strerror}."
        ) from error
    return [f"--server.sslCertFile={certfile}", f"--server.sslKeyFile={keyfile}"]


def _format_base_url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/"


def _list_interface_addresses(ip_version: int) -> list[str]:
    import psutil

    family = socket.AF_INET6 if ip_version == 6 else socket.AF_INET
    addresses = [
        ipaddress.ip_address(entry.address)
        for interface in psutil.net_if_addrs().values()
        for entry in interface
        if entry.family == family
    ]
    return [str(address) for address in addresses if not (address.is_loopback or address.is_link_local)]


def _find_free_address(host: str, ports: Sequence[int]) -> tuple[IpAddress, int]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            with socket.create_server((host, port), family=family) as probe:
                return ipaddress.ip_address(probe.getsockname()[0]), port
        except OSError as error:
            reason = error.strerror
    raise InvalidInputError(f"Cannot listen on {host}, port {port}: {reason}.")


def _is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True
