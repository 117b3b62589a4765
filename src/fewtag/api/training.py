"""`fewtag train`."""

from __future__ import annotations

import dataclasses
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

from fewtag import formats
from fewtag.errors import FewtagError
from fewtag.kernels import compiling_ahead
from fewtag.learning.settings import Settings
from fewtag.learning.summary import describe
from fewtag.learning.training import train_tagger
from fewtag.lexicon import Lexicon, TermSource, read_terms
from fewtag.tagger import Tagger, check_destination

if TYPE_CHECKING:
    from fewtag.project import Project

logger = logging.getLogger(__name__)


@compiling_ahead("fewtag.tagger.rehearsal")
def train(
    inputs: formats.Inputs,
    output: str | Path | None = None,
    *,
    terms: TermSource | None = None,
    encoder: str | Path | None = None,
    method: str | None = None,
    noisy: bool = False,
    fast: bool = False,
    seed: int | None = None,
    sample_words: int | None = None,
    priors: dict[str, float] | None = None,
    class_weight: float | None = None,
    vectors: str | Path | None = None,
    options: formats.ReadOptions | None = None,
) -> Tagger:
    """Learn a tagger from whatever evidence is given, and save it in `output` if that is given.

    `inputs` are paths, records or dicts, and one of them may be a project, whose terms and settings then apply
    too. `terms` is a path or a mapping from label to names. `learning.settings.Settings` explains the rest.
    """
    if output is not None:
        formats.check_output(output)
        check_destination(Path(output))
    sources = list(formats.sources_in(inputs))
    project = _take_project(sources)
    chosen = {
        "encoder": encoder and str(encoder),
        "method": method,
        "seed": seed,
        "sample_words": sample_words,
        "priors": priors,
        "class_weight": class_weight,
        "vectors": vectors and Path(vectors),
    }
    settings = dataclasses.replace(
        Settings() if project is None else project.settings(),
        noisy=noisy,
        fast=fast,
        **{name: value for name, value in chosen.items() if value is not None},  # type: ignore[arg-type]
    )
    lexicon = _lexicon(terms, project, options)
    records = list(formats.read(sources, options))
    if project is not None:
        if noisy:
            raise FewtagError("--noisy would take people's answers for a program's. Train the project without it.")
        records = [
            *project.exports.training_records(),
            *(record for record in records if not project.sample.holds(record.text)),
        ]
    tagger = train_tagger(records, lexicon, settings, () if project is None else project.labels)
    if project is not None:
        project.sample.remember(project.sample.score(tagger))
    logger.info("%s", describe(tagger.card))
    if output is not None:
        tagger.save(output)
        logger.info("Saved the tagger in %s.", output)
    return tagger


def _take_project(sources: list[formats.Source]) -> Project | None:
    folders = [source for source in sources if isinstance(source, str | os.PathLike) and os.path.isdir(source)]  # noqa: PTH112
    if not folders:
        return None
    from fewtag.project import Project  # Training from files starts sooner without it.

    projects = [folder for folder in folders if Project.is_project(folder)]
    if len(projects) > 1:
        raise FewtagError(f"{projects[0]} and {projects[1]} are both projects. Export one, and give its file instead.")
    if not projects:
        return None
    sources.remove(projects[0])
    return Project.open(projects[0])


def _lexicon(terms: TermSource | None, project: Project | None, options: formats.ReadOptions | None) -> Lexicon | None:
    own = None if project is None else project.terms.lexicon()
    if terms is None:
        return own
    given = read_terms(terms, options)
    return given if own is None else Lexicon([*own.terms, *given.terms])
