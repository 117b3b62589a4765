"""The published models, and what they made of the answers and the test sample."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import orjson

from fewtag.project.store.database import Database, as_json
from fewtag.project.store.labels import Labels
from fewtag.text.records import Span

Predictions = dict[int, list[Span]]
"""These are a model's spans for each passage of the test sample."""

_MODELS_KEPT = 3
_CURVE_STEP = 1.1


@dataclass(slots=True)
class Model:
    """This is a saved tagger. Its folder never changes, and stays until a few newer ones have been published."""

    version: int
    path: Path
    revision: int
    """It learnt from this `Project.revision`."""
    draft: bool
    """It is a quick sparse model on a small sample, which stands in until the real one is ready."""
    time: float


class ModelTable:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.folder = database.path.parent / "derived" / "models"

    def kept(self) -> list[Model]:
        """Return the latest first."""
        rows = self.database.rows("SELECT version, folder, revision, draft, time FROM models ORDER BY version DESC")
        return [Model(row[0], self.folder / row[1], row[2], bool(row[3]), row[4]) for row in rows]

    def add(self, name: str, revision: int, draft: bool, doubts: Iterable[tuple[int, float, list[Span]]]) -> None:
        """Publish a model. Each of its `doubts` is an answer's id, how strongly it disagrees, and its own spans."""
        database, labels = self.database, Labels(self.database)
        insert = "INSERT INTO models (folder, revision, draft, time) VALUES (?, ?, ?, ?)"
        database.run(insert, name, revision, draft, time.time())
        database.run("DELETE FROM models WHERE version <= last_insert_rowid() - ?", _MODELS_KEPT)
        database.clear("doubts")
        database.run_many("INSERT INTO doubts VALUES (?, ?, ?)", [(*row[:2], labels.pack(row[2])) for row in doubts])

    def set_predictions(self, name: str, words: int, words_read: int, predictions: Predictions) -> None:
        update = "UPDATE models SET words = ?, words_read = ?, predictions = ? WHERE folder = ?"
        self.database.run(update, words, words_read, self._packed(predictions), name)

    def scored(self) -> list[tuple[int, int, Predictions]]:
        """Return the words judged, words read and predictions of each model that tagged the sample, latest first."""
        scored = "SELECT words, words_read, predictions FROM models WHERE predictions NOTNULL ORDER BY version DESC"
        return [(words, read, self._unpacked(own)) for words, read, own in self.database.rows(scored)]

    def note_trained(self, predictions: Predictions) -> None:
        """Keep the predictions of a model that was trained from the project, and is not one of its own."""
        self.database.run("INSERT OR IGNORE INTO trained VALUES (?)", self._packed(predictions))

    def all_predictions(self) -> list[Predictions]:
        kept = " UNION ".join(f"SELECT predictions FROM {table}" for table in ("models", "curve", "trained"))
        return [self._unpacked(packed) for packed in self.database.column(kept) if packed]

    def curve_words(self) -> list[int]:
        return self.database.column("SELECT words FROM curve ORDER BY words")

    def curve(self) -> dict[int, Predictions]:
        """Return the predictions by the number of words judged, which rises."""
        return {words: self._unpacked(own) for words, own in self.database.rows("SELECT * FROM curve ORDER BY words")}

    def extend_curve(self, points: Mapping[int, Predictions], words: int) -> None:
        """Add points, and end the curve at `words`. Its last point gives way if it is close to the one before."""
        self.database.run("DELETE FROM curve WHERE words >= ?", words)
        if len(had := self.curve_words()) >= 2 and had[-1] < _CURVE_STEP * had[-2]:
            self.database.run("DELETE FROM curve WHERE words = ?", had[-1])
        rows = [(at, self._packed(predictions)) for at, predictions in points.items()]
        self.database.run_many("INSERT OR REPLACE INTO curve VALUES (?, ?)", rows)

    def _packed(self, predictions: Predictions) -> str:
        labels = Labels(self.database)
        return as_json({str(passage): labels.pack(spans) for passage, spans in predictions.items()})

    def _unpacked(self, packed: str) -> Predictions:
        labels = Labels(self.database)
        return {int(passage): labels.unpack(spans) for passage, spans in orjson.loads(packed).items()}
