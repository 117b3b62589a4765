"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from fewtag.errors import FewtagError, import_extra

_CONNECT_SECONDS = 10
_HOME_VARIABLES = ("HOME", "USERPROFILE")


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """A connection that the caller has already made is used, and left open."""
    ray = import_extra("ray", "ray")
    if ray.is_initialized():
        yield
        return
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with ExitStack() as stack:
        stack.enter_context(_environment(RAY_USAGE_STATS_ENABLED="0"))
        stack.callback(ray.shutdown)
        if address == "local":
            home = {name: os.environ.get(name, str(Path.home())) for name in _HOME_VARIABLES}
            with kept_to_loopback(Path(stack.enter_context(tempfile.TemporaryDirectory()))):
                ray.init(
                    "local",
                    include_dashboard=False,
                    runtime_env={"env_vars": home},  # The workers need the real one, for the encoder's files.
                    logging_level=logging.ERROR,
                    log_to_driver=False,
                )
        else:
            try:
                _knock(address)
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, ValueError, RuntimeError) as error:
                raise FewtagError(
                    f"Cannot join a Ray cluster at {address}: {str(error).rstrip('.')}. "
                    "Run this on one of its nodes, with the HOST:PORT that `ray start --head` printed."
                ) from error
        yield


@contextmanager
def kept_to_loopback(scratch: Path) -> Iterator[None]:
    """Ray processes started in this block listen on loopback and call nobody.

    Ray otherwise takes the machine's outward address, where anyone who reaches it can run code. And even with usage
    statistics off, its head asks the cloud providers' metadata services where it is, unless it finds a cluster's
    description in the home folder; so it gets a home with an empty one.
    """
    from ray._private import ray_constants

    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    settings |= {"PYTHONUSERBASE": site.getuserbase(), **dict.fromkeys(_HOME_VARIABLES, str(scratch))}
    if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys():
        settings["RAY_AUTH_TOKEN_PATH"] = str(_token_file())
    # This process read the variable when it imported Ray.
    before, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        with _environment(**settings):
            yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before


def _token_file() -> Path:
    """Return Ray's usual secret, made as Ray would make it, in the real home so that all its processes agree on it."""
    path = Path.home() / ".ray" / "auth_token"
    path.parent.mkdir(exist_ok=True)
    with suppress(FileExistsError), open(path, "x", opener=partial(os.open, mode=0o600)) as file:
        file.write(secrets.token_hex(32))
    return path


def _knock(address: str) -> None:
    """Ray itself retries a wrong address for many minutes."""
    if address == "auto":
        return
    if "://" in address:
        raise ValueError("Ray Data needs a direct connection, not Ray Client or the dashboard")
    place = urlsplit(f"//{address}")
    if place.hostname is None or place.port is None:
        raise ValueError("the address needs a host and a port")
    socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)
