"""Term lists from files, folders and Python values."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from fewtag.errors import InputError
from fewtag.lexicon.lookup import Lexicon
from fewtag.lexicon.terms import Term, by_label, written

if TYPE_CHECKING:
    from fewtag.formats import ReadOptions

logger = logging.getLogger(__name__)

TermSource = str | os.PathLike[str] | Lexicon | Mapping[str, Iterable[str]] | Iterable[Term | tuple[str, str]]


def read_terms(source: TermSource, options: ReadOptions | None = None) -> Lexicon:
    """Read a table, a pattern file or a folder of lists; or take `{label: terms}`, or terms with their labels."""
    if isinstance(source, Lexicon):
        return source
    path = None
    if isinstance(source, str | os.PathLike):
        from fewtag.lexicon import files  # A saved tagger has a lexicon too, and needs no readers.

        terms = files.read(path := Path(source), options)
    elif isinstance(source, Mapping):
        terms = by_label(source)
    else:
        terms = [_given(term) for term in source]
    if not terms:
        raise InputError("The term list has no terms. Give a term and its label on each row.", path)
    try:
        lexicon = Lexicon(terms)
    except InputError as error:
        raise InputError(str(error), path) from None
    _report_conflicts(lexicon)
    return lexicon


def _given(term: object) -> Term:
    match term:
        case Term():
            return term
        case (str(text), str(label)) if label:
            return written(text, label)
    raise InputError(f"{term!r} is not a term with a label. Give (text, label) pairs, or {{label: [text, ...]}}.")


def _report_conflicts(lexicon: Lexicon) -> None:
    if conflicts := lexicon.conflicts():
        examples = [f"{group[0].text!r} ({', '.join(term.label for term in group)})" for group in conflicts[:3]]
        problem = "%d term(s) stand under more than one label: %s. Lookup takes the first label; keep one to choose."
        logger.warning(problem, len(conflicts), "; ".join(examples + ["..."] * (len(conflicts) > 3)))
