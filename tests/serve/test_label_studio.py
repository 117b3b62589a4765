import pytest
from fastapi.testclient import TestClient

import fewtag
from fewtag.server.service import label_studio, live
from fewtag.server.service.answers import Answers
from fewtag.server.service.app import create_app

TEXT = "🎉 Mira Okonedo flew to Marenland."
OTHER_NAMES = """
<View>
  <Text name="title" value="$title"/><Text name="body" value="$page.body"/>
  <Choices name="mood" toName="title"><Choice value="PER"/></Choices>
  <Labels name="who" toName="body"><Label value="A person" alias="PER"/></Labels>
</View>
"""


def region(start, end, label, to_name="story"):
    return {"type": "labels", "to_name": to_name, "value": {"start": start, "end": end, "labels": [label]}}


def predict(http, config, *data):
    return http.post("/predict", json={"tasks": [{"data": each} for each in data], "label_config": config})


@pytest.fixture
def project(tmp_path, demo):
    with fewtag.new(tmp_path / "project", demo / "news.jsonl", terms=demo / "terms.csv", encoder="none") as project:
        yield project


@pytest.fixture
def untrained(project):
    app = create_app(live.LiveModel(lambda: None), Answers(project, retrain=lambda: None))
    return TestClient(app, base_url="http://127.0.0.1")


@pytest.fixture
def event(config):
    def event(action, result=(), annotation=7, text=TEXT, created_at="2027-01-01", cancelled=False):
        return {
            "action": action,
            "project": {"id": 1, "created_at": created_at, "label_config": config},
            "task": {"id": 3, "data": {"text": text}},
            "annotation": {"id": annotation, "result": list(result), "was_cancelled": cancelled, "completed_by": 1},
        }

    return event


def answered(project):
    """The names that a person marked in TEXT, or None while it is unknown."""
    for record in project.exports.training_records():
        if record.text == TEXT and record.judged():
            return [(TEXT[span.start : span.end], span.label) for span in record.spans]
    return None


def test_predictions_follow_the_config(http, config):
    sure, doubtful, empty = predict(
        http, config, {"text": TEXT}, {"$undefined$": "Zorp Vex Quabble"}, {"text": ""}
    ).json()["results"]
    assert [(r["from_name"], r["to_name"], r["value"]["text"], r["value"]["labels"]) for r in sure["result"]] == [
        ("entities", "story", "Mira Okonedo", ["PER"]),
        ("entities", "story", "Marenland", ["LOC"]),
    ]
    assert 0 < doubtful["score"] < sure["score"] <= empty["score"] == 1
    assert sure["model_version"] == http.post("/setup", json={"schema": config}).json()["model_version"]
    [only] = predict(http, OTHER_NAMES, {"title": "", "page": {"body": TEXT}}).json()["results"][0]["result"]
    assert (only["from_name"], only["to_name"], only["value"]["start"]) == ("who", "body", 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</View>", "", "not valid XML"),
        ("<View>", "<!DOCTYPE View><View>", "DOCTYPE"),
        ("<Text ", "<Image ", "needs a <Text>"),
        ("<Text ", '<Text valueType="url" ', "fetches no URL"),
        ('<Label value="ORG"/>', "", "lacks ORG"),
        ("</Labels>", '<Label value="DATE"/></Labels>', "project lacks: DATE"),
    ],
)
def test_an_unsuitable_config_is_refused(untrained, config, event, project, caplog, old, new, cause):
    assert cause in untrained.post("/setup", json={"schema": config.replace(old, new)}).json()["detail"]
    assert cause in caplog.text
    submitted = event("ANNOTATION_CREATED")
    submitted["project"]["label_config"] = config.replace(old, new)
    assert untrained.post("/webhook", json=submitted).status_code == 400
    assert answered(project) is None


def test_answers_mirror_annotations(untrained, event, project):
    def after(body):
        assert untrained.post("/webhook", json=body).status_code == 201
        return answered(project)

    created = event("ANNOTATION_CREATED", [region(2, 14, "PER"), region(23, 32, "LOC", to_name="title")])
    assert after(created) == after(created) == [("Mira Okonedo", "PER")]
    assert after(event("ANNOTATION_UPDATED", [region(23, 32, "LOC")])) == [("Marenland", "LOC")]
    assert after(event("ANNOTATION_UPDATED")) == []
    assert after(event("ANNOTATION_DELETED", created_at="another installation")) == []
    assert after(event("ANNOTATION_UPDATED", cancelled=True)) is None
    for deletion in (
        event("ANNOTATION_DELETED"),
        {"action": "ANNOTATIONS_DELETED", "project": created["project"], "annotations": [{"id": 7}]},
        {"action": "TASKS_DELETED", "project": created["project"], "tasks": [{"id": 3}]},
    ):
        assert after(created) == [("Mira Okonedo", "PER")]
        assert after(deletion) is None
    in_bulk = created | {"action": "ANNOTATIONS_CREATED", "task": [created["task"]], "annotation": [{"id": 8}]}
    assert after(in_bulk) is None


