"""What training used, estimated and found, for the user to check at a glance."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from fewtag.text.corpus import Corpus, TokenSpans, overlaps

if TYPE_CHECKING:
    from fewtag.learning.dataset import Dataset
    from fewtag.learning.learner import Fit
    from fewtag.learning.pseudo_labels import PseudoLabels
    from fewtag.text.bio import Evidence

_SHOWN = 6
_FEWEST_STRINGS, _LEAST_RECOVERED = 5, 1 / 3


def card(dataset: Dataset, answers: Evidence, fit: Fit, pseudo_labels: PseudoLabels | None) -> dict[str, Any]:
    clues = dataset.clues
    from_programs = int(overlaps(clues.spans, clues.read).sum())
    return {
        "method": dataset.settings.method,
        "seed": dataset.settings.seed,
        "evidence": {
            "tokens": len(dataset.corpus),
            "judged_tokens": int(answers.known.sum()),
            "judged_entities": int((answers.tags() % 2).sum()),
            "program_entities": from_programs,
            "terms": len(dataset.lexicon or ()),
            "term_matches": len(clues.spans) - from_programs,
        },
        "estimates": None,
        "encoder": dataset.encoder_card,
    } | ({} if pseudo_labels is None else _findings(dataset, answers, fit, pseudo_labels))


def _findings(dataset: Dataset, answers: Evidence, fit: Fit, pseudo_labels: PseudoLabels) -> dict[str, Any]:
    from fewtag.lexicon import fold

    corpus, tagset, clues = dataset.corpus, dataset.tagset, dataset.clues
    tags = fit.lattice.viterbi()
    found = tagset.spans(tags)
    given = (tagset.tags(clues.spans, len(corpus)) > 0) | (answers.tags() > 0)
    seen = set(dataset.lexicon.keys if dataset.lexicon else ())
    new_names: dict[str, list[str]] = {label: [] for label in tagset.labels}
    for (text, label), _ in _counted(corpus, found[~overlaps(found, answers.known)]).most_common():
        if len(own := new_names[tagset.labels[label]]) < _SHOWN and fold(text) not in seen:
            seen.add(fold(text))
            own.append(text)
    matches = clues.spans[~overlaps(clues.spans, clues.read)]
    untagged, occurring = (_counted(corpus, spans) for spans in (matches[~overlaps(matches, tags > 0)], matches))
    rejected = [
        (name[0], count, occurring[name]) for name, count in untagged.most_common() if 2 * count > occurring[name]
    ]
    estimates = {
        "entity_share": round(float((tags > 0).mean()), 4),
        "coverage": round(float(np.sum(overlaps(found, given))) / max(1, len(found)), 4),
        "recovered": pseudo_labels.recovered,
        "rejected": [list(row) for row in rejected[:_SHOWN]],
    }
    return {"estimates": estimates, "new_names": new_names}


def _counted(corpus: Corpus, spans: TokenSpans) -> Counter[tuple[str, int]]:
    return Counter((" ".join(corpus.text_of(first, stop).split()), label) for first, stop, label in spans)


def describe(card: dict[str, Any]) -> str:
    lines = []
    if used := card.get("evidence"):
        sources = {
            "{terms:,} terms with {term_matches:,} matches": used.get("terms"),
            "{judged_entities:,} labelled entities in {judged_tokens:,} judged tokens": used.get("judged_tokens"),
            "{program_entities:,} entities from a program, taken as noisy": used.get("program_entities"),
        }
        evidence = "; ".join(text.format(**used) for text, count in sources.items() if count) or "rules alone"
        lines.append(f"Learnt {', '.join(card['labels'])} from {used['tokens']:,} tokens: {evidence}.")
    if vectors := card.get("vectors"):
        lines.append(f"Word vectors: {vectors}.")
    else:
        lines.append(f"Encoder: {card['encoder']['name'] if card.get('encoder') else 'none'}.")
    if priors := card.get("priors"):
        lines.append("Estimated share of the words: " + ", ".join(f"{label} {p:.1%}" for label, p in priors.items()))
    lines += [f"New {label}: {', '.join(names)}" for label, names in card.get("new_names", {}).items() if names]
    lines += _estimates(card["estimates"]) if card.get("estimates") else []
    return "\n".join([*lines, _agreement(card["agreement"])] if "agreement" in card else lines)


def _agreement(scores: dict[str, Any] | None) -> str:
    if scores is None:
        return "There is too little text to measure how well the fast tagger agrees with its teacher."
    return (
        "On a tenth of the text that it had not learnt from, the fast tagger agreed with its teacher at F1 {f1:.0f}: "
        "it found {correct:,} of the teacher's {gold:,} entities, and gave {predicted:,} in all."
    ).format(**scores)


def _estimates(estimates: dict[str, Any]) -> list[str]:
    lines = [
        f"It tags {estimates['entity_share']:.0%} of the words, and {estimates['coverage']:.0%} of those entities "
        "were given."
    ]
    if rejected := estimates["rejected"]:
        names = ", ".join(f"{text} ({count:,} of {total:,})" for text, count, total in rejected)
        lines.append(f"Matches mostly left untagged: {names}. Mark a term `always` if it is right wherever it occurs.")
    if recovered := estimates["recovered"]:
        back, total = map(sum, zip(*recovered.values(), strict=True))
        lines.append(f"Hidden one at a time, {back:,} of the {total:,} given names were found again.")
    thin = [
        f"{label} (only {count} in the text)" if count < _FEWEST_STRINGS else f"{label} ({back} of {count} found again)"
        for label, (back, count) in recovered.items()
        if count < _FEWEST_STRINGS or back < _LEAST_RECOVERED * count
    ]
    if thin:
        lines.append(
            f"The evidence is too thin for {', '.join(thin)}. Add terms that occur in the "
            "text, add text, or answer some questions: see `fewtag new`."
        )
    return lines
