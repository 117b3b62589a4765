"""Label Studio's annotations, kept in step with a project's answers."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field

from fewtag import formats
from fewtag.errors import FewtagError
from fewtag.project import Project
from fewtag.server.service.label_config import TextField, text_field
from fewtag.server.service.limits import Text

_MOST_DELETIONS = 100_000  # Label Studio sends 5,000 at a time.


class Identified(BaseModel):
    id: int


class Task(Identified):
    data: dict[str, Any]


class Annotation(Identified):
    result: list[dict[str, Any]] = Field(fail_fast=True)
    was_cancelled: bool = False
    completed_by: int | None = None


class StudioProject(Identified):
    created_at: Text = ""
    label_config: Text = ""


class Event(BaseModel):
    action: Text
    project: StudioProject | None = None
    # Lists come with ANNOTATIONS_CREATED, which turns predictions into annotations that no person has judged.
    task: Task | list[Any] | None = None
    annotation: Annotation | list[Any] | Identified | None = Field(None, union_mode="left_to_right")
    tasks: list[Identified] = Field([], max_length=_MOST_DELETIONS, fail_fast=True)
    annotations: list[Identified] = Field([], max_length=_MOST_DELETIONS, fail_fast=True)


class Answers:
    """An answer's key is `label-studio/PROJECT/TASK/ANNOTATION`, since a deletion gives only one of the last two."""

    def __init__(self, project: Project, retrain: Callable[[], None]) -> None:
        self.project = project
        self._retrain = retrain

    def text_field(self, config: str) -> TextField:
        labels = self.project.labels
        field = text_field(config, labels)
        if missing := [label for label in labels if label not in field.controls]:
            raise FewtagError(
                f"The labelling config lacks {', '.join(missing)}, so such names would be learnt as no entity. "
                "Give it a <Label> for each of the project's labels."
            )
        if extra := [label for label in field.controls if label not in labels]:
            raise FewtagError(
                f"The labelling config has labels that the project lacks: {', '.join(extra)}. "
                "Remove them, or add them with: fewtag add PROJECT --labels A,B"
            )
        return field

    def take(self, event: Event) -> str:
        """Act on the event, and say what was done."""
        match event.action:
            case "ANNOTATION_CREATED" | "ANNOTATION_UPDATED":
                outcome = self._store(event)
            case "ANNOTATIONS_DELETED" | "ANNOTATION_DELETED":
                one = [event.annotation] if isinstance(event.annotation, Identified) else []
                outcome = self._withdraw(event, event.annotations + one, key_part=-1)
            # Without a project this is an organisation's event, and task numbers could be another installation's.
            case "TASKS_DELETED" if event.project is not None:
                outcome = self._withdraw(event, event.tasks, key_part=-2)
            case "START_TRAINING":
                outcome = "training on any new answers"
            case _:
                return "ignored"
        self._retrain()
        return outcome

    def _store(self, event: Event) -> str:
        annotation, task = event.annotation, event.task
        if not (event.project and isinstance(annotation, Annotation) and isinstance(task, Task)):
            raise _incomplete()
        if annotation.was_cancelled:
            return self._withdraw(event, [annotation], key_part=-1)
        field = self.text_field(event.project.label_config)
        # Only the value is kept: a suggestion that a person submits is theirs, whatever it says of its origin.
        regions = [
            {"type": "labels", "value": region.get("value")}
            for region in annotation.result
            if region.get("to_name") == field.name and region.get("type") == "labels"
        ]
        exported = {"data": {"text": field.text(task.data)}, "annotations": [{"result": regions}]}
        [record] = formats.read([exported])
        for span in record.spans or ():
            if span.label not in field.controls:
                raise FewtagError(f"Annotation {annotation.id} has the label {span.label!r}, which the config lacks.")
        # Label Studio keeps predictions, so it may have shown some from before the test sample was drawn.
        blind = not any(region.get("origin") in ("prediction", "prediction-changed") for region in annotation.result)
        person = "Label Studio" + ("" if annotation.completed_by is None else f" user {annotation.completed_by}")
        key = f"{_prefix(event)}{task.id}/{annotation.id}"
        self.project.imports.put_answer(key, record, person=person, blind=blind)
        return "stored"

    def _withdraw(self, event: Event, deleted: list[Identified], key_part: int) -> str:
        numbers = {str(item.id) for item in deleted}
        keys = [key for key in self.project.answers.keys(_prefix(event)) if key.split("/")[key_part] in numbers]
        with self.project.writing():
            return f"withdrew {sum(self.project.undo(key=key) is not None for key in keys)}"


def _prefix(event: Event) -> str:
    if event.project is None:
        raise _incomplete()
    # A new installation numbers its projects from 1 again.
    return f"label-studio/{event.project.id}@{event.project.created_at}/"


def _incomplete() -> FewtagError:
    return FewtagError('The event lacks its project, task or annotation. Turn on "Send payload" for the webhook.')
