"""The page in a real browser. What counts is what reaches the project."""

import re
import zipfile
from urllib.parse import urlsplit

from playwright.sync_api import expect

import fewtag
from fewtag import Project, Record, Span, formats
from fewtag.api.example import EXAMPLE_FOLDER
from fewtag.project.store.queue import TermProposal

STORY = "Mira Oske left Tarnwick for Lake Orrin on Monday."


def change_first_answer(tab):
    tab.button("Change").first.click()
    tab.ready()


def test_from_nothing_to_a_tagger_with_the_server_killed_midway(command, new_tab, tmp_path):
    server, address = command(tmp_path / "new")
    tab = new_tab(address)
    tab.get_by_label("Text files").set_input_files(EXAMPLE_FOLDER / "news.jsonl")
    tab.button("Start labelling").click()
    expect(tab.locator(".problem")).to_contain_text("There is no label")
    tab.get_by_label("Term list", exact=True).set_input_files(EXAMPLE_FOLDER / "terms.csv")
    tab.get_by_label("Label", exact=True).first.fill("RIVER")
    tab.get_by_label("Examples").first.fill("Ennet, Calder")
    tab.button("Start labelling").click()
    expect(tab.locator("button.label")).to_have_count(4)
    tab.press("Enter")
    tab.saved()

    server.kill()
    server.wait()
    tab.press("Enter Enter")
    expect(tab.locator("#alerts")).to_contain_text("keeps 2 unsaved answers")
    tab.close()
    server, _ = command(tmp_path / "new", urlsplit(address).port)
    tab = tab.another(address)
    expect(tab.locator(".tally")).to_contain_text("3 answers")

    tab.go("Progress")
    expect(tab.locator(".download small").first).to_have_text(re.compile("draft|learning|Unzip"))
    with tab.expect_download() as download:
        tab.get_by_label("Download: Tagger").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "tagger")
    assert "RIVER" in fewtag.load(tmp_path / "tagger").labels
    server.terminate()
    assert server.wait() == 0
    with Project.open(tmp_path / "new") as project:
        assert project.status().answers == 3


def test_accept_skip_and_undo(visit, news):
    first, second = news.next_questions(count=2)
    tab = visit(news)
    asked = tab.locator(".range")
    expect(asked).to_have_text(news.documents.get(first.document, first.start, first.end).text)
    expect(tab.locator(".spans .sure")).to_have_count(len(first.spans))
    tab.press("Enter s")
    tab.saved()
    assert (news.status().answers, news.status().skipped) == (1, 1)
    stored = news.documents.get(first.document).spans
    assert stored == [Span(span.start, span.end, span.label) for span in first.spans]

    tab.press("u")
    expect(asked).to_have_text(news.documents.get(second.document, second.start, second.end).text)
    tab.press("u")
    tab.saved()
    assert (news.status().answers, news.status().skipped) == (0, 0)

    tab.keyboard.down("Enter")
    tab.keyboard.down("Enter")  # Held, so that it repeats.
    tab.keyboard.up("Enter")
    tab.saved()
    assert news.status().answers == 1
    tab.press("?")
    expect(tab.get_by_role("dialog", name="Keys")).to_be_visible()


def test_a_question_on_screen_at_the_draw_is_not_taken_for_a_test_answer(visit, project_of):
    project = project_of(Record(STORY), Record("Tarnwick is cold."))
    project.models.train(draft=True)
    tab = visit(project)
    tab.locator(".range").first.wait_for()
    project.sample.grow(1)
    with tab.expect_request("**/api/answers") as sent:
        tab.press("Enter")
    tab.saved()
    assert sent.value.post_data_json["blind"] is False
    assert project.sample.records()[0].spans is None

    tab.get_by_role("link", name="Test", exact=True).click()
    expect(tab.locator(".tally")).to_contain_text("0 of 1")
    tab.ready()
    tab.press("Enter")
    expect(tab.locator(".tally")).to_contain_text("1 of 1")


def test_editing_by_keyboard(visit, project_of):
    project = project_of(Record(STORY, [Span(0, 4, "LOC"), Span(15, 27, "LOC"), Span(42, 48, "PER")]))
    tab = visit(project, "answers")
    change_first_answer(tab)
    tab.press("1 Shift+ArrowRight")  # Mira Oske, PER
    tab.press("Tab Shift+ArrowLeft")  # Tarnwick
    tab.press("Tab Backspace")  # not Monday
    tab.press("Shift+Space ] Shift+ArrowDown u Enter")  # Lake Orrin, LOC
    assert tab.stored() == ["Mira Oske:PER", "Tarnwick:LOC", "Lake Orrin:LOC"]


def test_a_name_dragged_in_the_context_leaves_the_text_between_unknown(visit, project_of):
    project = project_of(Record(STORY))
    tab = visit(project, "search")
    tab.label_hit("monda")
    tab.press("x")
    tab.drag("Oske", "Mira")
    tab.button("LOC").click()
    tab.word("Tarnwick").click()
    tab.press("Enter")
    assert tab.stored() == ["Mira Oske:PER", "Tarnwick:LOC"]
    assert project.documents.get(1).judged == [(0, 9), (15, 23), (42, 48)]


