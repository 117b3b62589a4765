"""Tagging over HTTP."""

import logging
from pathlib import Path

from fewtag.errors import FewtagError
from fewtag.server import access
from fewtag.server.service.opening import open_service

logger = logging.getLogger(__name__)


def serve(source: str | Path, *, port: int = 9090, host: str = "127.0.0.1", secret: str | None = None) -> None:
    """Serve a model or a project until Ctrl-C or SIGTERM. A project is retrained whenever its answers change."""
    if secret is None and not access.is_loopback(host):
        raise FewtagError(
            f"Other machines can reach {host!r}, so the server needs a secret. "
            f"Set one and run this again, for example: export FEWTAG_SECRET={access.new_secret()}"
        )
    check = None if secret is None else access.single_secret(secret)
    with access.listen(host, port) as listener, open_service(Path(source), check) as app:
        logger.info("Serving %s at %s (Ctrl-C stops it).", source, listener.url)
        access.serve_until_stopped(app, listener)
