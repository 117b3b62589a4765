"""Who can reach a server, and how it starts and stops. The tagging service and the labelling page share this."""

import errno
import hmac
import ipaddress
import secrets
import signal
import socket
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil
import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from fewtag.errors import FewtagError
from fewtag.server.connections import WatchedConnection
from fewtag.server.guard import Check, Guard, is_loopback

LOOPBACK = "127.0.0.1"
SHORTEST_SECRET = 16
SHUTDOWN_SECONDS = 30


def new_secret() -> str:
    return secrets.token_urlsafe(24)


def single_secret(secret: str) -> Check:
    """Return a check that admits whoever knows this one secret."""
    if len(secret) < SHORTEST_SECRET or not (secret.isascii() and secret.isprintable()) or " " in secret:
        raise FewtagError(
            f"A secret needs at least {SHORTEST_SECRET} ASCII characters and no spaces. For example: {new_secret()}"
        )
    return lambda offered: "owner" if hmac.compare_digest(offered.encode(), secret.encode()) else None


def create_app(
    title: str,
    *,
    body_limit: int,
    check: Check | None = None,
    public_paths: Collection[str] = (),
    larger_bodies: Mapping[str, int] | None = None,
    reword: Callable[[str], str] = str,
    **options: Any,
) -> FastAPI:
    """Return an application behind the guard. With a `check`, all but the `public_paths` need a secret.

    `larger_bodies` gives some paths a limit of their own.
    """
    # FastAPI's own documentation pages load their scripts from the network.
    app = FastAPI(title=title, docs_url=None, redoc_url=None, **options)
    app.add_middleware(
        Guard, check=check, body_limit=body_limit, public_paths=public_paths, larger_bodies=larger_bodies or {}
    )
    app.state.needs_secret = check is not None

    @app.exception_handler(FewtagError)
    async def explain(request: Request, error: FewtagError) -> JSONResponse:
        return _refusal(400, reword(str(error)))

    @app.exception_handler(RequestValidationError)
    async def explain_invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        # The stock reply echoes the input, which may be huge or impossible to encode.
        if isinstance(error.body, bytes):
            return _refusal(422, "Send JSON, with the header 'Content-Type: application/json'.")
        problem = error.errors()[0]
        return _refusal(422, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.")

    return app


def _refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"detail": message.encode(errors="backslashreplace").decode()}, status)


@dataclass(frozen=True)
class Listener:
    connection: socket.socket

    @property
    def local(self) -> bool:
        """This says whether only this machine can connect."""
        return is_loopback(self.connection.getsockname()[0])

    @property
    def url(self) -> str:
        return self.urls[0]

    @property
    def urls(self) -> list[str]:
        """These say where to reach the server. Addresses come first, since other machines may not know its name."""
        host, port = self.connection.getsockname()[:2]
        hosts = [*_addresses(self.connection.family), socket.gethostname()] if host in ("0.0.0.0", "::") else [host]
        return [f"http://[{each}]:{port}" if ":" in each else f"http://{each}:{port}" for each in hosts]


def _addresses(family: int) -> list[str]:
    """Return this machine's addresses on the networks that it is connected to."""
    connected = {name for name, state in psutil.net_if_stats().items() if state.isup}
    own = [each for name, several in psutil.net_if_addrs().items() if name in connected for each in several]
    addresses = [ipaddress.ip_address(each.address) for each in own if each.family == family]
    return [str(each) for each in addresses if not (each.is_loopback or each.is_link_local)]


@contextmanager
def listen(host: str, port: int) -> Iterator[Listener]:
    """Take the port (0 picks a free one), so that a clash shows before any slow work starts."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        connection = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FewtagError(f"Port {port} is in use. Stop the program that has it, or give another --port.") from None
        raise FewtagError(f"Cannot listen on {host} port {port}: {error}. Check --host and --port.") from None
    with connection:
        # Connections inherit this. Without it, each reply on a kept-alive connection waits 40 ms for a delayed ACK.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Listener(connection)


def serve_until_stopped(app: FastAPI, listener: Listener) -> None:
    """Serve until Ctrl-C or SIGTERM, finish the requests under way, and return."""
    if not listener.local and not getattr(app.state, "needs_secret", False):
        raise FewtagError(f"Other machines could reach {listener.url}, so it needs a secret.")
    # No access log: links carry secrets.
    config = uvicorn.Config(
        app,
        http=WatchedConnection,
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again once it has stopped, which by default would skip the caller's cleanup.
    stops = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, server.handle_exit) for number in stops}
    try:
        server.run([listener.connection])
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
