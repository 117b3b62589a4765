import unicodedata

import pytest

import fewtag
from fewtag.lexicon import Term, read_terms


def found(term, *texts):
    records = fewtag.match([{"text": text} for text in texts], [term])
    return [record.text[span.start : span.end] for record in records for span in record.spans]


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("Großmann", "ẞ İİ GROSSMANN", ["GROSSMANN"]),
        ("Griffin", "ﬁﬁ Griﬃn", ["Griﬃn"]),
        ("Mira Holt", "to Mira\u202fHolt", ["Mira\u202fHolt"]),
        ("Jose", "Jose\u0301 and Jose", ["Jose"]),
        ("수원", unicodedata.normalize("NFD", "수원에서 과수원"), [unicodedata.normalize("NFD", "수원")]),
        ("タイ", "タイムとタイで", ["タイ"]),
        ("葛城", "葛\U000e0100城市", ["葛\U000e0100城"]),
        ("القاهرة", "وبالقاهرة", ["القاهرة"]),
        ("राम", "रामायण में रामू और राम।", ["राम"]),
    ],
)
def test_a_term_is_found_in_other_spellings_but_not_inside_other_words(term, text, expected):
    assert found(Term(term, "X"), text) == expected


@pytest.mark.parametrize(
    "pattern", [r"K\d", r"\bK\d\b", r"^K\d", r"K\d$", r"\AK\d\Z", r"(?<!\n)K\d", r"K[^ ]*+(?:\b)", r"(?i)k[^ ]+"]
)
def test_an_expression_sees_each_text_alone(pattern):
    assert found(Term(pattern, "X", regex=True), "none", "K1", "none") == ["K1"]


def test_invisible_characters_around_a_cell_do_not_count(tmp_path):
    (tmp_path / "a.csv").write_text("Möhlen,ORG\n\u200eMira,PER\u200b\nOlvenna,LOC", encoding="utf-8")
    assert read_terms(tmp_path / "a.csv").terms[1] == Term("Mira", "PER")


@pytest.mark.parametrize(
    ("terms", "marked"),
    [
        ("zorvamycin|Zorva", "[zorva-\nmycin], [zorva- \r\n   mycin], [zorva\xad\nmycin], [ZORVA‐\nMYCIN] and [Zorva]"),
        ("Tarn|wick|Olvenna", "Tarn-\nwicker, [Olvenna]-\nbased, [Olvenna]-\nSand and [Olvenna]-\nand more"),
        ("beta-blocker|Jean-Loup|Ferrowick Mills", "[beta-\nblocker], [Jean-\nLoup], [Ferro-\nwick Mills]"),
        ("Dorrow & Pike|amp|quot", "[Dorrow &amp; Pike] &quot;[amp]&quot; [Dorrow&nbsp;&amp;amp;&#160;Pike] &amp;"),
        ("Zoé|O'Hara|Mira|Zo|AT&amp;V", "[Zo&eacute;] [Zo&#xE9;] [O&#39;Hara] [Mira]&apos;s [AT&V] [AT&amp;V]"),
        ("Zorva 2.5 mg|Tern 64GB|3M|A4", "[Zorva 2.5mg], [Tern 64 GB], [3M], 3 m of a 4 [a4]"),
        ("Timișoara|Müller|Århus|Œuvre|TÜV", "[TIMIŞOARA] [Mueller] Muller [Aarhus] [oeuvre] [TUEV]"),
        ("Thanh Hóa|مصطفى|שלום|臺北", "[Thanh Hoá] [مصطفي] [שָׁלוֹם] [台北]"),
    ],
)
def test_text_from_pdfs_and_the_web(terms, marked):
    [record] = fewtag.match([{"text": marked.replace("[", "").replace("]", "")}], {"X": terms.split("|")})
    expected = [piece.partition("]")[0] for piece in marked.split("[")[1:]]
    assert [record.text[span.start : span.end] for span in record.spans] == expected


def test_a_tagger_learns_from_such_text_and_tags_it():
    texts = ["We gave zorva-\nmycin to them.", "Dorrow &amp; Pike sold it.", "Nothing came of it."] * 8
    terms = {"DRUG": ["zorvamycin"], "ORG": ["Dorrow & Pike"]}
    tagger = fewtag.train(list(fewtag.match([{"text": text} for text in texts], terms)), encoder="none")
    for name in "zorvamycin", "zor-\nvamycin", "Dorrow & Pike", "Dorrow &#38; Pike":
        text = f"We gave {name} to them." if name[0] == "z" else f"{name} sold it."
        assert [entity.text for entity in tagger.tag(text).entities] == [name]
