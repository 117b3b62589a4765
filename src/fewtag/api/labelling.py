"""Label a project in a browser."""

import logging
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path

from fewtag.errors import FewtagError
from fewtag.server import access
from fewtag.server.labelling import LanguageModelRuns, Workplace, create_app

logger = logging.getLogger(__name__)


def label(
    project: str | Path,
    *,
    port: int = 8400,
    host: str = access.LOOPBACK,
    browser: bool = True,
    encoder: str | None = None,
    llm: str | None = None,
    model: str | None = None,
) -> None:
    """Serve the labelling page until Ctrl-C. Given a new folder, the page starts a project in it.

    On any `host` but loopback, the owner's secret link is logged, and the owner invites others from the page.
    `encoder` becomes the project's own. The owner can have the language model `model` at the address `llm` answer.
    """
    if (llm is None) != (model is None):
        raise FewtagError("A language model needs both --llm URL and --model NAME.")
    runs = None if llm is None or model is None else LanguageModelRuns(llm, model)
    with access.listen(host, port) as listener, ExitStack() as stack:
        urls = () if listener.local else listener.urls
        place = Workplace(Path(project), encoder=encoder, shared_urls=urls, language_model=runs)
        stack.callback(place.close)
        app = create_app(place)
        link = place.links(place.owner_secret)[0] if place.shared else f"{listener.url}/"
        # A warning, so that a Python caller who has set up no logging sees it too.
        logger.warning("Labelling at %s (Ctrl-C stops it).", link)
        if place.shared:
            logger.warning("That link is the owner's: keep it to yourself, and invite others under Team.")
        if browser:
            threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        access.serve_until_stopped(app, listener)
