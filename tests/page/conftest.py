import asyncio
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import uvicorn
from fastapi.responses import JSONResponse
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from fewtag import Project, Record, Span
from fewtag.api.example import EXAMPLE_FOLDER
from fewtag.learning.settings import Settings
from fewtag.server import access
from fewtag.server.labelling import Workplace, create_app
from fewtag.server.trainer import BackgroundTrainer

PATIENCE_MILLISECONDS = int(os.environ.get("FEWTAG_TEST_PATIENCE", 900)) * 1000
"""This only ends a hang. On a busy machine, training gives way to everything else."""
SPARSE = Settings(encoder="none")
# The page polls and retries sooner, and a toast stays until the next one, however late the test looks.
TIMERS = """{
  const later = setTimeout;
  window.setTimeout = (call, delay) => (delay >= 5000 ? 0 : later(call, delay >= 1000 ? delay / 5 : delay));
}"""
UNTIL_CONNECTION_IS = """async (online) => {
  while (online !== (await fetch("static/icon.svg").then(() => true, () => false)));
}"""


class Faults:
    """This lets requests to an application fail. The browser's own interception takes effect a moment too late."""

    def __init__(self, app):
        self.app, self.planned = app, {}

    async def __call__(self, scope, receive, send):
        fault = next(self.planned.get((scope.get("method"), scope.get("path")), iter([])), None)
        if fault == "lost reply":
            await self.app(scope, receive, lambda message: asyncio.sleep(0))
            # A reply that ends early closes the connection.
            await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"9")]})
        else:
            await (JSONResponse({"detail": "Disk full."}, fault) if fault else self.app)(scope, receive, send)


class Tab:
    """A browser tab, with the things that a person does in it. Anything else goes to Playwright's page."""

    def __init__(self, page, project=None):
        self.page, self.project = page, project

    def __getattr__(self, name):
        return getattr(self.page, name)

    def press(self, keys):
        for key in keys.split():
            self.keyboard.press(key)

    def button(self, name):
        return self.get_by_role("button", name=name)

    def go(self, view):
        self.get_by_role("link", name=view, exact=True).first.click()
        expect(self.page).to_have_title(re.compile(f"^{view} ·"))

    def word(self, text):
        return self.locator(".text span[data-start]").get_by_text(text, exact=True).last

    def drag(self, first, last):
        """From the middle of one word to the middle of another, or across a single word."""
        self.word(first).scroll_into_view_if_needed()
        start, end = self.word(first).bounding_box(), self.word(last).bounding_box()
        shares = (0.1, 0.9) if first == last else (0.5, 0.5)
        self.mouse.move(start["x"] + start["width"] * shares[0], start["y"] + start["height"] / 2)
        self.mouse.down()
        self.mouse.move(end["x"] + end["width"] * shares[1], end["y"] + end["height"] / 2)
        self.mouse.up()

    def ready(self):
        expect(self.locator(".viewport, .occurrences").last).to_be_focused()

    def asks(self, words):
        expect(self.locator(".text .range").first).to_have_text(words)

    def shows(self, *names):
        """Each name in the text is given as words:LABEL."""
        marks = self.locator(".text mark")
        expect(marks).to_have_text([name.rpartition(":")[0] for name in names])
        for index, name in enumerate(names):
            expect(marks.nth(index)).to_have_attribute("data-label", name.rpartition(":")[2])

    def search(self, text):
        self.get_by_label("Words to find").fill(text)
        with self.expect_response("**/api/search?*"):
            self.press("Enter")

    def label_hit(self, text):
        self.search(text)
        self.locator(".entry", has_text=text).get_by_role("button", name="Label").first.click()
        self.ready()

    def see_occurrences(self):
        """Wait until the page has noticed which of them are in sight."""
        self.ready()
        expect(self.locator(".editor .guidance").last).not_to_contain_text("Scroll")

    def look_up(self, text):
        self.get_by_label("A string to decide").fill(text)
        self.press("Enter")
        expect(self.locator(".decision-title h2")).to_have_text(text)
        self.see_occurrences()

    def saved(self):
        expect(self.locator("#saving")).to_have_text("Saved")

    def stored(self, document=1):
        """The names that have reached the project, as words:LABEL."""
        self.saved()
        found = self.project.documents.get(document)
        return [f"{found.text[span.start : span.end]}:{span.label}" for span in found.spans]

    def fail(self, path, faults):
        """The next posts to the server of a `visit` meet these faults: each an HTTP status, or "lost reply"."""
        self.faults.planned["POST", f"/api/{path}"] = iter(faults)

    def connect(self, online):
        self.context.set_offline(not online)
        self.evaluate(UNTIL_CONNECTION_IS, online)

    def another(self, address=None):
        """Open a second tab in the same browser."""
        page = self.context.new_page()
        page.goto(address or self.url)
        return Tab(page, self.project)


