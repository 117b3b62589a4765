import logging
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewtag
from fewtag.errors import InputError
from fewtag.lexicon import NOT_ENTITY, Lexicon, Term, expressions, fold, read_terms
from fewtag.text.records import Record, Span
from fewtag.text.tokenize import tokenize


def found(terms, record):
    record = Record(record) if isinstance(record, str) else record
    lexicon = Lexicon(Term(term, "X") if isinstance(term, str) else term for term in terms)
    return [record.text[span.start : span.end] for span in lexicon.annotate(tokenize([record]))[0]]


@pytest.mark.parametrize(
    ("terms", "marked"),
    [
        ("5-HT", "[5-HT], [5 - HT] and [5‑HT], not 5 HT or 15-HT"),
        ("5 - HT|Dorrow & Pike", "[5-HT] from [Dorrow&Pike]"),
        ("Tarn wick|Olvenna", "Tarnwick, [Tarn\u00a0\twick], [Olv\u00adenna], [Ol\u200bvenna] and Olv enna"),
        ("Mira's Café|Jo", "[Mira’s Cafe\u0301] is [Jo]'s"),
        ("Don|Brien|C|3", "Don't ask O'Brien about C++ 3.5"),
        ("Straße|ﬁnch|Diyarbakır|İzmir|Αθήνα", "İİ [STRASSE] [Finch] [DİYARBAKIR] [izmir] [ΑΘΗΝΑ]"),
        ("ALL|U.S.|COVID-19|FERROWICK MILLS", "All [ALL] all [U.S.] u.s. [Covid-19] [Ferrowick Mills]"),
        ("ALL|ALL in|Will", "[all in] [will]"),
        ("Wow! Toys|Pt. Olven|.NET", "At [Wow! Toys] in [Pt. Olven]. NET sales use [.NET]"),
        ("Ferrowick Mills", "[Ferrowick\r\nMills] Ferrowick\n\nMills"),
        ("a b|b c d|c", "[a b] [c] d"),
        ("수원|한국|KX|1 년", "[수원]에서는 [수원]이었다 과수원 수원지 한 국가 [KX]가 [1년]에 [수원]"),
        ("タイ|青岚 市|KX200", "ネクタイとタイムと[タイ]の[青岚市][ＫＸ２００]"),
        ("राम|क़िला", "[राम] ने रामायण और रामू [\u0958िला]"),
        ("القاهرة|أحمد|بغداد|ريم", "وب[القاهرة] [اَحْمَد] و[بغـــداد] كريم"),
        ("القاهرة", "[القاهرة] و[القاهرة]"),
    ],
)
def test_matching(terms, marked):
    expected = [piece.partition("]")[0] for piece in marked.split("[")[1:]]
    assert found(terms.split("|"), marked.replace("[", "").replace("]", "")) == expected


def test_decomposed_korean_keeps_its_word_boundaries():
    assert found(["수원"], unicodedata.normalize("NFD", "과수원 수원은 수원지")) == [
        unicodedata.normalize("NFD", "수원")
    ]


def test_given_tokens_match_whole_and_given_sentences_hold():
    tokens = ["U.S.", "5", "-", "HT", "Mira", "'s", "Tarnwick-based", "New", "Olvenna"]
    ends = np.cumsum([len(token) + 1 for token in tokens]) - 1
    edges = np.column_stack([ends - list(map(len, tokens)), ends]).astype(np.int32)
    record = Record(" ".join(tokens), tokens=edges, sentence_ends=np.array([8, 9]))
    assert found(["U. S.", "5-HT", "Mira's", "Tarnwick", "New Olvenna"], record) == ["U.S.", "5 - HT", "Mira 's"]


WORDS = st.lists(st.sampled_from(["a", "b", "ab", "-"]), min_size=1, max_size=4)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(WORDS, max_size=8), st.lists(WORDS, max_size=5))
def test_find_agrees_with_trying_every_length(terms, pieces):
    words, expected, first = [word for piece in pieces for word in piece], [], 0
    while first < len(words):
        stop = max((stop for stop in range(first + 1, len(words) + 1) if words[first:stop] in terms), default=0)
        expected += [(first, stop)] * (stop > 0)
        first = max(stop, first + 1)
    spans = Lexicon(Term(" ".join(term), "X") for term in terms).find(tokenize([Record(" ".join(words))])).spans
    assert list(zip(spans.firsts, spans.stops, strict=True)) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(st.one_of(st.sampled_from("aZ1 .'-수青و"), st.characters(categories=["L", "N", "P", "S"])), min_size=1))
def test_any_term_matches_its_own_text(text):
    if fold(text):
        assert [fold(match) for match in found([text], text)] == [fold(text)]


def test_matches_say_what_training_needs():
    lexicon = read_terms({"PER": ["Will", "Olven", "Pike"], "LOC": ["Olven"], "FISH": ["pike"], "O": ["Pike Street"]})
    corpus = tokenize([Record("Will will Olven pike Pike PIKE Pike Street")])
    matches = lexicon.find(corpus)
    assert lexicon.labels == ["FISH", "LOC", "PER"]
    assert matches.spans.labels.tolist() == [2, 2, 2, 0, 2, 2, -1]
    assert matches.same_case.tolist() == [True, False, True, True, True, False, True]
    assert matches.ambiguous.tolist() == [False, False, True, False, False, True, False]
    assert lexicon.find(corpus, max_tokens=1).spans.labels[-1] == 2
    assert len(lexicon.annotate(corpus)[0]) == 6


