"""A language model, played by a server on loopback that finds one name in everything, is set to work from the page."""

import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from fewtag import Span
from fewtag.lexicon import Term
from fewtag.server.labelling import LanguageModelRuns
from fewtag.text.judgement import Judgement

REPLY = {"role": "assistant", "content": json.dumps({"entities": [{"text": "Mira", "label": "LOC"}]})}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["content-length"])))
        self.server.asked.set()
        self.server.may_reply.wait()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": REPLY, "finish_reason": "stop"}]}).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("FEWTAG_LLM_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.asked, server.may_reply = [], threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.may_reply.set()
        server.shutdown()


def test_a_run_is_announced_stopped_continued_and_corrected(visit, project_of, server):
    project = project_of(*(f"Then Mira left on day {day}." for day in range(8)))
    tab = visit(project, "project", language_model=LanguageModelRuns(f"http://127.0.0.1:{server.server_port}", "mock"))
    progress = tab.locator(".panel [role=status]")

    def start():
        tab.button("Have it label").click()
        expect(tab.get_by_role("dialog")).to_contain_text("Up to 2,000 words of the text go to mock at 127.0.0.1")
        tab.button("Send it").click()

    start()
    expect(progress).to_contain_text("Up to 2,000 words")
    assert server.asked.wait(120)
    with tab.expect_response("**/stops"):
        tab.button("Stop").click()
    server.may_reply.set()
    expect(progress).to_contain_text("Stopped.")
    start()
    expect(progress).to_contain_text("Tokens:")
    assert len(server.requests) == 8

    tab.go("Answers")
    expect(tab.locator(".entry > div > .snippet mark[data-label=LOC]")).to_have_count(8)
    tab.button("Change").first.click()
    tab.shows("Mira:LOC")
    tab.press("1 Enter")
    tab.saved()
    assert [(action.kind, action.answers) for action in project.actions(2)] == [("answer", 1), ("model", 8)]
    assert project.status().labels == {"PER": 1, "LOC": 0}


def test_the_model_before_is_credited_with_the_words_that_it_read(visit, project_of):
    project = project_of(*(f"Then Mira left on day {day}." for day in range(8)), terms=[Term("Mira", "PER")])
    project.add(test=2)
    project.imports.answers([replace(each, spans=[Span(5, 9, "PER")]) for each in project.questions.test(100)])
    first, second, third, *_ = sorted(set(range(1, 9)) - {each.piece.document for each in project.sample.passages()})
    project.llm.add("mock", "run", first, Judgement.of([(0, 14)], [Span(5, 9, "PER", origin="model")]))
    for document in second, third:
        project.answers.add(document, [(0, 9)], [Span(5, 9, "PER")])
        project.models.train()
    before = "after 3 words labelled by a language model and 2 judged by people."
    expect(visit(project, "progress").get_by_text("on the same sample")).to_contain_text(before)
