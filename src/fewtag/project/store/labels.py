"""Label names, and spans in the form in which they are stored."""

import unicodedata
from collections.abc import Iterable

import orjson

from fewtag.errors import FewtagError
from fewtag.lexicon import NOT_ENTITY
from fewtag.project.store.database import Database, as_json
from fewtag.text.records import Span

MAX_LABELS = 100
MAX_NAME_LENGTH = 100
MAX_GUIDANCE_LENGTH = 2000


def checked_name(name: str, what: str) -> str:
    if not name.strip() or len(name) > MAX_NAME_LENGTH or not "".join(name.split()).isprintable() or "\n" in name:
        raise FewtagError(f"{name[:MAX_NAME_LENGTH]!r} cannot name a {what}. Use 1 to {MAX_NAME_LENGTH} characters.")
    return name


def checked_label(name: str) -> str:
    if name.strip() == NOT_ENTITY:
        raise FewtagError("'O' means \"not an entity\" and cannot name a label. Choose another name.")
    return checked_name(name, "label")


def label_names(labels: Iterable[str]) -> Iterable[str]:
    """Split one string at its commas, as the command line does."""
    return [name.strip() for name in labels.split(",") if name.strip()] if isinstance(labels, str) else labels


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


class Labels:
    """This holds the labels as they were when it was made.

    A former name stands for the label that it became, and so does a name that differs only in its capitals.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._load()

    def _load(self) -> None:
        rows = self._database.rows("SELECT id, name, merged_into FROM labels ORDER BY merged_into IS NULL, id")
        current = {number: name for number, name, merged_into in rows if merged_into is None}
        merges = {number: merged_into for number, _, merged_into in rows}
        self.names = list(current.values())
        self._names, self._ids = dict[int, str](), dict[str, int]()
        for number, name, _ in rows:
            target = number
            while merges[target]:
                target = merges[target]
            self._names[number], self._ids[name] = current[target], target
        self._ids_by_key = {_key(name): self._ids[name] for _, name, _ in rows}

    def id_of(self, name: str) -> int:
        if not (number := self._ids.get(name) or self._ids_by_key.get(_key(name))):
            known = f"The labels are {', '.join(self.names)}." if self.names else "The project has none yet."
            raise FewtagError(f"Unknown label {name!r}. {known} Add it first: on the page, or with `fewtag add`.")
        return number

    def ids_of(self, name: str) -> list[int]:
        """Return a label's id and those of the labels merged into it, any of which a stored span may have."""
        present = self.name_of(self.id_of(name))
        return [number for number, own in self._names.items() if own == present]

    def former_names(self) -> dict[str, str]:
        return {name: self._names[number] for name, number in self._ids.items() if name not in self.names}

    def name_of(self, number: int) -> str:
        return self._names[number]

    def present(self, name: str) -> str:
        """Return the name that this label has now. `NOT_ENTITY` stays as it is."""
        return name if name == NOT_ENTITY else self._names[self.id_of(name)]

    def add(self, names: Iterable[str], revive: bool = False) -> None:
        """With `revive`, a former name becomes a label of its own again."""
        for name in names:
            if _key(name) not in (map(_key, self.names) if revive else self._ids_by_key):
                if len(self.names) >= MAX_LABELS:
                    raise FewtagError(f"A project holds at most {MAX_LABELS} labels. Check the label column.")
                self._database.run("INSERT INTO labels (name) VALUES (?)", checked_label(name))
                self._changed()

    def merge_target(self, old: str, new: str) -> str | None:
        """Return the other label that `old` would merge into, if it were given the name `new`."""
        others = (name for name in self.names if name != self.present(old) and _key(name) == _key(new))
        return min(others, key=lambda name: name != new, default=None)

    def rename(self, old: str, new: str, action: int) -> None:
        source = self.id_of(old)
        if target := self.merge_target(old, new):
            merge = "UPDATE labels SET merged_into = ?, merged_by = ? WHERE id = ?"
            self._database.run(merge, self.id_of(target), action, source)
        else:
            # The label keeps its id, position and guidance, and a new row takes its former name.
            former = "INSERT INTO labels (name, merged_into, merged_by) VALUES (?, ?, ?)"
            self._database.run(former, self.name_of(source), source, action)
            self._database.run("UPDATE labels SET name = ? WHERE id = ?", checked_label(new), source)
        self._changed()

    def undo(self, action: int, merged: bool) -> None:
        """Take back a rename or a merge."""
        for row, name, label in self._database.rows(
            "SELECT id, name, merged_into FROM labels WHERE merged_by = ?", action
        ):
            if name in self.names or (not merged and self.merge_target(self.name_of(label), name)):
                raise FewtagError(f"A label is now called {name}. Rename that one first.")
            if merged:
                self._database.run("UPDATE labels SET merged_into = NULL, merged_by = NULL WHERE id = ?", row)
            else:
                self._database.run(
                    "UPDATE labels SET name = (SELECT name FROM labels WHERE id = ?) WHERE id = ?", label, row
                )
                self._database.run("UPDATE labels SET name = ? WHERE id = ?", name, label)

    def guidance(self) -> dict[str, str]:
        return dict(self._database.rows("SELECT name, guidance FROM labels WHERE merged_into IS NULL ORDER BY id"))

    def set_guidance(self, label: str, guidance: str) -> None:
        if len(guidance) > MAX_GUIDANCE_LENGTH:
            raise FewtagError(f"Guidance may have {MAX_GUIDANCE_LENGTH} characters. Shorten it.")
        self._database.run("UPDATE labels SET guidance = ? WHERE id = ?", guidance, self.id_of(label))

    def pack(self, spans: Iterable[Span]) -> str:
        return as_json([(s.start, s.end, self.id_of(s.label), s.score, s.origin, s.id) for s in spans])

    def unpack(self, packed: str) -> list[Span]:
        return [Span(start, end, self._names[label], *rest) for start, end, label, *rest in orjson.loads(packed)]

    def _changed(self) -> None:
        self._database.touch(material=True)
        self._load()
