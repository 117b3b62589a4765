"""The terms in a table."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import regex

from fewtag.changes import shown
from fewtag.errors import InputError
from fewtag.formats import ReadOptions
from fewtag.formats.limits import MOST_COLUMNS
from fewtag.lexicon import layouts, synonyms
from fewtag.lexicon.headings import is_kind, looks_like_label, role_of, ticked
from fewtag.lexicon.layouts import ADD_HEADER, MAX_TITLE_ROWS, Columns, Row, UnclearLayout, filled
from fewtag.lexicon.terms import Term, written

logger = logging.getLogger(__name__)

_NO_LABELS = "The terms have no labels. Add a label column, name it with --label-column, or name the file LABEL.csv."
_JOINED = 'A quotation mark joins this row to the next. Quote the cell, and write " as "".'
_INVISIBLE = "\0\u200b\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"  # They come along with pasted or exported text.
_MERGED_ROWS = regex.compile(r"[,;\t].*\S\r?\n")


def read(
    table: Iterable[Row], source: object, own_label: str | None = None, options: ReadOptions | None = None
) -> list[Term]:
    """Return the terms of numbered rows. `own_label` comes from the name of the file or sheet, and is the default."""
    rows = _tidy(table, source)
    if not rows:
        return []
    given = {"term": options.term_column, "label": options.label_column} if options else {}
    wanted = {role: name.strip().casefold() for role, name in given.items() if name}
    by_number = wanted and all(map(str.isdecimal, wanted.values()))
    for position, (_, header) in enumerate(rows[:MAX_TITLE_ROWS]):
        above, below = rows[:position], rows[position + 1 : position + 500]
        if (chosen := _chosen(wanted, header)) is None:
            continue
        if by_number and not any(role_of(header[at]) for at in chosen.values()):
            columns = Columns({"term": int(chosen.get("label") == 0)} | chosen, set(range(len(header))))
            return _one_per_row(rows[position:], columns, source, own_label)
        if found := layouts.from_header(header, above, below, own_label, chosen):
            for role, rivals in found.ambiguous.items():
                names = ", ".join(repr(header[column]) for column in rivals)
                problem = f"Cannot tell which column holds the {role}s: {names}? Name it: --{role}-column NAME"
                raise UnclearLayout(problem, source, rows[position][0])
            _report_title(above, source)
            if len(found.expected) > len(found.roles):
                names = ", ".join(f"{header[at]!r} as {role}" for role, at in found.roles.items() if role != "notes")
                logger.info("%s: read %s. --term-column and --label-column name others.", source, names)
            body = [row for row in rows[position + 1 :] if row[1] != header]  # Joined lists repeat their header.
            return _one_per_row(body, found, source, own_label)
    if wanted:
        names = shown(max((cells for _, cells in rows[:MAX_TITLE_ROWS]), key=filled))
        raise UnclearLayout(f"Give --term-column and --label-column the number or name of one of {names}.", source)

    start = next((position for position, (_, cells) in enumerate(rows) if filled(cells) > 1), None)
    if start is None:
        return _one_column(["".join(cells) for _, cells in rows], source, own_label)
    alone = sum(filled(cells) == 1 for _, cells in rows)
    if own_label and 2 * alone > len(rows) and not all(map(looks_like_label, filter(None, rows[start][1]))):
        raise InputError(layouts.TOO_MANY_CELLS, source, rows[start][0])
    if start >= MAX_TITLE_ROWS:
        raise InputError(f"The rows above this one have no label. {ADD_HEADER}", source, rows[start][0])
    _report_title(rows[:start], source)
    rows = _without_notes(rows[start:])
    if guessed := layouts.from_content(rows, source):
        return _one_per_row(guessed[1], guessed[0], source, None)
    return _one_column_per_label(rows, source)


def _chosen(wanted: dict[str, str], header: list[str]) -> dict[str, int] | None:
    """Return the columns that the user gave by heading or by number, or None if this row lacks one."""
    places = {key: at for at, cell in enumerate(header) if cell for key in (str(at + 1), cell.casefold())}
    return {role: places[name] for role, name in wanted.items()} if places.keys() >= set(wanted.values()) else None


def _report_title(rows: list[Row], source: object) -> None:
    if title := " ".join(cell for _, cells in rows for cell in cells if cell):
        logger.info("%s: took %r as a title.", source, title[:200])


def _tidy(table: Iterable[Row], source: object) -> list[Row]:
    """Return the rows that hold something other than a comment, trimmed and padded to one width."""
    rows = []
    for number, row in table:
        cells = [cell.strip().strip(_INVISIBLE).strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > MOST_COLUMNS:
            raise InputError(f"A row has at most {MOST_COLUMNS:,} cells. Put each term on its own row.", source, number)
        if cells and not (len(cells) == 1 and f"{cells[0]} ".startswith(("# ", "```"))):
            rows.append((number, cells))
    width = max((len(cells) for _, cells in rows), default=0)
    for _, cells in rows:
        if len(cells) < width:
            cells += [""] * (width - len(cells))
    return rows


def _without_notes(rows: list[Row]) -> list[Row]:
    header = rows[0][1]
    kept = [column for column, cell in enumerate(header) if " " in cell or (role_of(cell) or [""])[0] != "notes"]
    if not 2 <= len(kept) < len(header):
        return rows
    return [(number, rest) for number, cells in rows if any(rest := [cells[column] for column in kept])] or rows


def _without_footer(rows: list[Row], source: object) -> list[Row]:
    """A footer is a few lone cells at the end, below an empty row."""
    for start in range(len(rows) - 1, max(len(rows) - 6, 0), -1):
        number, cells = rows[start]
        if filled(cells) > 1:
            break
        if number > rows[start - 1][0] + 1 and filled(rows[start - 1][1]) > 1:
            logger.warning("%s: left out %r and all below it, as a note with no label.", source, "".join(cells)[:80])
            return rows[:start]
    return rows


def _one_per_row(rows: list[Row], columns: Columns, source: object, own_label: str | None) -> list[Term]:
    term_at = columns.roles["term"]
    label_at, id_at, regex_at = map(columns.roles.get, ("label", "id", "regex"))
    if label_at is None and own_label is None:
        raise UnclearLayout(_NO_LABELS, source)
    if label_at is not None:
        rows = _without_footer(rows, source)
    labels = [own_label or ""] * len(rows) if label_at is None else [cells[label_at] for _, cells in rows]
    uses = Counter(labels)
    shared = {label: label for label in uses}  # One string for each label, not one for each row.
    _refuse_shifted_cells(rows, labels, columns, source)
    last = max(columns.expected)  # Synonyms in the last column may run on, a cell each.
    further = range(last + 1, len(rows[0][1])) if rows and last in columns.synonyms else ()
    splitters = {
        at: synonyms.splitter((cells[at] for _, cells in rows), at not in columns.numbered)
        for at in (*columns.synonyms, *further)
    }
    # A table of concepts, such as MedCAT's, puts bars between one concept's names and between its types.
    has_bars = id_at is not None and regex_at is None and not columns.synonyms
    switches = [(role, columns.roles[role]) for role in ("always", "cased") if role in columns.roles]
    terms = []
    for (number, cells), label in zip(rows, map(shared.__getitem__, labels), strict=True):
        text, is_regex = cells[term_at], False
        if regex_at is not None:
            tick = ticked(cells[regex_at])  # The column holds a tick, or the expression itself.
            text, is_regex = cells[regex_at] if tick is None else text, tick is not False
        if not text and (uses[label] > 1 or not label or filled(cells) > 1):
            continue
        if not (text and label):
            problem = f"{(text or label)[:80]!r} has no {'label' if text else 'term'} beside it."
            raise InputError(f"{problem} Fill it in, or remove the row.", source, number)
        identifier = None if id_at is None else cells[id_at] or None
        literal = regex_at is not None and cells[regex_at] and not is_regex  # A "no" there outranks a prefix.
        term = (Term if literal else written)(text, label, identifier, is_regex)
        for role, at in switches:
            if (tick := ticked(cells[at])) is None:
                raise InputError(f"The {role} column holds {cells[at][:80]!r}. Write yes or no.", source, number)
            term = replace(term, always=tick) if role == "always" else replace(term, cased=tick)
        if has_bars and not term.regex and "|" in text + label:
            names = filter(None, map(str.strip, text.split("|")))
            terms += [replace(term, text=name, label=label.strip("|").partition("|")[0] or label) for name in names]
        else:
            terms.append(term)
        for at, split in splitters.items():
            terms += [Term(name, label, identifier, False, term.always, term.cased) for name in split(cells[at], text)]
    return terms


def _refuse_shifted_cells(rows: list[Row], labels: list[str], columns: Columns, source: object) -> None:
    """An unquoted comma would make a label of "Inc.", and a stray quotation mark one term of several rows."""
    term_at, label_at = columns.roles["term"], columns.roles.get("label", -1)
    beyond, width = max(columns.expected) + 1, len(rows[0][1]) if rows else 0
    has_room = width > 1 and width > min(beyond, max(term_at, label_at) + 1)
    pairs = list(zip(rows, labels, strict=True)) if has_room else []
    known = {label for (_, cells), label in pairs if not any(cells[beyond:])}
    # A label is borne out by a row that has no further cell, and no other label where its own would have moved to.
    sound = {
        label
        for (_, cells), label in pairs
        if not any(cells[beyond:]) and known.isdisjoint(set(cells[label_at + 1 :]) - {label, ""})
    }
    plain = set(filter(looks_like_label, sound))
    for (number, cells), label in pairs:
        longer = any(cells[beyond:])
        doubtful = term_at < label_at and label not in sound and not looks_like_label(label)
        moved_to_id = label not in sound and columns.roles.get("id") == label_at + 1 and cells[label_at + 1] in plain
        moved_on = doubtful and (longer or not plain.isdisjoint(cells[label_at + 1 :]))
        if moved_to_id or moved_on or (longer and beyond == term_at + 1):
            raise InputError(layouts.TOO_MANY_CELLS, source, number)
    for number, cells in rows:
        if "\n" in cells[term_at] and _MERGED_ROWS.search(cells[term_at][:1000]):
            raise InputError(_JOINED, source, number)


def _one_column(texts: list[str], source: object, own_label: str | None) -> list[Term]:
    label = own_label or (texts[0] if is_kind(texts[0]) else None)
    if label is None:
        raise UnclearLayout(_NO_LABELS, source)
    return [written(text, label) for text in texts[texts[0].casefold() == label.casefold() :]]


def _one_column_per_label(rows: list[Row], source: object) -> list[Term]:
    labels = rows[0][1]
    terms = []
    for column, label in enumerate(labels):
        entries = [(number, cells[column]) for number, cells in rows[1:] if cells[column]]
        if label:
            terms += [written(text, label) for _, text in entries if text != label]
        elif not all(text.isdigit() for _, text in entries):
            number, text = entries[0]
            raise InputError(f"{text[:80]!r} is in a column with no label above it. Add one.", source, number)
    logger.info("%s: took each column as the terms of one label: %s.", source, ", ".join(filter(None, labels))[:200])
    return terms
