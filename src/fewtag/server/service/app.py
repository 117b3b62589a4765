"""The tagging routes, and the application that holds them."""

from importlib.metadata import version
from typing import Any, Literal

import orjson
from fastapi import FastAPI, Response
from pydantic import BaseModel, Field

from fewtag.formats import jsonl
from fewtag.server import access
from fewtag.server.service import label_studio
from fewtag.server.service.answers import Answers
from fewtag.server.service.limits import BODY_LIMIT, MOST_TEXTS, PREDICT_BODY_LIMIT, Text
from fewtag.server.service.live import LiveModel
from fewtag.text.records import Origin


class Tagging(BaseModel):
    min_score: float = Field(0.0, ge=0, le=1, description="Spans that score less are dropped.")


class OneText(Tagging):
    text: Text


class Texts(Tagging):
    texts: list[Text] = Field(max_length=MOST_TEXTS, fail_fast=True)


class TaggedSpan(BaseModel):
    """Offsets count Unicode code points, and `end` is exclusive."""

    start: int
    end: int
    label: str
    origin: Origin
    score: float | None = None
    id: str | None = None


class TaggedText(BaseModel):
    text: str
    spans: list[TaggedSpan]
    origin: Literal["model"]


class OneResult(TaggedText):
    model_version: str


class Results(BaseModel):
    results: list[TaggedText]
    model_version: str


class Health(BaseModel):
    status: Literal["UP"] = "UP"
    model_version: str | None = Field(description="Null until a project's first model is trained.")


class Refusal(BaseModel):
    detail: str


_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The request cannot be used, for the reason given.",
        401: "The secret is missing or wrong.",
        403: "The Host or Origin header names another site.",
        413: f"The body is over {BODY_LIMIT:,} bytes, or {PREDICT_BODY_LIMIT:,} for /predict.",
        422: "The body does not fit the schema.",
        503: "The project has no model yet.",
    }.items()
}


def create_app(live: LiveModel, answers: Answers | None = None, check: access.Check | None = None) -> FastAPI:
    app = access.create_app(
        "fewtag",
        check=check,
        body_limit=BODY_LIMIT,
        public_paths=["/health"],
        larger_bodies={"/predict": PREDICT_BODY_LIMIT},
        version=version("fewtag"),
        description="Named-entity tagging. If the server has a secret, send `Authorization: Bearer SECRET`.",
        responses=_REFUSALS,
    )

    @app.post("/tag", response_model=OneResult)
    async def tag(request: OneText) -> Response:
        """Tag one text."""
        model = await live.current()
        [record] = await live.run(model, model.tagger.tag_batch, [request.text])
        return _json(jsonl.to_dict(record.scoring_at_least(request.min_score)) | {"model_version": model.version})

    @app.post("/tag/batch", response_model=Results)
    async def tag_batch(request: Texts) -> Response:
        """Tag several texts with one model. Results come in the same order."""
        model = await live.current()
        records = await live.run(model, model.tagger.tag_batch, request.texts)
        results = [jsonl.to_dict(record.scoring_at_least(request.min_score)) for record in records]
        return _json({"results": results, "model_version": model.version})

    @app.get("/health")
    async def health() -> Health:
        """This route needs no secret, and answers while the model is busy."""
        return Health(model_version=live.model.version if live.model else None)

    @app.get("/", include_in_schema=False)
    async def index() -> dict[str, str]:
        return {"usage": 'POST {"text": "..."} to /tag. /openapi.json describes every route.'}

    app.include_router(label_studio.routes(live, answers))
    return app


def _json(content: dict[str, Any]) -> Response:
    # Going through the response models would cost as much as a fast tagger does.
    return Response(orjson.dumps(content), media_type="application/json")
