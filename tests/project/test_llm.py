"""The language model is played by a server on loopback, which answers from the bundled example's labels."""

import json
import logging
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

import fewtag
from fewtag import FewtagError, Span, formats
from fewtag.api.example import EXAMPLE_FOLDER
from fewtag.cli import app
from fewtag.integrations.llm import Labeller, LanguageModel
from fewtag.integrations.llm.prompts import located, quotes_in
from fewtag.text import metrics
from fewtag.text.tokenize import count_words


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.lock:
            server.requests.append((self.path, self.headers, body))
            number = len(server.requests)
        status, reply = server.fault(number, body) or completion(server.right_answer(body["messages"][-1]["content"]))
        self.send_response(status)
        for header in {"content-type": "application/json", "retry-after-ms": "1", "location": "/elsewhere"}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, gold):
        super().__init__(("127.0.0.1", 0), Handler)
        self.gold, self.requests, self.lock, self.fault = gold, [], threading.Lock(), lambda number, body: None
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, *arguments):
        """A client that timed out has hung up."""

    def right_answer(self, text):
        record = next(record for record in self.gold if text in record.text)
        start = record.text.index(text)
        spans = [span for span in record.spans if start <= span.start and span.end <= start + len(text)]
        return json.dumps({"entities": [{"text": record.text[s.start : s.end], "label": s.label} for s in spans]})

    def texts(self):
        return [body["messages"][-1]["content"] for *_, body in self.requests]


@pytest.fixture
def server(gold, monkeypatch):
    monkeypatch.delenv("FEWTAG_LLM_KEY", raising=False)
    with Server(gold) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run(project, server, words, **options):
    return fewtag.answer(project, llm=server.url, model="mock", words=words, **options)


def read_by_model(project):
    return [record for record in project.exports.training_records() if record.origin == "model"]


