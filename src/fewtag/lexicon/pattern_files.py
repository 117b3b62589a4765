"""Term lists in JSON: spaCy and Prodigy patterns, rows with a term and a label, or lists by label."""

import itertools
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import regex

from fewtag.changes import Changes, shown
from fewtag.formats import jsontext, streams
from fewtag.lexicon.terms import Term, by_label, written

MAX_SPELLINGS = 10_000
_ANY_CHARACTER = regex.compile(r"(?:\\.|\[(?:\\.|[^\]\\])*\])(*SKIP)(*FAIL)|\.")
_SPELLING_ATTRIBUTES = {"lower", "text", "orth", "norm"}


def read(path: Path) -> list[Term]:
    terms, changes = [], Changes()
    changes.enter(str(path))
    with streams.opened(path) as stream:
        for value in jsontext.values(stream, changes):
            if isinstance(value, dict) and value.keys().isdisjoint(("label", "pattern", "patterns")):
                terms += by_label(value, path)
                continue
            nested = value.get("patterns") if isinstance(value, dict) else None
            for row in nested if isinstance(nested, list) else [value]:
                terms += (found := _terms(row, changes))
                if not found:
                    changes.note("Patterns left out that do not spell out their words (write a regular expression)")
    changes.report()
    return terms


def _terms(row: object, changes: Changes) -> list[Term]:
    fields = row if isinstance(row, dict) else {}
    label = fields.get("label")
    pattern = next((fields[name] for name in ("pattern", "term", "text") if name in fields), None)
    if not (isinstance(label, str) and label.strip() and isinstance(pattern, str | list)):
        raise changes.error(f'{shown(row)} needs a "label" and a "pattern". Add them, or remove it.')
    identifier = None if fields.get("id") in (None, "") else str(fields["id"])
    cased = fields.get("cased") is True or (isinstance(pattern, list) and any(map(_keeps_case, pattern)))
    texts = [pattern.strip()] if isinstance(pattern, str) else _spellings(pattern, cased)
    is_regex, always = fields.get("regex") is True, fields.get("always") is True
    terms = [written(text, label.strip(), identifier, is_regex, always) for text in texts if text]
    return [term if term.regex else replace(term, cased=True) for term in terms] if cased else terms


def _keeps_case(token: object) -> bool:
    return isinstance(token, dict) and any(
        name.lower() in ("orth", "text") and str(value).lower() != str(value).upper() for name, value in token.items()
    )


def _spellings(tokens: list[Any], cased: bool) -> list[str]:
    """Return every phrase that a token pattern allows, or none if it tests anything but spelling."""
    match tokens:
        case [dict(only)] if len(only) == 1 and (expression := _token_expression(*next(iter(only.items())))):
            return [f"re:{expression}"]
    choices = [_token_spellings(token) for token in tokens]
    if cased:  # Beside a token that keeps its case, the others may still be written in any of the usual ways.
        choices = [
            words
            if _keeps_case(token)
            else list(dict.fromkeys(case(word) for word in words for case in (str.lower, str.title, str.upper)))
            for token, words in zip(tokens, choices, strict=True)
        ]
    if math.prod(map(len, choices)) > MAX_SPELLINGS:
        return []
    return [" ".join(filter(None, words)) for words in itertools.product(*choices)]


def _token_expression(attribute: str, test: object) -> str | None:
    """spaCy searches within one token and takes all of it, so no part of the expression may run on to the next."""
    match attribute.lower(), test:
        case ("text" | "orth" | "lower") as name, {"REGEX": str(given)} | {"regex": str(given)}:
            flags = "(?i)" * (name == "lower" or given.startswith("(?i)"))
            given = _ANY_CHARACTER.sub(r"\\S", given.removeprefix("(?i)"))
            inner = given.removeprefix("^").removesuffix("$")
            before, after = (r"\w*" * is_open for is_open in (given[:1] != "^", given[-1:] != "$"))
            if not (before or after):
                return flags + inner
            if not regex.search(r"(?<!\[)\^|\$", inner) and (
                inner == given or "|" not in regex.sub(r"\(.*\)", "", inner)
            ):
                return f"{flags}{before}(?:{inner}){after}"
    return None


def _token_spellings(token: object) -> list[str]:
    attributes = {name.lower(): value for name, value in token.items()} if isinstance(token, dict) else {}
    operator = attributes.pop("op", "1")
    if operator not in ("1", "?") or len(attributes) != 1:
        return []
    absent = [""] * (operator == "?")
    match attributes.popitem():
        case name, str(word) if name in _SPELLING_ATTRIBUTES:
            return [word, *absent]
        case name, {"IN": list(words)} | {"in": list(words)} if name in _SPELLING_ATTRIBUTES:
            return [*map(str, words), *absent]
        case "is_punct", True:
            return [*"-.,/&':", *absent]
    return []
