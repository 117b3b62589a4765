import json
import logging

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fewtag
from fewtag.errors import InputError
from fewtag.formats import ReadOptions
from fewtag.lexicon import Lexicon, Term, read_terms, table_files

THREE = [("Mira", "PER"), ("Olvenna", "LOC"), ("Tarnwick", "LOC")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="terms.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_terms(tmp_path / name, ReadOptions(**options)).terms

    return read


def pairs(terms):
    return sorted((term.text, term.label) for term in terms)


@pytest.mark.parametrize(
    "content",
    [
        "Mira,PER\nOlvenna,LOC\nTarnwick,LOC",
        "PER\tMira\nLOC\tOlvenna\nLOC\tTarnwick\n",
        "Entity Type;Entity Name\r\nPER;Mira\r\n;\r\nLOC; Olvenna \r\nLOC;Tarnwick\r\n;\r\n",
        "Our names\nExported,today\n\nterm,label,notes\nMira,PER,x\nOlvenna,LOC\nTarnwick,LOC,y\n",
        "Our names,,\n,,\n,Mira,PER\n,Olvenna,LOC\n,Tarnwick,LOC\n",
        "Wort,Sorte\nMira,PER\nOlvenna,LOC\nTarnwick,LOC\n",
        "ALIAS,LABEL\nMira,PER\nOlvenna,LOC\nTarnwick,LOC\n",
        "Name,Entity\nMira,PER\nOlvenna,LOC\nTarnwick,LOC\n",
        "Spelling,Category\nMira,PER\nOlvenna,LOC\nTarnwick,LOC\n",
        ",term,label\n0,Mira,PER\n1,Olvenna,LOC\n2,Tarnwick,LOC\n",
        "term,label\nMira,PER\nterm,label\nOlvenna,LOC\nTarnwick,LOC\n",
        "term,label\nMira,PER\nOlvenna,LOC\nTarnwick,LOC\n\nExported on Monday\n",
        "Mira,PER\nOlvenna,LOC\nTarnwick,LOC\n\nTotal: 3\n",
        "# names\nterm,label\n# people\nMira,PER\nOlvenna,LOC\nTarnwick,LOC\n",
        "Mira,PER,a pilot\nOlvenna,LOC,a town\nTarnwick,LOC,a port\n",
        "Mira,PER\nOlvenna,LOC\nTarnwick,Loc.\n",
        "PER,LOC,Notes\nMira,Olvenna,checked\n,Tarnwick,checked\n",
        "PER,LOC\nMira,Olvenna\n,Tarnwick\n",
        "Names by label\n\nLOC,PER\nOlvenna,Mira\nTarnwick\n",
        "term\tlabel\r\nMira\tPER\r\nOlvenna\tLOC\r\nTarnwick\tLOC\r\n".encode("utf-16"),
    ],
)
def test_one_list_kept_in_many_ways(read, content):
    assert pairs(read(content)) == THREE


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Mira,NAME\nJo,NAME\nOlvenna,LOC", "Jo:NAME Mira:NAME Olvenna:LOC"),
        ("Mira,NAME\nOlvenna,LOC", "Mira:NAME Olvenna:LOC"),
        ("Wagon,CLASS\nOlvenna,LOC", "Olvenna:LOC Wagon:CLASS"),
        ("Tarnwick,harbour", "Tarnwick:harbour"),
        ("LOC,Tarnwick", "Tarnwick:LOC"),
        ("VRX,ORG\nOV,LOC", "OV:LOC VRX:ORG"),
        ("VRX,FIRM\nOV,PORT", "OV:PORT VRX:FIRM"),
        ("Mira,Person\nOlvenna,Place", "Mira:Person Olvenna:Place"),
        ("Mira,pilot\nOlvenna,port", "Mira:pilot Olvenna:port"),
        ("NA,LOC\nnull,ORG\n007,PER\nterm,ORG", "007:PER NA:LOC null:ORG term:ORG"),
        ("Drug,Gene\nzorva,VRXA\ntelmo,VRXB", "VRXA:Gene VRXB:Gene telmo:Drug zorva:Drug"),
        ("SHIP,PORT\nGull,Olvenna\nTern,Tarnwick", "Gull:SHIP Olvenna:PORT Tarnwick:PORT Tern:SHIP"),
        ("SHIP,PORT\nGull,Olvenna\nTern,Olvenna\nAuk,", "Auk:SHIP Gull:SHIP Olvenna:PORT Olvenna:PORT Tern:SHIP"),
        ("Ship,Port\nGull,Olvenna\nTern,", "Gull:Ship Olvenna:Port Tern:Ship"),
        ("Name,Company\nMira,Velmora\nJo,", "Jo:Name Mira:Name Velmora:Company"),
        ("Drugs\nzorva\ntelmo", "telmo:Drugs zorva:Drugs"),
        ("term,label,synonyms\nzorva,DRUG,Zv|zorvex", "Zv:DRUG zorva:DRUG zorvex:DRUG"),
    ],
)
def test_short_tables(read, content, expected):
    assert pairs(read(content)) == [tuple(pair.split(":")) for pair in expected.split()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no terms"),
        ("term,label\n", "no terms"),
        ("Mira\nOlvenna\n", "no labels"),
        ("term\nMira\nOlvenna\n", "no labels"),
        ("Ship,Port\nGull,Olvenna\n", "Cannot tell which column"),
        ("term,label\nMira,PER\n\nOlvenna,\nJo,PER\n", "line 4: 'Olvenna' has no label"),
        ("term,label\nMira,PER\nOlvenna,\n", "line 3: 'Olvenna' has no label"),
        ("term,label\nzorva,DRUG\ntelmo,DRUG\n1,2-diol,DRUG\n", "line 4: .*quotes"),
        ("term,label\nVelmora, Inc.,ORG\nOxbury, Inc.,ORG\nMira,PER\n", "line 2: .*quotes"),
        ("term,label\nVelmora, Inc.,ORG\nOxbury, Inc.,ORG\n", "line 2: .*quotes"),
        ("term,label,id\nOrlune,ORG,1\nVelmora, Inc.,ORG\nOxbury, Inc.,ORG\n", "line 3: .*quotes"),
        ("a,ORG\nb,ORG\nc,ORG\nd,ORG\nVelmora, Inc.,ORG\nOxbury, Inc.,ORG\n", "line 5: .*quotes"),
        ("label,term\nORG,Velmora, Inc.\nORG,Oxbury, Inc.\n", "line 2: .*quotes"),
        ('term,label\n"Big Jo,PER\nOlvenna,LOC\nTern 12",TOOL\n', "line 2: .*quotation mark"),
        ("cui,name,name_status,ontologies\nC1,a,PN,X\nC2,b,PN,X\nC3,c,PN,X\n", "--label-column"),
        ("name,country\nOlvenna,Marenland\nTarnwick,Marenland\nLisvarn,Marenland\n", "--label-column"),
        ("first name,last name,label\nMira,Holt,PER\n", "'first name', 'last name'.*--term-column"),
        ("term,label,always\nMira,PER,perhaps\n", "line 2: .*yes or no"),
        ("term,label\nre:(a,X\n", "terms.csv.*not a regular expression"),
    ],
)
def test_a_list_that_cannot_be_read_says_why(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("term", ["Velmora Group", "Free Text", "Name", "Group", "Open Source", "Tern Code"])
@pytest.mark.parametrize("labels", [("ORG", "LOC"), ("firm", "port"), ("Company", "Place")])
@pytest.mark.parametrize("position", range(5))
def test_a_term_that_sounds_like_a_heading_is_a_term(term, labels, position):
    rows = [["Orlune", labels[0]], ["Olvenna", labels[1]], ["Tarnwick", labels[1]], ["Dunmarrow", labels[1]]]
    rows.insert(position, [term, labels[0]])
    assert pairs(table_files.read(enumerate(rows, 1), "terms.csv")) == sorted(map(tuple, rows))
    if position:
        wide = [["ORG", "LOC"], *([text, f"Port {text}"[::-1]] for text, _ in rows)]
        assert len(table_files.read(enumerate(wide, 1), "terms.csv")) == 10
        assert len(table_files.read(enumerate([row[:1] for row in rows], 1), "ORG.csv", "ORG")) == 5


def test_ids_expressions_and_always(read):
    content = "term,label,MeSH ID,regex,Always tag\nzorva,DRUG,D01,,yes\nE\\d+,ERR,,TRUE,\nre:W\\d,ERR,,,no\n"
    assert read(content) == [
        Term("zorva", "DRUG", "D01", always=True),
        Term(r"E\d+", "ERR", regex=True),
        Term(r"W\d", "ERR", regex=True),
    ]
    assert read("D01,zorva,DRUG\nD02,telmo,DRUG\n")[1] == Term("telmo", "DRUG", "D02")


@pytest.mark.parametrize(
    "content", ["Tarnwick, Kent,LOC\nMira,PER\nOlvenna,LOC\n", "term,label,id\nTarnwick, UK,LOC\nOlvenna,LOC,2\n"]
)
def test_an_unquoted_comma_makes_neither_a_header_nor_a_label(content, read):
    with pytest.raises(InputError, match="Put quotes around"):
        read(content)


def test_a_comma_is_part_of_an_inverted_name_a_place_and_a_numbered_synonym(read):
    assert read('term,label,synonyms\nTarnwick,LOC,"Tarnwick, Kent"\n')[1].text == "Tarnwick, Kent"
    assert read('term,label,synonyms\nTarnwick,LOC,"Tarnwick, Tarn, Wick"\n')[-1].text == "Wick"
    assert read('term,label,synonyms\nMira Holt,PER,"Holt, Mira"\n')[1].text == "Holt, Mira"
    assert read('term,label,Synonym 1,Synonym 2\nTarn,LOC,"Tarnwick, Kent",T\n')[1].text == "Tarnwick, Kent"


def test_anchors_at_both_ends_mark_an_expression(read):
    assert [term.regex for term in read("pattern,label\n^ORD-\\d+$,ORDER\n^GSPC,INDEX\nUS$,MONEY\n")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    "token", [{"TEXT": {"REGEX": "^Zor"}}, {"ORTH": {"REGEX": "cin$"}}, {"LOWER": {"REGEX": "^zor.*n$"}}]
)
def test_an_expression_for_one_token_takes_that_token(token, read):
    terms = read(json.dumps({"label": "DRUG", "pattern": [token]}), "patterns.jsonl")
    [record] = fewtag.match([{"text": "Take Zorvamycin, not Azorcine, at noon"}], terms)
    assert [(span.start, span.end) for span in record.spans] == [(5, 15)]


def test_pattern_files(read, caplog):
    rows = [
        {"label": "LOC", "pattern": "Tarnwick", "id": "Q1"},
        {"label": "ORG", "pattern": [{"LOWER": {"IN": ["velmora", "vel"]}}, {"lower": "labs", "OP": "?"}]},
        {"label": "PER", "pattern": [{"POS": "PROPN"}]},
        {"label": "ERR", "pattern": [{"TEXT": {"REGEX": r"^E\d+$"}}]},
    ]
    with caplog.at_level(logging.WARNING):
        terms = read("".join(json.dumps(row) + "\n" for row in rows), "patterns.jsonl")
    assert [term.text for term in terms] == ["Tarnwick", "velmora labs", "velmora", "vel labs", "vel", r"E\d+"]
    assert (terms[0].id, terms[-1].regex) == ("Q1", True)
    assert "(write a regular expression): 1 (" in caplog.text
    assert read(json.dumps(rows, indent=1), "patterns.json") == terms
    assert pairs(read('{"PER": ["Mira"], "LOC": ["Olvenna", "Tarnwick"]}', "terms.json")) == THREE
    with pytest.raises(InputError, match="line 2"):
        read(json.dumps(rows[0]) + "\n{", "patterns.jsonl")


def test_a_label_file_saved_by_excel(read, tmp_path):
    assert pairs(read('"Dorrow, Pike"\r\nVelmora\r\n', "ORG.txt")) == [("Dorrow, Pike", "ORG"), ("Velmora", "ORG")]
    (tmp_path / "ORG.txt").write_text("Velmora\tQ7\n")
    assert read_terms(tmp_path).terms == [Term("Velmora", "ORG", "Q7")]


def test_a_folder(tmp_path, caplog):
    files = {"PER.txt.txt": "Mira\n\n", "LOC.csv": "name\nOlvenna\nTarnwick", "README.txt": "Hello", "._PER.txt": "\0"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert pairs(read_terms(tmp_path).terms) == THREE
    assert "README.txt is left out" in caplog.text


@pytest.mark.parametrize(
    "sheets",
    [
        {"About": [["Our names"]], "Sheet2": [["Names"], [], ["Term", "Label"], *THREE]},
        {"PER": [["Mira"]], "LOC": [["Name"], ["Olvenna"], ["Tarnwick"]]},
    ],
)
def test_workbooks(tmp_path, sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert pairs(read_terms(tmp_path / "terms.xlsx").terms) == THREE


CELLS = [
    "",
    "",
    "term",
    "label",
    "id",
    "regex",
    "always",
    "synonyms",
    "PER",
    "LOC",
    "Mira",
    "jo",
    "1",
    "D01",
    "# x",
    "notes",
]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5), st.sampled_from([None, "X"]))
def test_any_table_gives_terms_or_a_refusal(table, file_label):
    try:
        terms = table_files.read(enumerate(table, 1), "terms.csv", file_label)
    except InputError as error:
        assert str(error).startswith("terms.csv")
    else:
        assert all(term.text and term.label for term in terms)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "item,itemLabel,itemAltLabel,typeLabel\nQ1,Olvenna,Olvena,port\n", "Olvena:port Olvenna:port"),
        ("a.csv", "Class ID,Preferred Label,Synonyms,Semantic Types\nD1,zorva,Zv|Zo,T1\n", "Zo:T1 Zv:T1 zorva:T1"),
        ("a.csv", "id,label,type\nQ1,Olvenna,port\nQ2,Mira,pilot\n", "Mira:pilot Olvenna:port"),
        ("LOC.csv", "id,label,aliases\nQ1,Olvenna,Olvena\n", "Olvena:LOC Olvenna:LOC"),
        ("LOC.csv", "name,country\nOlvenna,MR\nTarnwick,MR\nLisvarn,MR\n", "Lisvarn:LOC Olvenna:LOC Tarnwick:LOC"),
        ("DRUG.csv", "# Fields:\n# DrugName,DrugID,Synonyms\n#\nzorva,D1,Zv\n", "Zv:DRUG zorva:DRUG"),
        ("a.csv", "name,type,alias 1,alias 2\nzorva,DRUG,Zv,Zo\n", "Zo:DRUG Zv:DRUG zorva:DRUG"),
        ("a.csv", "name,type,synonyms\nzorva,DRUG,Zv,Zo\n", "Zo:DRUG Zv:DRUG zorva:DRUG"),
        ("a.csv", "cui,name,ontologies,type_ids\nC1,zorva|Zv,L,T1|T2\n", "Zv:T1 zorva:T1"),
        ("a.csv", "hgnc_id,symbol,name,locus_type\nH:1,VRX,verax,gene\n", "VRX:gene verax:gene"),
        ("a.csv", "symbol,label,price\nVRX,ORG,12\n", "VRX:ORG"),
        ("a.csv", "country name,name,osm_type,type\nMarenland,Olvenna,node,port\n", "Olvenna:port"),
    ],
)
def test_the_columns_of_published_lists(read, name, content, expected):
    assert pairs(read(content, name)) == [tuple(pair.split(":")) for pair in expected.split()]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Holt, Mira", "a|b"], "Holt, Mira/a/b"),
        (["Holt, Mira; M. Holt", "N/A"], "Holt, Mira/M. Holt"),
        (["1,2-diol,N,N-amine, c (d, e)", "Velmora, Inc., Vel"], "1,2-diol/N,N-amine/c (d, e)/Velmora, Inc./Vel"),
        (["['Holt, Mira', 'Zoé', '北京']", "[]"], "Holt, Mira/Zoé/北京"),
    ],
)
def test_synonyms_may_hold_commas(read, cells, expected):
    terms = read("term,label,synonyms\n" + "".join(f'main,X,"{cell}"\n' for cell in cells))
    assert [term.text for term in terms if term.text != "main"] == expected.split("/")


