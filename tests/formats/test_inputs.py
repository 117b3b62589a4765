"""Text in tables, folders, archives and pipes."""

import gzip
import io
import random
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

import fewtag
from fewtag import formats
from fewtag.errors import FewtagError, InputError
from fewtag.formats import limits
from fewtag.text.records import Record

TEXTS = ['Müller said "no", and left.', "Two\nlines; one cell."]
TABLE = 'id,body\n007,"Müller said ""no"", and left."\n8,"Two\nlines; one cell."\n'
RECORDS = [Record(TEXTS[0], meta={"id": "007"}), Record(TEXTS[1], meta={"id": "8"})]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.encode("cp1252"),
        TABLE.encode("utf-16"),
        "\ufeff" + TABLE.replace(',"M', ';"M').replace(',"T', ';"T').replace(",b", ";b") + ";\r\n;\r\n",
        TABLE.replace(',"M', '\t"M').replace(',"T', '\t"T').replace(",b", "\tb"),
        TABLE.replace(',"M', ', "M').replace(',"T', ', "T').replace(",b", ", b"),
        "sep=,\n" + TABLE,
        "Ferry notes\n\n" + TABLE,
        "Ferry notes,\n,\n" + TABLE,
        gzip.compress(TABLE.encode()),
        zipped({"export/a.csv": TABLE, "__MACOSX/export/._a.csv": "\0"}),
        workbook(About=[["Notes"]], Data=[["Ferry notes"], [], ["id", "body"], ["007", TEXTS[0]], [8, TEXTS[1]]]),
    ],
    ids=lambda content: "",
)
def test_tables_as_people_save_them(content, read):
    assert read("a.csv", content) == RECORDS


def test_parquet(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"id": ["007", "8"], "body": TEXTS}), tmp_path / "a")
    assert list(formats.read(tmp_path / "a")) == RECORDS


def test_tsv_without_quoting(read):
    records = read("a.tsv", 'id\ttext\n1\t"Go, he said\n2\tA 5" nail\n3\t"Stop" now\n')
    assert [record.text for record in records] == ['"Go, he said', 'A 5" nail', '"Stop" now']


def test_a_table_without_a_header_loses_no_row(read):
    assert len(read("a.csv", "1,The ferry left Tarnwick at noon.\n2,It came back.\n")) == 2
    assert len(read("a.csv", "1,Good morning\n2,Late again\n")) == len(read("a.csv", "他在北京。\n她也是。\n")) == 2
    assert len(read("a.csv", "The ferry left Tarnwick at noon.\nIt came back.\n")) == 2


def test_doubt_about_the_text_column_is_the_users_to_settle(read):
    content = "question,reply\nWhere is the ferry?,It is in Olvenna.\n"
    with pytest.raises(InputError, match=r"'question', 'reply'.*--text-column"):
        read("a.csv", content)
    assert read("a.csv", content, text_column="Reply")[0].meta == {"question": "Where is the ferry?"}
    with pytest.raises(InputError, match="no 'answer'"):
        read("a.csv", content, text_column="answer")


@pytest.mark.parametrize("row", ['2,"Never closed\nat all\n', '2,"Cut off', "2,Unquoted, with a comma\n"])
def test_broken_rows_are_named(row, read):
    with pytest.raises(InputError, match="line 3"):
        read("a.csv", "id,text\n1,a\n" + row)


@pytest.mark.parametrize(
    "text",
    [
        "It costs £5 or €6.",
        "a\r\nb\r\n",
        "[1] Smith, J.\n",
        '{"a": 1} is JSON.\n',
        "Vitamin B\nPlan B\n",
        "a\nb\n\nc\n",
        "",
    ],
)
def test_a_text_file_is_one_unchanged_document(text, read):
    assert read("a.txt", text) == read("a.txt", "\ufeff" + text) == [Record(text)]


def test_lines(read):
    assert read("a.txt", "a\u2028b\r\n\r\nc", lines=True) == [Record("a\u2028b"), Record("c")]


