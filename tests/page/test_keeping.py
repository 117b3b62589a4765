"""No label is lost or changed unseen. What counts is what reaches the project."""

import pytest
from playwright.sync_api import expect

from fewtag import Record, Span
from fewtag.lexicon import Term
from fewtag.project.store.queue import TermProposal

STORY = "Mira Oske left Tarnwick for Lake Orrin on Monday."
TRIP = [
    (1, "Mira Oske left", {"Mira Oske": "PER"}),
    (1, "Tarnwick for", {"Tarnwick": "PER"}),
    (1, "Lake Orrin", {}),
    (1, "on Monday.", {"Monday": "LOC"}),
]


@pytest.fixture
def tab(visit, project_of):
    opened = visit(project_of(STORY, questions=TRIP))
    opened.ready()
    return opened


def test_a_correction_outlasts_undoing_past_it_and_leaving_the_view(tab):
    tab.press("Enter 2 Enter Enter u u u")
    tab.asks("Mira Oske left")
    assert tab.stored() == []
    tab.press("Enter")
    tab.go("Search")
    tab.go("Label")
    tab.shows("Mira Oske:PER", "Tarnwick:LOC")
    tab.press("Enter")
    assert tab.stored() == ["Mira Oske:PER", "Tarnwick:LOC"]
    tab.go("Terms")
    tab.go("Label")
    tab.ready()
    tab.press("u")
    assert tab.stored() == ["Mira Oske:PER"]


def test_redo_does_again_what_was_undone(tab):
    tab.press("2 Control+z")
    tab.shows("Mira Oske:PER")
    tab.press("Control+Shift+Z Enter Control+z Control+y")
    tab.asks("Tarnwick for")
    assert tab.stored() == ["Mira Oske:LOC"]


@pytest.mark.parametrize("offline", [False, True])
def test_a_name_marked_beyond_the_highlight_shows_in_the_next_question(tab, offline):
    tab.connect(not offline)
    tab.button("LOC").click()
    tab.word("Tarnwick").click()
    tab.press("Enter")
    tab.asks("Tarnwick for")
    tab.shows("Mira Oske:PER", "Tarnwick:LOC")
    tab.press("Enter")
    tab.connect(True)
    assert tab.stored() == ["Mira Oske:PER", "Tarnwick:LOC"]


def test_what_a_second_tab_stores_shows_in_the_first(tab):
    other = tab.another()
    other.ready()
    other.press("2 Enter")
    tab.shows("Mira Oske:LOC")
    tab.press("Enter")
    assert tab.stored() == ["Mira Oske:LOC"]


def test_an_answer_leaves_alone_what_the_page_never_showed(tab):
    tab.connect(False)
    tab.press("Enter Enter")
    tab.project.answers.add(1, [(0, 9), (15, 23)], [Span(0, 4, "LOC")])
    tab.connect(True)
    assert tab.stored() == ["Mira:LOC"]
    expect(tab.locator("#alerts p")).to_have_count(2)
    tab.button("Look").last.click()
    tab.ready()
    tab.press("2 Enter")
    assert tab.stored() == ["Mira:LOC", "Tarnwick:LOC"]


def test_a_click_on_a_saved_name_in_the_context_takes_all_of_it(tab):
    tab.press("Enter")
    tab.word("Oske").click()
    tab.press("Enter")
    assert tab.stored() == ["Mira Oske:PER", "Tarnwick:PER"]
    tab.word("Oske").click()
    tab.button("LOC").click()
    tab.word("Tarnwick").click()
    tab.press("x Enter")
    assert tab.stored() == ["Mira Oske:LOC"]


def test_a_double_click_answers_one_question(tab):
    tab.button("Accept").dblclick()
    tab.button("Skip").dblclick()
    tab.asks("Lake Orrin")
    tab.saved()
    assert (tab.project.status().answers, tab.project.status().skipped) == (1, 1)


def test_the_lit_label_is_the_one_that_marks(tab):
    tab.button("LOC").click()
    tab.drag("Lake", "Orrin")
    tab.button("PER").click()
    tab.shows("Mira Oske:PER", "Lake Orrin:LOC")
    tab.word("Orrin").click()
    expect(tab.locator("button.label[aria-pressed=true]")).to_contain_text("PER")
    tab.word("Tarnwick").click()
    tab.shows("Mira Oske:PER", "Tarnwick:PER", "Lake Orrin:LOC")


