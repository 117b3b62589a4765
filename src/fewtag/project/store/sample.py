"""The passages of the test sample."""

from dataclasses import dataclass

from fewtag.project.store.database import Database
from fewtag.project.store.documents import passages_at
from fewtag.text.pieces import digest, passage_digest
from fewtag.text.records import Range


@dataclass
class SampleTable:
    database: Database

    def passages(self) -> list[int]:
        """Return their ids in the random order in which they were drawn."""
        return self.database.column("SELECT id FROM test_sample JOIN passages ON id = passage ORDER BY lot DESC")

    def distinct_passages(self) -> int:
        return self.database.value("SELECT count(DISTINCT digest) FROM passages WHERE words > 0")

    def draw(self, count: int) -> None:
        """Add passages from the end of the lottery, as the pool starts from its beginning."""
        self.database.run(
            "INSERT INTO test_sample SELECT id, digest FROM (SELECT id, digest, max(lot) AS lot FROM training_passages"
            " WHERE words > 0 GROUP BY digest ORDER BY lot DESC LIMIT ?)",
            count,
        )
        self.database.clear("curve", "queue", "term_queue", "doubts", "assignments WHERE NOT test")
        self.database.run("UPDATE models SET predictions = NULL")
        self.database.set("sampled_through", self.database.value("SELECT max(id) FROM documents"))
        self.database.touch(material=True)

    def not_covered(self) -> tuple[int, int]:
        """Count the documents added since the last draw, and the passages that it would have drawn from them."""
        added = self.database.value("SELECT count(*) FROM documents WHERE id > ?", self.database.get("sampled_through"))
        return added, self.database.value(
            "SELECT count(DISTINCT digest) FROM training_passages WHERE words > 0"
            " AND lot > (SELECT min(lot) FROM test_sample JOIN passages ON id = passage)"
        )

    def ranges(self, document: int) -> list[Range]:
        """Return the passages of a document that are in the sample, or copy text that is, in order."""
        sampled = "SELECT start, stop FROM passages JOIN test_sample USING (digest) WHERE document = ? ORDER BY start"
        return self.database.rows(sampled, document)

    def overlaps(self, document: int, start: int = 0, end: float = float("inf")) -> bool:
        """Say whether any of this stretch is in the sample, or copies text that is."""
        sampled = f"passages AS passage JOIN test_sample USING (digest) WHERE {passages_at('?1', '?2', '?3')}"
        return bool(self.database.value(f"SELECT 1 FROM {sampled} LIMIT 1", document, start, end))

    def holds(self, text: str) -> bool:
        found = self.database.value("SELECT id FROM documents WHERE digest = ?", digest(text))
        sampled = self.database.value("SELECT 1 FROM test_sample WHERE digest = ?", passage_digest(text))
        return bool(sampled) or (found is not None and self.overlaps(found))