def test_a_term_under_two_labels_is_reported(caplog):
    with caplog.at_level(logging.WARNING):
        read_terms([("Olven", "PER"), ("Olven", "LOC"), ("Pike", "PER"), ("pike", "FISH")])
    assert "1 term(s) stand under more than one label: 'Olven' (PER, LOC)" in caplog.text


def test_mending_lets_find_see_a_term_across_a_false_break():
    lexicon, corpus = read_terms({"ORG": ["Wow! Toys"]}), tokenize([Record("At Wow! Toys. Go")])
    assert len(lexicon.find(corpus)) == 0
    assert len(lexicon.find(lexicon.mend(corpus))) == 1
    assert lexicon.mend(corpus).sentence_count == 2


def test_expressions_match_whole_tokens_and_yield_to_longer_terms():
    terms = [Term(r"ORD-\d{4}\s*", "ORDER", regex=True), Term("x*", "E", regex=True), "ORD-0000 form"]
    assert found(terms, "ORD-1234 ORD-12345 ord-1234 ORD-0000 form") == ["ORD-1234", "ORD-0000 form"]


def test_a_runaway_expression_is_stopped(monkeypatch):
    monkeypatch.setattr(expressions, "BASE_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"ran for over .* the document 'b.txt'"):
        found([Term(r"(a|aa)+\d", "X", regex=True)], Record("a" * 80 + "!", meta={"id": "b.txt"}))


@pytest.mark.parametrize("pattern", ["(", "((a{1000}){1000}){1000}", "a{999999999}", "(" * 5000])
def test_a_bad_expression_is_refused(pattern):
    with pytest.raises(InputError, match="regular expression"):
        Lexicon([Term(pattern, "X", regex=True)])


def test_saved_rules_override_a_model_and_give_it_ids():
    terms = [
        Term("Olvenna", "LOC"),
        Term("zorvamycin", "DRUG", id="D1"),
        Term("Tarnwick", "LOC", always=True),
        Term(r"E\d+", "ERROR", id="E", regex=True),
        Term("E10", NOT_ENTITY),
        Term("Monday", NOT_ENTITY, always=True),
    ]
    rules = Lexicon.from_json(Lexicon(terms).rules().to_json())
    assert rules.terms == terms[1:]
    corpus = tokenize([Record("none"), Record("Zorvamycin Mr Tarnwick E42 zorvamycin Monday Jo E10")])
    guesses = [(0, 10, "DRUG"), (11, 22, "PER"), (38, 44, "PER"), (45, 47, "PER")]
    assert rules.enforce(corpus, [[], [Span(*guess, 0.6, "model") for guess in guesses]]) == [
        [],
        [
            Span(0, 10, "DRUG", 0.6, "model", "D1"),
            Span(14, 22, "LOC", 1.0, "term"),
            Span(23, 26, "ERROR", 1.0, "term", "E"),
            Span(45, 47, "PER", 0.6, "model"),
        ],
    ]


@pytest.mark.parametrize("source", [{}, {"LOC": "Tarnwick"}, ["Tarnwick"], {"LOC": [3]}])
def test_python_values_that_are_no_list_are_refused(source):
    with pytest.raises(InputError):
        read_terms(source)


@pytest.mark.parametrize(
    "pattern",
    [
        r"^K\d+$",
        r"\AK\d+\Z",
        r"(?i)^k\d+$",
        r"^(K\d|K\d\d)$",
        r"^K\d$|^K\d\d$",
        r"(^K\d$)|(^K[^\s^$]\d$)",
        r"(?:^|\s)K\d+(?=\s|$)",
    ],
)
def test_anchors_mean_the_edges_of_the_term(pattern):
    assert found([Term(pattern, "X", regex=True)], "See K1 and K12 not AK3 or K4x $") == ["K1", "K12"]


def test_a_long_run_of_letters_does_not_stall_an_ordinary_expression():
    address = Term(r"[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}", "MAIL", regex=True)
    assert found([address], f"{'9f3a' * 100_000} @ mira@example.org") == ["mira@example.org"]


@pytest.mark.parametrize("edges", ["{}", r"\b{}\b", "^({})$", "(?i){}"])
def test_an_email_expression_passes_over_a_long_dump_with_separators(edges):
    term = Term(edges.format(r"[\w.%+-]+@[a-z.-]+\.(?:com|org)"), "MAIL", regex=True)
    text = "0f-3a_9c." * 30_000 + " mira.holt@tarn.org,-a@b.com"
    [record] = fewtag.match([{"text": text}], [term])
    assert [text[span.start : span.end].lstrip("-") for span in record.spans] == ["mira.holt@tarn.org", "a@b.com"]


@pytest.mark.parametrize("expression", [r"[\w-]+@x|ORD", r"([\w-]+@)?ORD", r"(?:[\w-]+@x|ORD)"])
def test_a_long_dump_hides_no_match_that_starts_another_way(expression):
    [record] = fewtag.match([{"text": "0f-" * 100 + "ORD"}], [Term(expression, "X", regex=True)])
    assert [(span.start, span.end) for span in record.spans] == [(300, 303)]