def test_the_user_can_name_the_columns(read):
    content = "Our names\ncode,given,family,sort,state\n1,Mira,Holt,PER,new\n2,Jo,Pike,PER,new\n"
    assert pairs(read(content, term_column="Family", label_column="sort")) == [("Holt", "PER"), ("Pike", "PER")]
    assert pairs(read("1,Mira,Holt,PER,x\n", term_column="3", label_column="4")) == [("Holt", "PER")]
    assert pairs(read("name,sort,state\nMira,pilot,new\n", label_column="state")) == [("Mira", "new")]
    with pytest.raises(InputError, match="'given', 'family'"):
        read(content, term_column="surname")


def test_orth_patterns_and_a_cased_column_keep_their_capitals(read):
    rows = [[{"ORTH": "Will"}], [{"TEXT": "Tern"}, {"LOWER": "labs"}], [{"LOWER": "pike"}]]
    terms = read("".join(json.dumps({"label": "X", "pattern": row}) + "\n" for row in rows), "a.jsonl")
    terms += read("term,label,case sensitive\nMay,X,yes\nHolt,X,\n")
    text = "Will will Tern Labs tern labs Tern labs PIKE may May holt"
    [record] = fewtag.match([{"text": text}], Lexicon.from_json(Lexicon(terms).to_json()))
    assert [text[each.start : each.end] for each in record.spans] == "Will/Tern Labs/Tern labs/PIKE/May/holt".split("/")


@pytest.mark.parametrize("content", ["name\nVelmora, Inc.\nOxbury\n", "Orlune\nVelmora, Inc.\nOxbury\nTern\n"])
def test_an_unquoted_comma_in_a_list_of_one_label_is_named(read, content):
    with pytest.raises(InputError, match=r"line 2: .*quotes"):
        read(content, "ORG.csv")