def test_escape_then_enter_accepts_as_shown(tab):
    tab.press("2 Escape Enter")
    assert tab.stored() == ["Mira Oske:LOC"]


def test_dragging_inside_a_suggestion_shortens_it(tab):
    tab.button("LOC").click()
    tab.drag("Oske", "Oske")
    tab.press("Enter")
    assert tab.stored() == ["Oske:PER"]


def test_label_on_a_search_hit_marks_it_and_keeps_what_is_there(visit, project_of):
    tab = visit(project_of("In Saltby now.", "To Saltby.", "Ask Mira."), "search")
    tab.search("Saltby")
    tab.button("Decide all at once").click()
    tab.see_occurrences()
    tab.press("2 Enter")
    tab.button("Label").first.click()
    tab.shows("Saltby:LOC")
    tab.press("Enter")
    tab.label_hit("mir")
    tab.press("Enter")
    assert [tab.stored(number) for number in (1, 2, 3)] == [["Saltby:LOC"], ["Saltby:LOC"], ["Mira:PER"]]
    tab.go("Team")
    tab.go("Search")
    expect(tab.locator(".entry mark")).to_have_text("Mira")


def test_closing_a_dialog_with_edits_asks_first(visit, project_of):
    tab = visit(project_of(STORY), "search")
    tab.label_hit("Mira")
    tab.press("Shift+ArrowRight Escape")
    tab.button("Cancel").click()
    tab.button("Accept").click()
    assert tab.stored() == ["Mira Oske:PER"]


def test_accept_all_spares_earlier_labels_and_longer_terms(visit, project_of):
    texts = ["To Paris.", "Paris sang.", "Paris Hilton sang.", "Plaster of Paris dries."]
    project = project_of(*texts, terms=[Term("Paris Hilton", "PER"), Term("Paris", "LOC", id="Q90")])
    project.answers.add(2, [], [Span(0, 5, "PER")])
    tab = visit(project, "terms")
    tab.look_up("Paris")
    expect(tab.locator(".occurrences .note")).to_have_text(["Marked PER", "In the term “Paris Hilton”"])
    tab.press("ArrowDown ArrowDown ArrowDown x")
    expect(tab.locator(".guidance")).to_contain_text("The term list keeps it as LOC. 1 earlier answer that differs")
    tab.button("Accept 1 of 4").dblclick()
    assert [tab.stored(number) for number in (1, 2, 3, 4)] == [["Paris:LOC"], ["Paris:PER"], [], []]
    assert project.terms.listed("Paris") == [Term("Paris", "LOC", id="Q90")]

    tab.look_up("Paris")
    tab.button("Change them too").click()
    tab.press("Enter")
    assert tab.stored(2) == ["Paris:LOC"]


def test_accept_says_how_many_occurrences_have_been_in_sight(visit, project_of):
    project = project_of(*(f"Day {day} in Saltby." for day in range(30)))
    tab = visit(project, "search")
    tab.search("Saltby")
    tab.button("Decide all at once").click()
    accept = tab.button("of 30")
    seen = int(accept.text_content().split()[1])
    accept.click()
    tab.saved()
    assert 0 < project.status().answers == seen < 20
    assert project.terms.listed("Saltby") == [Term("Saltby", "PER")]


def test_a_change_of_mind_about_a_string_changes_the_list_and_the_names(visit, project_of):
    project = project_of("Ask who is at the WHO.", "In Saltby now.", terms=[Term("WHO", "LOC")])
    tab = visit(project, "terms")
    tab.look_up("who")
    tab.press("n")
    tab.look_up("Saltby")
    tab.press("2 Enter")
    tab.look_up("Saltby")
    tab.press("1")
    expect(tab.locator(".guidance")).to_contain_text("The term list changes from LOC to PER. The decision for LOC")
    tab.press("Enter")
    assert tab.stored(2) == ["Saltby:PER"]
    assert {term for term, _ in project.terms.entries()} == {
        Term("WHO", "LOC"),
        Term("who", "O"),
        Term("Saltby", "PER"),
    }


def test_undo_after_all_occurrences_takes_back_the_decision(visit, project_of):
    project = project_of("In Saltby now.", "To Saltby.", questions=[(1, "In Saltby", {"Saltby": "PER"})])
    tab = visit(project)
    tab.ready()
    tab.press("a")
    tab.see_occurrences()
    tab.press("2 Enter")
    tab.shows("Saltby:LOC")
    assert tab.stored(2) == ["Saltby:LOC"]
    tab.press("u")
    tab.shows("Saltby:PER")
    assert (tab.stored(2), project.terms.entries()) == ([], [])


