"""brat's standoff files: NAME.ann beside NAME.txt."""

import json
import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from pathlib import Path

from fewtag import outputs
from fewtag.atomic import replacing
from fewtag.changes import Changes, shown
from fewtag.errors import FewtagError
from fewtag.formats import doccano, jsonl, jsontext, spans
from fewtag.formats.folders import File
from fewtag.formats.names import SIDE_SUFFIX
from fewtag.formats.offsets import Placer
from fewtag.formats.streams import Stream
from fewtag.text.records import Record, Span

_ENTITY = re.compile(
    r"T\S*+\s++(?P<label>[^\t]{1,200}?) (?P<offsets>\d{1,18} \d{1,18}(?:;\d{1,18} \d{1,18})*+)(?:\s(?P<quote>.*))?"
)
_LINE = re.compile(r"[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")
_OTHER_KIND = re.compile(r"[RENAM#*]\d*\s")
# brat allows few characters in a type's name, so the others are spelt by number: from_x20_city.
_UNSAFE = re.compile(r"[^a-zA-Z0-9_-]|_(?=x[0-9a-f]{2,5}(?![a-zA-Z0-9-]))|^-")
_ESCAPED = re.compile(r"_x(?!d[89a-f]..)([0-9a-f]{2,5})_")


def read(stream: Stream, file: File, empty_is_judged: bool, changes: Changes) -> Record:
    """Read an .ann file with its text. A third file of ours may hold the origin and the other fields."""
    if (text := file.beside(".txt")) is None:
        raise changes.error("brat annotations need their text, in a .txt file of the same name beside them.")
    record, side, found = Record(text, meta={"id": file.id} if file.id else {}), file.beside(SIDE_SUFFIX), []
    if stream.suffix == ".txt":
        return record
    pieces: list[Span] = []
    quotes: list[str | None] = []
    rows = list(stream.lines())
    triggers = {event[1] for line in rows if (event := re.match(r"E\d+\s+[^\s:]+:(T\S+)", line))}
    for number, line in enumerate(rows, 1):
        changes.position = number
        if (match := _ENTITY.fullmatch(line)) and line.split()[0] not in triggers:
            label = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), match["label"])
            ranges = [tuple(map(int, pair.split())) for pair in match["offsets"].split(";")]
            found.append((number, len(ranges)))
            pieces += [Span(start, end, label) for start, end in ranges]
            quotes += _quotes(match["quote"], [end - start for start, end in ranges])
        elif match or _OTHER_KIND.match(line):
            changes.note("Lines left out that are not entities (relations, events, triggers, attributes, notes)")
        elif re.match(r"T\d", line) or (line.strip() and not found):
            raise changes.error(f"An entity line looks like 'T1<TAB>PER 0 3<TAB>Ada', not {shown(line)}.")
        elif line.strip():
            quotes[-1] = None  # The quoted text ran over a line break.
    lines = [number for number, count in found for _ in range(count)]
    placed = iter(Placer(changes).moved(text, pieces, quotes, lines))
    entities = []
    for changes.position, count in found:
        entities += _joined(text, [next(placed) for _ in range(count)], changes)
    changes.position = None
    if entities or triggers or empty_is_judged or side:
        record.spans = spans.settle(text, entities, changes)
    else:
        changes.note(doccano.UNREAD)
    return _with_side_file(record, side, changes) if side else record


def _quotes(quote: str | None, lengths: list[int]) -> list[str | None]:
    """Return the quoted text of each fragment. brat joins them with a space."""
    if quote is None or len(lengths) == 1:
        return [quote] * len(lengths)
    starts = [0, *accumulate(length + 1 for length in lengths)]
    return [quote[start : stop - 1] if starts[-1] - 1 == len(quote) else None for start, stop in pairwise(starts)]


def _joined(text: str, fragments: list[Span], changes: Changes) -> list[Span]:
    joined: list[Span] = []
    for fragment in sorted(fragments, key=lambda span: span.start):
        if joined and not text[joined[-1].end : fragment.start].strip():
            joined[-1].end = max(fragment.end, joined[-1].end)
        else:
            joined.append(fragment)
    if len(joined) > 1:
        changes.note("Entities with other words between their fragments, read as one span for each fragment")
    return joined


def _with_side_file(record: Record, side: str, changes: Changes) -> Record:
    try:
        source = jsontext.cleaned(json.loads(side), changes)
        judged = source.pop("judged")
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        raise changes.error(f"The {SIDE_SUFFIX} file beside it is damaged. Remove that file.") from None
    if not judged and not record.spans:
        record.spans = None
    return jsonl.finish(record, source, set(), changes)


def write(records: Iterable[Record], output: Path, changes: Changes) -> None:
    outputs.check_output(target := output.resolve())
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FewtagError(f"brat files go into a folder that is new or empty, which {output} is not.")
    with replacing(target, folder=True) as draft:
        labels: set[str] = set()
        for number, record in enumerate(records, 1):
            labels.update(span.label for span in record.spans or ())
            _write_document(record, draft / f"{number:06}", changes)
        sections = ["[entities]", *map(_type_name, sorted(labels)), "[relations]", "[events]", "[attributes]", ""]
        (draft / "annotation.conf").write_bytes("\n".join(sections).encode())
        shown_as = [f"{_type_name(label)} | {' '.join(label.replace('|', '/').split())}" for label in sorted(labels)]
        (draft / "visual.conf").write_bytes("\n".join(["[labels]", *shown_as, "[drawing]", ""]).encode())


def _type_name(label: str) -> str:
    return _UNSAFE.sub(lambda unsafe: f"_x{ord(unsafe[0]):02x}_", label)


def _write_document(record: Record, stem: Path, changes: Changes) -> None:
    lines = []
    for number, span in enumerate(record.spans or (), 1):
        # brat reads line by line, so a name that runs over a line break is written in fragments.
        parts = list(_LINE.finditer(record.text, span.start, span.end))
        offsets = ";".join(f"{part.start()} {part.end()}" for part in parts)
        lines.append(f"T{number}\t{_type_name(span.label)} {offsets}\t{' '.join(part[0] for part in parts)}\n")
    mark = "\ufeff" * record.text.startswith("\ufeff")  # The first one is dropped when the file is read.
    stem.with_suffix(".txt").write_bytes((mark + record.text).encode())
    stem.with_suffix(".ann").write_bytes("".join(lines).encode())
    side = record.meta | {"judged": record.spans is not None} | jsonl.origin_field(record)
    stem.with_suffix(SIDE_SUFFIX).write_bytes(json.dumps(jsontext.cleaned(side, changes)).encode())