def test_a_folder_is_read_in_natural_order(saved, tmp_path, caplog):
    for name in "10.txt", "2.txt", "sub/1.txt", ".hidden.txt", "scan.pdf":
        saved(f"in/{name}", name)
    assert [record.meta["id"] for record in formats.read(tmp_path / "in")] == ["2.txt", "10.txt", "sub/1.txt"]
    assert "scan.pdf" in caplog.text


@pytest.mark.parametrize(
    "data", [b'{"text": "a"}', b"a", gzip.compress(b"a"), b"text,\na,", workbook(A=[["text"], ["a"]])]
)
def test_standard_input(data, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert list(formats.read("-")) == [Record("a")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"some words " * 99)[:-9], "cut off"),
        (zipped({"a.txt": "a"})[:-9], "not a readable zip"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Save it as"),
        (zipped({"a.zip": zipped({"a.txt": "a"})}), "inside an archive"),
        (random.Random(0).randbytes(3000), "not a text file"),
        (b"%PDF-1.7\n", "not a text file"),
        (b"\x89PNG" + bytes(99), "not a text file"),
    ],
    ids=lambda value: "",
)
def test_other_files_are_refused(content, message, read):
    with pytest.raises(InputError, match=message):
        read("a.txt", content)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED", 10_000)
    for content in gzip.compress(b"a\n" * 10**6), zipped({"a.txt": "a\n" * 10**6}):
        with pytest.raises(InputError, match="unpack"):
            read("a.txt", content)
    monkeypatch.setattr(limits, "LONGEST_PIECE", 1000)
    for name, start in ("a.txt", ""), ("a.jsonl", '{"text": "'), ("a.conll", ""), ("a.csv", "text\n"):
        with pytest.raises(InputError, match="over the limit"):
            read(name, start + "a" * 2000)


def test_a_missing_file_is_found_before_any_is_read(saved):
    with pytest.raises(FewtagError, match=r"gone\.txt"):
        next(formats.read([saved("a.txt", "a"), "gone.txt"]))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1,2-diol;X\nDorrow, Pike;Y\n", [["1,2-diol", "X"], ["Dorrow, Pike", "Y"]]),
        ('"a;b",X\n\nc,Y\n', [["a;b", "X"], [], ["c", "Y"]]),
        ('X, "Dorrow, Pike"\nY, c\n', [["X", "Dorrow, Pike"], ["Y", "c"]]),
        ("Upper Olvenna\nTarnwick\n", [["Upper Olvenna"], ["Tarnwick"]]),
        ("Names, by Mira\na;X\nb;Y\n", [["Names, by Mira"], ["a", "X"], ["b", "Y"]]),
    ],
)
def test_rows(content, rows, saved, table_rows):
    assert table_rows(saved("terms", content)) == rows


def test_a_pandas_column_or_table_holds_texts():
    import pandas

    frame = pandas.DataFrame({"text": ["Mira left. " * 99, None], "n": [1, None]})
    assert list(formats.read(frame["text"])) == [Record(frame["text"][0]), Record("")]
    assert [record.meta for record in formats.read(frame)] == [{"n": 1}, {"n": None}]
    assert fewtag.train(frame["text"], terms={"PER": ["Mira"]}, encoder="none").labels == ["PER"]
    with pytest.raises(InputError, match="give texts as"):
        fewtag.train(frame["text"][0], terms={"PER": ["Mira"]}, encoder="none")


@pytest.mark.parametrize("column", [list, tuple, lambda texts: pyarrow.array(texts).to_numpy(zero_copy_only=False)])
def test_sentences_in_any_sequence_are_texts_and_a_mistyped_path_is_not(column):
    texts = ["Mira left the harbour", "他昨天去了北京。", "OK"]
    assert [record.text for record in formats.read(column(texts))] == texts
    for missing in "notes from the last meeting.txt", "old notes":
        with pytest.raises(InputError, match="no such file"):
            list(formats.read(column([missing, missing])))