def test_offsets_are_exact_in_any_script(visit, project_of):
    noise = "👩🏽‍🔬 𝒳 e\u0301\r\n" * 60
    cases = [
        (f"{noise}met Rene\u0301e Zoe\u0308 🇪🇸 there", "there", "Rene\u0301e", "Zoe\u0308", "Rene\u0301e Zoe\u0308"),
        ("😀他住在𠮷野市很久", "很", "𠮷", "市", "𠮷野市"),
        ("😀 זרח נסע אל תל אביב ביום 3", "ביום", "תל", "אביב", "תל אביב"),
        ("سافرت لَيْلَى حسن إلى Tarnwick أمس", "أمس", "لَيْلَى", "حسن", "لَيْلَى حسن"),
    ]
    project = project_of(*(Record(text) for text, *_ in cases), Record("😀 어제 김민수가 왔다"))
    tab = visit(project, "search")
    for document, (_, query, first, last, name) in enumerate(cases, 1):
        tab.label_hit(query)
        tab.press("x")
        tab.drag(first, last)
        tab.press("Enter")
        assert tab.stored(document) == [f"{name}:PER"]

    tab.label_hit("왔다")
    tab.press("x")
    box = tab.word("김민수가").bounding_box()
    middle = box["y"] + box["height"] / 2
    tab.keyboard.down("Alt")
    tab.mouse.move(box["x"] + box["width"] / 8, middle)
    tab.mouse.down()
    tab.mouse.move(box["x"] + box["width"] * 3 / 8, middle)
    tab.mouse.up()
    tab.keyboard.up("Alt")
    expect(tab.locator(".text mark")).to_have_text("김민")
    tab.press("Alt+Shift+ArrowRight Enter")
    assert tab.stored(5) == ["김민수:PER"]


def test_a_million_characters_are_sent_and_laid_out_in_parts(visit, project_of):
    half = "The 🚢 ferry was late again.\n" * 18_000
    project = project_of(Record(f"{half}Mira waited. {half}"))
    tab = visit(project, "search")
    tab.label_hit("Mira")
    assert len(tab.locator(".text").text_content()) < 1000
    tab.press("ArrowUp ArrowDown 1 d")
    expect(tab.locator(".document mark")).to_be_in_viewport()
    assert tab.locator(".document").evaluate("node => [...node.textContent].length") == project.documents.get(1).length
    assert tab.locator(".document *").count() < 1000


def test_markup_stays_text(visit, project_of):
    markup = "<img src=x onerror=alert(1)>"
    project = project_of(Record(f"{markup} Mira", meta={"id": markup}), labels=[markup])
    project.set_guidance(markup, markup)
    project.answers.add(1, [(0, 33)], [Span(0, 28, markup)], person=markup)
    tab = visit(project, "answers")
    for view in ("Team", "Project", "Answers"):
        tab.get_by_role("link", name=view).click()
        expect(tab.locator("main")).to_contain_text(markup)
    change_first_answer(tab)
    for part in (".text mark", "button.label bdi", ".guidance", ".source"):
        expect(tab.locator(part)).to_have_text(markup)
    assert tab.locator("main img, dialog img").count() == 0


def test_deciding_a_string_once_and_undoing_it(visit, project_of):
    project = project_of(*(Record(text) for text in ("In Saltby now.", "Saltby Rovers won.", "To Saltby.")))
    tab = visit(project, "terms")

    tab.look_up("Saltby")
    tab.press("2 ArrowDown x Enter")
    assert [tab.stored(number) for number in (1, 2, 3)] == [["Saltby:LOC"], [], ["Saltby:LOC"]]
    assert (project.documents.get(2).judged, project.terms.entries()) == ([], [])

    tab.press("u")
    tab.ready()
    tab.press("n")
    assert tab.stored() == []
    assert [f"{term.text}:{term.label}" for term, _ in project.terms.entries()] == ["Saltby:O"]

    tab.get_by_role("link", name="Answers").click()
    tab.get_by_label("Order").select_option("terms")
    tab.button("Undo").click()
    tab.saved()
    assert project.terms.entries() == []


def test_reviewing_a_term_that_the_model_proposes(visit, project_of):
    project = project_of(*(f"The mayor Quill spoke {times} times." for times in range(2, 8)))
    with project.writing():
        project._store.queue.propose([TermProposal("Quill", "PER", 0.9, 6, [(1, 10, 15)])])
    tab = visit(project, "terms")
    expect(tab.locator(".decision-title")).to_contain_text("Quill6 occurrences")
    tab.see_occurrences()
    tab.press("Enter")
    tab.saved()
    assert [f"{term.text}:{term.label}" for term, _ in project.terms.entries()] == ["Quill:PER"]


def test_the_test_sample_has_no_suggestions_and_gives_a_score(visit, news):
    tab = visit(news, "test")
    tab.get_by_label("Documents").fill("3")
    tab.button("Set aside").click()
    expect(tab.locator(".range")).to_be_in_viewport(ratio=0.99)
    expect(tab.locator("mark")).to_have_count(0)
    tab.press("Space 1 Enter")
    expect(tab.locator(".tally")).to_contain_text("1 of 3")
    gold = list(formats.read(EXAMPLE_FOLDER / "news-labelled.jsonl"))
    for held in news.next_questions(count=5, test=True):
        news.answers.add(held.document, [(held.start, held.end)], gold[held.document - 1].spans)
    news.models.train()
    tab.get_by_role("link", name="Progress").click()
    expect(tab.locator(".tile strong").first).to_have_text(f"{news.sample.evaluation().model.f1:.1f}")
    expect(tab.locator(".chart circle")).to_have_count(len(news.sample.evaluation().curve))
    by_label, by_score = tab.locator("tbody").all()
    expect(by_label.locator("tr")).to_have_count(3)
    expect(by_score.locator("tr")).to_have_count(len(news.sample.evaluation().thresholds))
