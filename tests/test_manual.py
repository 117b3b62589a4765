"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from typer.testing import CliRunner

import fewtag
from fewtag import formats
from fewtag.cli import app
from fewtag.tagger import read_card

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def recipes(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_without_encoder(line):
    words = shlex.split(line)[1:]
    result = CliRunner().invoke(app, words + ["--encoder", "none"] * (words[0] in ("train", "new")))
    assert result.exit_code == 0, (line, result.output, result.exception)
    return result.stdout


def test_the_readme(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, tests = recipes("../README.md", "sh")
    for line in first.split("&&")[1:]:
        run_without_encoder(line)
    found = {name for names in read_card("demo/model")["new_names"].values() for name in names}
    assert "Lisvarn" in found and "Lisvarn" not in Path("demo/terms.csv").read_text()
    exec(recipes("../README.md", "python")[0], {})
    assert "Lisvarn LOC" in capsys.readouterr().out
    assert {each.strip() for each in tests.split("&&")} <= set((ROOT / ".ci/run").read_text().splitlines())


def test_the_readme_shows_only_right_names(tmp_path):
    labelled = formats.read(fewtag.example(tmp_path) / "news-labelled.jsonl")
    gold = {(span.label, record.text[span.start : span.end]) for record in labelled for span in record.spans}
    lines = re.findall(r"New (\w+): (.*), \.\.\.", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert lines and {(label, name) for label, names in lines for name in names.split(", ")} <= gold


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_its_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.is_file(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text(encoding="utf-8")))
    assert linked >= {page.name for page in (ROOT / "docs").glob("*.md")}


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    in_the_table = re.findall(r"\| `(fewtag .*)` \|", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
    for line in "".join(recipes("tutorial.md", "sh")).splitlines() + in_the_table:
        if line.startswith("cd "):
            monkeypatch.chdir(line.removeprefix("cd "))
        elif line.split()[1] not in ("label", "serve"):  # They run until stopped, and have tests of their own.
            run_without_encoder(line)
    _, evaluation = fewtag.status("project")
    assert evaluation.labelled == 8 and evaluation.model.f1 > evaluation.terms.f1
    assert len(Path("labelled.jsonl").read_text(encoding="utf-8").splitlines()) == 34
    header, *mentions = openpyxl.load_workbook("mentions.xlsx").active.values
    assert len({row[header.index("id")] for row in mentions}) == 42


def test_the_python_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in recipes("python.md", "python"):
        exec(block, names)
    assert "Amara Quessette PER 0 15" in capsys.readouterr().out
    assert names["mentions"]["entity"].to_dict() == {10: "Tarnwick", 30: "Amara Quessette"}
    assert names["scores"].f1 > 50
    assert any(record.spans for record in names["matches"]) and "Port Ansel" in names["new"]
    assert names["project"].words_judged() > 0
    assert names["crf"].predict([names["address"]]) == [["number", "street", "street", "town"]]
    assert names["known"] == names["y"]
    assert [entity.text for entity in names["doc"].ents] == ["Amara Quessette", "Tarnwick"]


def test_the_models_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in recipes("models.md", "sh")[0].splitlines():
        assert CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False).exit_code == 0
    exec(recipes("models.md", "python")[0], {})
    card = read_card("demo/model")
    assert card["labels"] == ["LOC", "ORG", "PER"] and card["scores"]["f1"] > 50
    assert {"evidence", "encoder"} <= card.keys()