@pytest.fixture(scope="session")
def trained_news(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "news"
    with Project.create(
        folder, EXAMPLE_FOLDER / "news.jsonl", terms=EXAMPLE_FOLDER / "terms.csv", settings=SPARSE
    ) as new:
        new.models.train()
    return folder


@pytest.fixture
def news(trained_news, tmp_path):
    """The bundled example, with a model and its questions."""
    with Project.open(shutil.copytree(trained_news, tmp_path / "news")) as project:
        yield project


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FEWTAG_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def project_of(tmp_path, cleanup):
    def create(*documents, labels=("PER", "LOC"), terms=None, questions=()):
        """Each question is its document's number, its words, and the suggested names with their labels."""
        records = [Record(each) if isinstance(each, str) else each for each in documents]
        project = Project.create(tmp_path / "own", records, labels=labels, terms=terms, settings=SPARSE)
        queue = []
        for document, words, names in questions:
            text = records[document - 1].text
            start = text.index(words)
            spans = [Span(at := text.index(name, start), at + len(name), names[name], 0.9, "model") for name in names]
            queue.append(((document, start, start + len(words)), spans))
        with project.writing():
            project._store.queue.refill(queue)
        return cleanup.enter_context(project)

    return create


@pytest.fixture
def app_for(cleanup, monkeypatch):
    """The application, with no training in the background."""
    monkeypatch.setattr(BackgroundTrainer, "start", lambda trainer: None)

    def create(folder, **options):
        return create_app(cleanup.enter_context(closing(Workplace(folder, encoder="none", **options))))

    return create


@pytest.fixture
def client_for(app_for):
    return lambda folder, **options: TestClient(app_for(folder, **options), base_url="http://127.0.0.1")


@pytest.fixture(scope="package")
def browser():
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if executable is None:
        pytest.skip("needs Chromium on PATH")
    # The browser's own pages cost as much as ours in each new context. This list replaces Playwright's.
    unused = (
        "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,HttpsUpgrades,"
        "MediaRouter,DialMediaRouteProvider,OptimizationHints,Translate,LensOverlay,PaintHolding,RenderDocument"
    )
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
    quiet += ["--disable-software-rasterizer", f"--disable-features={unused}"]
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=quiet) as browser:
        yield browser


@pytest.fixture
def new_tab(browser, cleanup):
    """Each is another person's browser. A script error or a request to another site fails the test."""
    faults = []

    def create(address, project=None, **device):
        context = cleanup.enter_context(browser.new_context(**device))
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.add_init_script(TIMERS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page = context.new_page()
        page.goto(address)
        return Tab(page, project)

    yield create
    assert not faults


@pytest.fixture
def visit(app_for, new_tab, cleanup):
    """Serve a project, or a folder to start one in, from a thread, and open a view of it."""

    def open_view(project, view="label", shared=False, language_model=None, **device):
        listener = cleanup.enter_context(access.listen(access.LOOPBACK, 0))
        app = app_for(Path(project), shared_urls=listener.urls if shared else (), language_model=language_model)
        server = uvicorn.Server(uvicorn.Config(faults := Faults(app), log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener.connection],))
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(setattr, server, "should_exit", True)
        workplace = app.state.workplace
        address = workplace.links(workplace.owner_secret)[0] if shared else listener.url
        tab = new_tab(f"{address}#{view}", project, **device)
        tab.faults = faults
        return tab

    return open_view


@pytest.fixture
def command(cleanup):
    """Run `fewtag label`, and return its process and address."""

    def start(folder, port=0):
        arguments = ["label", str(folder), "--port", str(port), "--no-browser", "--encoder", "none"]
        process = subprocess.Popen([sys.executable, "-m", "fewtag", *arguments], stderr=subprocess.PIPE, text=True)
        cleanup.enter_context(process)
        cleanup.callback(process.terminate)
        first_line = process.stderr.readline()
        assert first_line.startswith("Labelling at http://127.0.0.1:")
        return process, first_line.split()[2]

    return start