def test_undoing_a_correction_shows_what_stands_again(visit, project_of):
    project = project_of(Record(STORY))
    project.answers.add(1, [(0, 14)], [Span(0, 4, "LOC")])
    project.answers.add(1, [(0, 14)], [Span(0, 9, "PER")])
    tab = visit(project, "answers")
    tab.button("Undo").click()
    expect(tab.locator(".entry")).to_contain_text("Another answer stands")
    expect(tab.locator(".entry mark")).to_have_text("Mira")
    assert tab.stored() == ["Mira:LOC"]


def test_an_answer_whose_reply_is_lost_is_stored_once(tab):
    tab.fail("answers", faults := iter(["lost reply", "lost reply", None]))
    tab.press("Enter")
    tab.saved()
    assert not list(faults)
    assert tab.project.status().answers == 1


def test_after_a_full_disk_answers_arrive_in_the_order_given(tab):
    tab.fail("answers", [400])
    tab.press("Enter")
    expect(tab.locator("#alerts")).to_contain_text("Disk full.")
    tab.word("Mira").click()
    tab.press("2 Enter")
    expect(tab.locator("#alerts")).to_contain_text("2 answers could not be saved")
    tab.button("Try again").click()
    assert tab.stored() == ["Mira Oske:LOC", "Tarnwick:PER"]


def test_guidance_that_was_not_saved_is_kept_and_says_so(visit, project_of):
    tab = visit(project_of(STORY), "project")
    tab.fail("guidance", [400])
    tab.get_by_label("Guidance for LOC").fill("Towns and rivers.")
    tab.press("Tab")
    expect(tab.locator("#saving")).to_have_text("Not saved")
    tab.button("Try again").click()
    tab.saved()
    assert tab.project.guidance()["LOC"] == "Towns and rivers."


def test_a_proposal_that_arrives_while_typing_does_not_take_the_enter(visit, project_of):
    project = project_of("In Saltby now.", "Ask Mira.")
    tab = visit(project, "terms")
    tab.get_by_label("A string to decide").fill("Mira")
    with project.writing():
        project._store.queue.propose([TermProposal("Saltby", "LOC", 0.9, 1, [(1, 3, 9)])])
    expect(tab.button("Accept all")).to_be_enabled()
    tab.press("Enter")
    expect(tab.locator(".decision-title h2")).to_have_text("Mira")
    assert tab.stored() == []


def test_a_correction_outlasts_a_renaming(tab):
    tab.press("Enter 2")
    tab.saved()
    tab.project.rename_label("PER", "PERSON")
    tab.shows("Mira Oske:PERSON", "Tarnwick:LOC")
    tab.press("Enter")
    assert tab.stored() == ["Mira Oske:PERSON", "Tarnwick:LOC"]


def test_a_correction_follows_its_own_label_into_a_merge_and_out_of_it(tab):
    tab.press("2 Enter")
    tab.saved()
    tab.project.add(labels=["PLACE"])
    merge = tab.project.rename_label("LOC", "PLACE")
    tab.shows("Mira Oske:PLACE", "Tarnwick:PER")
    tab.press("u")
    tab.shows("Mira Oske:PLACE")
    tab.project.undo(merge)
    tab.shows("Mira Oske:LOC")
    tab.project.rename_label("LOC", "TOWN")
    tab.shows("Mira Oske:TOWN")
    tab.press("Enter")
    assert tab.stored() == ["Mira Oske:TOWN"]


def test_a_decision_leaves_alone_an_occurrence_that_was_answered_meanwhile(visit, project_of):
    tab = visit(project_of("In Saltby now.", "To Saltby."), "terms")
    tab.look_up("Saltby")
    tab.project.answers.add(1, [], [Span(3, 9, "LOC")])
    tab.press("Enter")
    assert (tab.stored(1), tab.stored(2)) == (["Saltby:LOC"], ["Saltby:PER"])
    expect(tab.locator("#alerts")).to_contain_text("answered elsewhere")


def test_a_search_replaces_one_that_is_still_pending(visit, project_of):
    tab = visit(project_of("Mira left Tarnwick."), "search")
    tab.route("**/api/search?text=Mira*", lambda route: None)  # It is never answered.
    tab.get_by_label("Words to find").fill("Mira")
    tab.press("Enter")
    tab.search("Tarnwick")
    expect(tab.locator(".entry .range")).to_have_text("Tarnwick")