def test_a_reader_notes_what_it_chose_and_what_else_there_is(saved, caplog):
    sheets = {"About": [["note"], ["By Mira."]], "Data": [["id", "body"], *enumerate(TEXTS)]}
    reader, path = formats.Reader(None), saved("a.xlsx", workbook(**sheets))
    assert [record.text for record in reader.records(path)] == TEXTS
    chosen = {"sheets": ["About", "Data"], "sheet": "Data", "columns": ["id", "body"], "text_column": "body"}
    assert reader.changes.chosen == chosen and "'About'" in caplog.text
    assert list(formats.read(path, formats.ReadOptions(sheet="About"))) == [Record("By Mira.")]


@pytest.mark.parametrize("delimiter", "\t,;")
def test_stray_quotation_marks_merge_no_rows_however_far_down(delimiter, read):
    texts = [*["Calm"] * 300, '"We will win', "It is wet.", 'A screen of 12"', '"Stop" she said', "Last"]
    content = "".join(f"p{number}{delimiter}{text}\n" for number, text in enumerate(texts))
    assert [record.text for record in read("a.csv", f"id{delimiter}text\n{content}")] == texts


def test_stray_quotation_marks_merge_no_rows_that_have_dates_in_place_of_ids(read):
    records = read("a.csv", 'text,day\n"We will win,2020-01-09\nA screen of 12",2020-01-10\n')
    assert [record.text for record in records] == ['"We will win', 'A screen of 12"']


def test_a_cell_of_several_lines_with_a_comma_on_each_stays_one_cell(read):
    assert [each.text for each in read("a.csv", 'id,text\n1,"Hello\nDear Jo, hi"\n')] == ["Hello\nDear Jo, hi"]


@pytest.mark.parametrize("shape", [lambda texts: texts, lambda texts: pyarrow.ListArray.from_arrays([0, 1000], texts)])
def test_a_parquet_file_of_one_value_repeated_is_refused_before_it_is_unpacked(shape, tmp_path):
    texts = pyarrow.DictionaryArray.from_arrays([0] * 1000, ["a " * 500_000])
    pyarrow.parquet.write_table(
        pyarrow.table({"text": shape(texts)}), tmp_path / "a", compression="zstd", store_schema=False
    )
    with pytest.raises(InputError, match="unpacks"):
        next(formats.read(tmp_path / "a"))


def test_a_styled_cell_far_to_the_right_does_not_widen_the_rows(tmp_path, table_rows):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1"].font = "text", openpyxl.styles.Font(bold=True)
    book.save(tmp_path / "a.xlsx")
    assert table_rows(tmp_path / "a.xlsx") == [["text"]]


def test_a_space_after_each_separator_is_no_part_of_the_text(read):
    records = read("a.csv", 'id, text\n1,"Late, again."\n2, On time.\n')
    assert [record.text for record in records] == ["Late, again.", "On time."]


def test_parquet_strings_stored_as_differences_count_at_their_full_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED", 10**6)
    maps = pyarrow.array([[("a", "b")]] * 100, pyarrow.map_(pyarrow.string(), pyarrow.string()))
    settings = {"use_dictionary": ["m"], "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}
    for name, text in ("small", "a "), ("large", "a " * 50_000):
        pyarrow.parquet.write_table(pyarrow.table({"text": [text] * 100, "m": maps}), tmp_path / name, **settings)
    assert len(list(formats.read(tmp_path / "small"))) == 100
    with pytest.raises(InputError, match="unpacks"):
        next(formats.read(tmp_path / "large"))


@pytest.mark.parametrize(
    "content",
    [
        "It was calm, said Mira.\nThe ferry left at noon on Monday, she said.\n",
        "1,Mira left the port, at last.\n2,The sea was calm.\n",
        "id,text,who\n1,Mira left, at last.,\n",
    ],
)
def test_an_unquoted_comma_never_cuts_a_text_short(content, read):
    with pytest.raises(InputError, match="belongs to no column"):
        read("a.csv", content)
