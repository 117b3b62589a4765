"""Starting from the names of labels."""

import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from fewtag import Record
from fewtag.active.proposals import ranking

SMALL_ENCODER = ranking.ENGLISH
TEXTS = [
    f"The ferry to {city} was late, so we ate {fruit} on the quay."
    for city, fruit in zip(
        ["Oslo", "Lisbon", "Dublin", "Cairo", "Hanoi", "Lima", "Riga", "Tunis"] * 2,
        ["plums", "apples", "grapes", "lemons", "melons", "pears", "figs", "cherries", "limes", "dates"],
        strict=False,
    )
]


@pytest.fixture(autouse=True)
def one_small_model(monkeypatch):
    monkeypatch.setattr(ranking, "MULTILINGUAL", SMALL_ENCODER)
    monkeypatch.setattr(ranking.choice, "choose", lambda corpus: ranking.choice.MULTILINGUAL)


def test_a_project_with_no_list_opens_on_proposals_and_ticks_are_stored(project_of, visit):
    project = project_of(*TEXTS, labels=["city", "fruit"])
    tab = visit(project, "names")
    expect(tab.locator("main")).to_contain_text("set to use none")
    project.configure(encoder=SMALL_ENCODER)
    tab = tab.another(address := tab.url.partition("#")[0])
    cities = tab.get_by_role("region", name="city")
    expect(cities.get_by_role("checkbox")).to_have_count(5)
    first = cities.locator(".term").all_inner_texts()
    for name in first[:2]:
        cities.get_by_label(name, exact=True).check()
    cities.get_by_label(first[1], exact=True).uncheck()
    for label in ("fruit", "city", "fruit"):
        cities.get_by_label(f"Label of {first[2]}", exact=True).select_option(label)
    tab.get_by_label("An example of fruit").fill("<b>quince")
    tab.press("Enter")
    with tab.expect_response("**/api/name-proposals"):
        tab.button("Propose more").click()
    expect(cities.get_by_role("checkbox").first).to_be_visible()
    assert not set(first) & set(cities.locator(".term").all_inner_texts())
    assert {(term.text, term.label) for term, _ in project.terms.entries()} == {
        (first[0], "city"),
        (first[2], "fruit"),
        ("<b>quince", "fruit"),
    }
    expect(tab.another(address).locator("h1")).to_have_text("Label")


def test_proposals_follow_the_text_and_leave_out_the_test_sample(project_of, client_for):
    project = project_of("We flew to Oslo.", "We flew to Lisbon.", labels=["city"])
    client = client_for(project.path)
    project.configure(encoder=SMALL_ENCODER)

    def cities():
        return {row["term"] for row in client.post("/api/name-proposals", json={"shown": []}).json()} - {"flew"}

    assert cities() >= {"Oslo", "Lisbon"}
    project.remove(documents=[1])
    project.add([Record("We flew to Cairo.")])
    assert cities() & {"Oslo", "Lisbon", "Cairo"} == {"Lisbon", "Cairo"}
    project.sample.grow(1)
    assert len(cities() & {"Lisbon", "Cairo"}) == 1


def test_text_that_is_removed_while_it_is_read_leaves_no_vectors(project_of, client_for, monkeypatch, tmp_path):
    monkeypatch.setenv("FEWTAG_CACHE", str(tmp_path / "cache"))
    project = project_of("We flew to Oslo.", labels=["city"])
    client, encode = client_for(project.path), ranking.Encoder.encode
    project.configure(encoder=SMALL_ENCODER)

    def remove_and_encode(encoder, corpus):
        if not project.removals:
            project.remove(documents=[1])
        return encode(encoder, corpus)

    monkeypatch.setattr(ranking.Encoder, "encode", remove_and_encode)
    assert client.post("/api/name-proposals", json={"shown": []}).status_code == 200
    with closing(sqlite3.connect(tmp_path / "cache" / "vectors.sqlite")) as cache:
        assert cache.execute("SELECT count(*) FROM payloads").fetchone() == (0,)