@pytest.mark.parametrize("bad", [region(2, 99, "PER"), region(2, 14, "DATE")])
def test_a_bad_annotation_changes_nothing(untrained, event, project, bad):
    untrained.post("/webhook", json=event("ANNOTATION_CREATED", [region(2, 14, "PER")]))
    assert untrained.post("/webhook", json=event("ANNOTATION_UPDATED", [bad])).status_code == 400
    assert answered(project) == [("Mira Okonedo", "PER")]
    assert sorted(project.labels) == ["LOC", "ORG", "PER"]


def test_the_test_sample_gets_no_suggestions(model, config, tmp_path):
    served = live.LiveModel(lambda: live.Location(model, draft=True))
    served.refresh()
    with fewtag.Project.create(tmp_path, [{"text": TEXT}, {"text": f"{TEXT} Twice."}], labels=["PER"]) as project:
        project.sample.grow(1)
        http = TestClient(create_app(served, Answers(project, retrain=lambda: None)), base_url="http://127.0.0.1")
        results = predict(http, config, {"text": TEXT}, {"text": f"{TEXT} Twice."}).json()["results"]
    assert sorted(bool(each["result"]) for each in results) == [False, True]
    assert results[0]["model_version"].endswith("-draft")


def test_a_suggestion_from_before_the_draw_does_not_label_the_test_sample(project, untrained, event):
    project.sample.grow(1)
    text = project.sample.records()[0].text
    for origin, labelled in (("prediction", 0), ("manual", 1)):
        marked = region(0, len(text.split()[0]), "PER") | {"origin": origin}
        untrained.post("/webhook", json=event("ANNOTATION_UPDATED", [marked], text=text)).raise_for_status()
        assert project.status().test_labelled == labelled


def test_before_the_first_model(untrained, config, monkeypatch):
    monkeypatch.setattr(live, "FIRST_MODEL_SECONDS", 0)
    assert untrained.get("/health").json() == {"status": "UP", "model_version": None}
    assert untrained.post("/setup", json={"schema": config}).status_code == 200
    assert untrained.post("/tag", json={"text": TEXT}).status_code == 503


def test_a_failure_to_train_is_reported(caplog):
    failing = live.LiveModel(lambda: None)
    with failing.watching(lambda: "The disk is full."):
        reply = TestClient(create_app(failing), base_url="http://127.0.0.1").post("/tag", json={"text": TEXT})
    assert reply.status_code == 503
    assert "The disk is full." in reply.json()["detail"]
    assert caplog.text.count("The disk is full.") == 1


def test_a_served_project_learns_from_annotations(connect, project, config, event, eventually):
    text = "They sailed to quorn bay. They slept at quorn bay. They left quorn bay."
    marks = [region(start, start + 9, "LOC") for start in (15, 40, 61)]
    with connect(project.path) as http:

        def names():
            return {r["value"]["text"] for r in predict(http, config, {"text": text}).json()["results"][0]["result"]}

        eventually(lambda: http.get("/health").json()["model_version"])
        assert "quorn bay" not in names()
        assert http.post("/webhook", json=event("ANNOTATION_CREATED", marks, text=text)).json() == {"status": "stored"}
        eventually(lambda: "quorn bay" in names())


def test_many_tasks_get_what_there_was_time_for(http, config, monkeypatch):
    tasks = [{"text": "Mira Okonedo left.", "notes": "x" * 1700}] * 10_001
    monkeypatch.setattr(label_studio, "PREDICT_SECONDS", float("inf"))
    assert all(each["result"] for each in predict(http, config, *tasks).json()["results"])
    monkeypatch.setattr(label_studio, "PREDICT_SECONDS", 0)
    results = predict(http, config, *tasks).json()["results"]
    assert (len(results), results[-1]) == (10_001, []) and results[0]["result"]
