"""The checks that every request passes before it reaches a route."""

import asyncio
import base64
import gc
import ipaddress
import logging
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import IO
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

logger = logging.getLogger(__name__)

Check = Callable[[str], str | None]
"""A check takes a secret and returns the name of its holder, or None to refuse it."""

_SMALL_BODY = 256 * 2**10
_LARGE_BODIES_AT_ONCE = 4
_SAFETY_HEADERS = {
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",  # A link may carry a secret.
    "cache-control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(eq=False)
class Guard:
    """This is ASGI middleware. It leaves the secret's holder, or None, in `request.state.person`."""

    app: ASGIApp
    check: Check | None
    body_limit: int
    public_paths: Collection[str]
    larger_bodies: Mapping[str, int]

    def __post_init__(self) -> None:
        # A body past each of these sizes is handed on only in its turn, which bounds the memory that bodies take.
        self._turns = {_SMALL_BODY: asyncio.Semaphore(_LARGE_BODIES_AT_ONCE), self.body_limit: asyncio.Semaphore(1)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        try:
            self._refuse_other_sites(request)
            person = await self._identify(request)
            declared = request.headers.get("content-length", "")
            if declared.isdecimal():
                self._refuse_large(int(declared), scope)
        except HTTPException as refusal:
            if scope.get("method") == "POST":
                # It may hold answers, from a sender such as a webhook that neither shows a refusal nor tries again.
                logger.warning("Refused a POST to %r. %s", scope["path"][:80], refusal.detail)
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await response(scope, receive, send)
        scope.setdefault("state", {})["person"] = person
        received, held = 0, AsyncExitStack()
        replay: Iterator[Message] | None = None

        async def receive_within_limit() -> Message:
            # A chunked body declares no length.
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._refuse_large(received, scope)
            return message

        async def receive_in_turn() -> Message:
            nonlocal replay
            if replay is not None:
                return next(replay, None) or await receive()
            message = await receive_within_limit()
            if received <= _SMALL_BODY:
                return message
            # The rest waits on disk until it is whole, so that a client who stalls keeps nobody from their turn.
            spool = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - `held` closes it
            while message["type"] == "http.request":
                spool.write(message.get("body", b""))
                if not message.get("more_body"):
                    for size, turn in self._turns.items():
                        if received > size:
                            await held.enter_async_context(turn)
                    return next(replay := _messages_of(spool))
                message = await receive_within_limit()
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                if message["status"] >= 400 and received > _SMALL_BODY:
                    # The error's traceback holds the body in a cycle, and commands collect those only rarely.
                    asyncio.get_running_loop().call_soon(gc.collect)
                headers = MutableHeaders(scope=message)
                for name, value in _SAFETY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        async with held:
            await self.app(scope, receive_in_turn, send_with_headers)

    def _refuse_other_sites(self, request: HTTPConnection) -> None:
        host = request.headers.get("host", "")
        # Another site can point its own name at 127.0.0.1, but it cannot know a secret. So with a secret any name
        # for this machine will do, and without one only the loopback names.
        if self.check is None and not is_loopback(_host_name(host)):
            raise HTTPException(
                403, "This server has no secret, so it answers only as localhost or 127.0.0.1. Use one of those names."
            )
        origin = request.headers.get("origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host.lower()}", f"https://{host.lower()}")
        # An image or a frame sends no Origin, yet a GET can take a hold on questions. A followed link is welcome.
        elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (elsewhere and request.headers.get("sec-fetch-dest") != "document"):
            raise HTTPException(403, "Requests from another site's pages are refused.")

    async def _identify(self, request: HTTPConnection) -> str | None:
        if self.check is None or request.scope["path"] in self.public_paths:
            return None
        secret = _offered_secret(request)
        person = await run_in_threadpool(self.check, secret) if secret else None
        if person is None:
            raise HTTPException(
                401,
                "The secret is missing, wrong or revoked. Open the full link that you were given, "
                "or send the header 'Authorization: Bearer SECRET'.",
                {"www-authenticate": "Bearer"},
            )
        return person

    def _refuse_large(self, size: int, scope: Scope) -> None:
        if size > (limit := self.larger_bodies.get(scope["path"], self.body_limit)):
            raise HTTPException(413, f"The request is over the limit of {limit:,} bytes. Send it in parts.")


def _messages_of(body: IO[bytes]) -> Iterator[Message]:
    body.seek(0)
    while chunk := body.read(_SMALL_BODY):
        yield {"type": "http.request", "body": chunk, "more_body": True}
    yield {"type": "http.request", "body": b"", "more_body": False}


def _host_name(host_header: str) -> str:
    try:
        return urlsplit(f"//{host_header}").hostname or ""
    except ValueError:
        return ""


def _offered_secret(request: HTTPConnection) -> str:
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).decode().partition(":")[2]
    return ""
