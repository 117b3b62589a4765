"""A page with the entities highlighted."""

import zlib
from collections.abc import Iterable
from html import escape
from typing import IO

from fewtag.formats import schemes
from fewtag.text.judgement import Judgement
from fewtag.text.records import Record

_TOP = """<!doctype html>
<html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Entities</title>
<style>
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/2 system-ui, sans-serif; color: #1c1c1c }
article { border-top: 1px solid #ddd; padding: .75rem 0; content-visibility: auto }
header { font-size: .8rem; color: #666 }
</style>
"""


def highlight(record: Record) -> str:
    """Return the text as a fragment that needs no style sheet. Text that was not judged is grey."""
    pieces = [(span.start, span.end, span) for span in record.spans or ()]
    gaps = []
    if record.spans is not None and record.review is not None:
        known = Judgement.of(record.review, record.spans).ranges
        gaps = [(start, end, None) for start, end in schemes.judged_around(known, len(record.text))]
    parts, at = ['<div dir="auto" style="white-space:pre-wrap;overflow-wrap:anywhere">'], 0
    for start, end, span in sorted([*pieces, *gaps], key=lambda piece: piece[0]):
        parts.append(escape(record.text[at:start]))
        text, at = escape(record.text[start:end]), end
        if span is None:
            parts.append(f'<span style="color:#767676" title="not judged">{text}</span>')
            continue
        title = " ".join(filter(None, [span.label, span.id, None if span.score is None else f"{span.score:.2f}"]))
        hue = zlib.crc32(span.label.encode()) % 360
        parts.append(
            f'<mark title="{escape(title)}" style="background:hsl({hue} 80% 86%);color:#1c1c1c;padding:.1em .25em;'
            f'border-radius:.25em">{text}<small style="margin:0 .35em;font-weight:600;user-select:none">'
            f"{escape(span.label)}</small></mark>"
        )
    return "".join([*parts, escape(record.text[at:]), "</div>"])


def write(records: Iterable[Record], file: IO[bytes]) -> None:
    file.write(_TOP.encode())
    for number, record in enumerate(records, 1):
        about = " · ".join([str(number), *(f"{name}: {str(value)[:200]}" for name, value in record.meta.items())])
        file.write(f"<article><header>{escape(about)}</header>{highlight(record)}</article>\n".encode(errors="replace"))
    file.write(b"</html>\n")
