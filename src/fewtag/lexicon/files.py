"""The terms in a file, or in a folder of them."""

import gc
import logging
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import regex

from fewtag.errors import InputError
from fewtag.formats import ReadOptions, folders, streams, tables
from fewtag.lexicon import layouts, pattern_files, table_files
from fewtag.lexicon.folding import fold
from fewtag.lexicon.headings import is_code, looks_like_label
from fewtag.lexicon.terms import Term, written

logger = logging.getLogger(__name__)

_PATTERN_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_QUOTED = regex.compile(r'"(?:[^"]|"")++"')
_LIST_SUFFIXES = {".txt", ".csv", ".tsv", ".xlsx", *_PATTERN_SUFFIXES}


def read(path: Path, options: ReadOptions | None) -> list[Term]:
    """Return the terms of a file or a folder. `options` may name the columns of its tables."""
    if not path.exists():
        raise InputError("There is no such term list. Give a table, or a folder of LABEL.txt files.", path)
    # A long list is millions of objects and no cycles; the collector's passes over them would double the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        terms = _from_folder(path, options) if path.is_dir() else _from_file(path, options, in_folder=False)
    finally:
        if collecting:
            gc.enable()
    return _one_spelling_per_label(terms, path)


def headings(path: Path) -> list[str]:
    """Return the cells by which `ReadOptions` can name a table's columns: those of the fullest row at its top."""
    if path.suffix.lower() in _PATTERN_SUFFIXES:
        return []
    with streams.opened(path) as stream:
        tops = [row for sheet in tables.sheets(stream) for _, row in islice(sheet.rows, layouts.MAX_TITLE_ROWS)]
    return [cell.strip() for cell in max(tops, key=layouts.filled, default=[]) if cell.strip()]


def _from_folder(path: Path, options: ReadOptions | None) -> list[Term]:
    terms = []
    for file in sorted(path.iterdir()):
        if folders.is_by_product(file.name):
            continue
        if file.is_dir() or file.suffix.lower() not in _LIST_SUFFIXES or file.stem.lower() in {"readme", "license"}:
            logger.warning("%s is left out: the lists in a folder are files named LABEL.txt.", file)
        elif found := _from_file(file, options, in_folder=True):
            terms += found
        else:
            logger.warning("%s has no terms.", file)
    return terms


def _from_file(path: Path, options: ReadOptions | None, in_folder: bool) -> list[Term]:
    suffix = path.suffix.lower()
    label = path.name.partition(suffix)[0] if suffix and suffix in path.name else path.stem  # As in PER.txt.txt.
    if suffix in _PATTERN_SUFFIXES:
        return pattern_files.read(path)
    named_for_label = in_folder or looks_like_label(label)
    if suffix == ".txt" and named_for_label:
        with streams.opened(path) as stream:
            lines = [line for raw in "".join(stream.pieces()).splitlines() if (line := raw.strip())]
        tabbed = bool(lines) and all("\t" in line for line in lines)
        if in_folder or not tabbed:
            return [_from_line(line, label, tabbed) for line in lines]
    with streams.opened(path) as stream:
        sheets = {sheet.name: list(sheet.rows) for sheet in tables.sheets(stream, guarded=True)}
    if len(sheets) > 1:
        return _from_workbook(sheets, path, options)
    name, rows = sheets.popitem() if sheets else ("", [])
    own_label = label if named_for_label else name if looks_like_label(name) else None
    return table_files.read(rows, path, own_label, options)


def _from_line(line: str, label: str, tabbed: bool) -> Term:
    text, *rest = map(str.strip, line.split("\t")) if tabbed else [line]
    if _QUOTED.fullmatch(text):  # Excel quotes a cell that holds a comma, even in a text file.
        text = text[1:-1].replace('""', '"')
    return written(text, label, rest[0] if rest and is_code(rest[0]) else None)


def _one_spelling_per_label(terms: list[Term], path: Path) -> list[Term]:
    """ORG, Org and "org." in one list are slips of the hand, and become whichever is commonest."""
    usual: dict[str, str] = {}
    slips = {}
    uses = Counter(term.label for term in terms)
    for label in sorted(uses, key=lambda label: (label.endswith(".") or not label.isprintable(), -uses[label])):
        if (spelling := usual.setdefault(fold(label).rstrip("."), label)) != label:
            slips[label] = spelling
    if not slips:
        return terms
    logger.warning("%s: read the label %s.", path, ", ".join(f"{old!r} as {new!r}" for old, new in slips.items())[:300])
    return [replace(term, label=slips[term.label]) if term.label in slips else term for term in terms]


def _from_workbook(sheets: dict[str, list[layouts.Row]], path: Path, options: ReadOptions | None) -> list[Term]:
    """Read every sheet that is a term list. Failing that, each sheet is the list of the label that names it."""
    terms, unclear = [], {}
    for name, rows in sheets.items():
        place = f"{path}, sheet {name}"
        try:
            terms += table_files.read(rows, place, name if looks_like_label(name) else None, options)
        except layouts.UnclearLayout as error:
            unclear[name] = error
    if terms:
        for problem in unclear.values():
            logger.warning("A sheet is left out. %s", problem)
        return terms
    for name, problem in unclear.items():
        if name[-1].isdigit():  # Sheet1, Tabelle2.
            raise problem
        terms += table_files.read(sheets[name], f"{path}, sheet {name}", name, options)
    return terms