def test_from_label_names_alone_to_a_tagger_and_back_with_one_undo(make, server):
    project = make([EXAMPLE_FOLDER / "news.jsonl"])
    arguments = ["answer", str(project.path), "--llm", server.url, "--model", "mock", "--words", "1200"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    sent, status = server.texts(), project.status()
    assert 1100 < sum(map(count_words, sent)) == status.words_read["mock"] <= 1200
    assert (status.answers, status.words_judged, status.people) == (0, 0, [])

    records = [record for record in project.models.round().material.pool.corpus.records if record.spans is not None]
    assert {each.origin for record in records for each in (record, *record.spans)} == {"model"}
    assert sum(count_words(r.text[a:b]) for r in records for a, b in r.review) == status.words_read["mock"]
    held_out = list(formats.read(EXAMPLE_FOLDER / "test.jsonl"))
    for tagger in (project.tagger(), fewtag.train(project.path)):
        assert metrics.score_records(held_out, tagger.tag_records(held_out)).f1 > 50
    _, [most_doubted, *_, last] = project.answers.history("disagreement")
    assert (most_doubted.kind, most_doubted.person) == ("model", "mock") and most_doubted.doubt > last.doubt

    assert fewtag.undo(project).answers == len(sent)
    assert read_by_model(project) == []


def test_a_person_outranks_it_and_gives_its_examples_and_the_test_sample_is_never_sent(news, server, play, caplog):
    news.sample.grow(10)
    news.imports.answers(play(news.questions.test(10_000)))
    assert CliRunner().invoke(app, ["configure", str(news.path), "--guidance", "ORG=Firms and councils"]).exit_code == 0
    document = next(each for each in range(1, 20) if not news.sample.holds(news.documents.get(each).text))
    news.answers.add(document, [], [Span(0, 3, "ORG")])
    before = news.sample.records()
    run(news, server, 100_000)
    assert not [text for text in server.texts() for record in before if text in record.text]
    assert news.sample.records() == before
    assert next(news.exports.training_records()).spans[0] == Span(0, 3, "ORG")
    system, example, its_answer, _ = server.requests[0][2]["messages"]
    assert "ORG: Firms and councils" in system["content"]
    assert json.loads(its_answer["content"]) == {"entities": [{"text": example["content"], "label": "ORG"}]}
    assert run(news, server, 100).sentences == 0 and "Nothing was sent" in caplog.text


def test_guidance_for_an_unknown_label_changes_nothing(news):
    with pytest.raises(FewtagError, match="FIRM"):
        fewtag.configure(news, guidance={"ORG": "Councils", "FIRM": "Firms"})
    assert news.guidance()["ORG"] == ""


def test_it_is_scored_on_the_test_sample_when_asked_and_paid_once(news, server, play):
    news.sample.grow(4)
    with pytest.raises(FewtagError, match="No test document is labelled"):
        fewtag.status(news, llm=server.url, model="mock")
    news.imports.answers(play(news.questions.test(10_000)))
    server.fault = lambda number, body: completion("I cannot help with that.") if number <= 3 else None
    figures = fewtag.status(news, llm=server.url, model="mock")[1].language_models["mock"]
    assert figures.precision > 90 and 50 < figures.recall < 100
    paid = len(server.requests)
    assert "Language model mock: F1" in str(fewtag.status(news, llm=server.url, model="mock")[1])
    assert (len(server.requests), read_by_model(news)) == (paid, [])


def test_the_score_says_how_much_a_language_model_labelled(news, server, play):
    news.sample.grow(4)
    news.imports.answers(play(news.questions.test(10_000)))
    read = f"{run(news, server, 100).words} words labelled by a language model"
    assert f"Model after {read}: F1" in str(fewtag.status(news, score=True)[1])
    news.imports.answers(play(news.questions.ranges(20)))
    status, evaluation = fewtag.status(news, score=True)
    assert f"Model after {read} and {status.words_judged} judged by people: F1" in str(evaluation)
    assert f"The model before, after {read}: F1" in str(evaluation)


def test_a_run_that_stops_keeps_its_answers_and_goes_on_as_one_action(news, server):
    server.fault = lambda number, body: (429, {}) if number in (2, 3) or number > 12 else None
    with pytest.raises(FewtagError, match=r"429.*in 10 requests.*Run it again"):
        run(news, server, 300)
    assert news.actions()[0].answers == 10
    server.fault = lambda number, body: None
    rest = run(news, server, 300)
    assert 270 < news.status().words_read["mock"] <= 300
    assert [action.answers for action in news.actions() if action.kind == "model"] == [10 + rest.sentences]
    assert run(news, server, 300).words > 270


def test_requests_run_side_by_side_and_those_under_way_are_kept_on_stopping(news, server):
    together = threading.Barrier(3, lambda: labeller.stopping.set(), timeout=120)
    server.fault = lambda number, body: together.wait() and None
    with closing(LanguageModel(server.url, "mock")) as model:
        labeller = Labeller(news, model, parallel=3)
        assert labeller.label(500).sentences == news.actions()[0].answers == 3


def test_a_timeout_is_named(news, server):
    released = threading.Event()
    server.fault = lambda number, body: released.wait(120) and None
    with (
        closing(LanguageModel(server.url, "mock", timeout=0.05, retries=1)) as model,
        pytest.raises(FewtagError, match="timed out"),
    ):
        Labeller(news, model).label(50)
    released.set()


def test_bad_replies_leave_text_unknown_and_a_cut_off_one_keeps_its_whole_quotes(make, server):
    project = make([f"Mira met Joss on day {day}." for day in range(6)])
    replies = [
        completion(None),
        completion("Sorry, no."),
        completion('{"entities": ["Mira"]}'),
        (200, ["no completion"]),
        completion('{"entities": [{"text": "Mira", "label": "PER"}, {"text": "Joss", "label": "P', "length"),
        completion('{"entities": [{"text": "Joss", "label": "PER"}, {"text": "Ivy", "label": "PER"}]}'),
    ]
    server.fault = lambda number, body: replies[number - 1]
    report = run(project, server, 100, parallel=1)
    assert (report.sentences, report.unusable, report.spans, report.dropped, report.tokens_sent) == (6, 5, 2, 1, 50)
    assert sorted(record.review for record in read_by_model(project)) == [[(0, 4)], [(0, 23)]]


def test_a_model_that_never_answers_properly_is_not_paid_for_long(news, server):
    server.fault = lambda number, body: completion("Once upon a time")
    with pytest.raises(FewtagError, match="10 unusable replies in a row"):
        run(news, server, 100_000)
    assert sum(map(count_words, server.texts())) <= 250


def test_a_server_that_knows_no_schemas_is_asked_without_one(news, server):
    server.fault = lambda number, body: (400, {"error": "unknown field"}) if "response_format" in body else None
    report = run(news, server, 100, parallel=1)
    assert (report.unusable, len(server.requests)) == (0, report.sentences + 1)


def test_only_its_own_key_is_sent_and_none_is_stored_or_printed(news, server, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "fewtag")
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "made-up-for-another-service")
    run(news, server, 30)
    assert "Up to 30 words of the text go to mock at 127.0.0.1" in caplog.text
    assert not [headers for _, headers, _ in server.requests if "another-service" in str(headers)]

    monkeypatch.setenv("FEWTAG_LLM_KEY", "made-up-key")
    run(news, server, 30)
    assert server.requests[-1][1]["authorization"] == "Bearer made-up-key"
    server.fault = lambda number, body: (401, {"error": "made-up-key is wrong"})
    with pytest.raises(FewtagError, match="FEWTAG_LLM_KEY") as caught:
        run(news, server, 30)
    stored = b"".join(path.read_bytes() for path in news.path.rglob("*") if path.is_file())
    assert "made-up-key" not in f"{caught.value} {caplog.text} {stored}"


def test_the_text_follows_no_redirect_and_takes_no_proxy(news, server, gold, monkeypatch):
    with Server(gold) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        server.fault = lambda number, body: (307, {})
        with (
            closing(LanguageModel(server.url, "mock", timeout=60, retries=0)) as model,
            pytest.raises(FewtagError, match="307"),
        ):
            Labeller(news, model).label(30)
    assert {path for path, *_ in server.requests} == {"/v1/chat/completions"}


@pytest.mark.parametrize("options", [{}, {"llm": "localhost", "model": "m", "words": 5}, {"answers": [], "words": 5}])
def test_a_call_that_lacks_something_says_so(project, options):
    with pytest.raises(FewtagError, match=r"--llm URL|an address"):
        fewtag.answer(project, **options)


@pytest.mark.parametrize(
    "reply",
    [
        'Here it is:\n```json\n{"entities": [{"text": "May", "label": "PER"}]}\n```\nAnything else?',
        '<think>Perhaps {"entities": []}?</think> [{"text": "May", "label": "PER"}]',
    ],
)
def test_json_is_found_among_prose(reply):
    assert quotes_in(reply, cut_off=False) == [("May", "PER")]


def test_quotes_are_found_as_whole_words_and_are_never_expressions():
    text = "May may see O’Brien in Mayfair, and May will."
    quotes = [("May", "per"), ("o'brien", "PER"), ("fair", "PER"), ("Mayfair", "PLACE"), ("re:.*", "PER"), ("", "PER")]
    spans, dropped = located(text, quotes, ["PER"])
    assert ([text[span.start : span.end] for span in spans], dropped) == (["May", "O’Brien", "May"], 4)
