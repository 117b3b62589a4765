"""`fewtag score`."""

import logging
from pathlib import Path

from fewtag import formats
from fewtag.errors import InputError
from fewtag.text.metrics import Scores, score_records

logger = logging.getLogger(__name__)


def score(
    gold: formats.Inputs,
    predicted: formats.Inputs,
    *,
    options: formats.ReadOptions | None = None,
) -> Scores:
    """Return exact-span precision, recall and F1 from 0 to 100, overall and by label. `options` apply to `gold`."""
    truth = list(formats.read(gold, options))
    if not any(record.spans or record.judged() for record in truth):
        raise InputError(
            "The gold holds no labelled text. Give the labelled file first and the predictions second.",
            gold if isinstance(gold, str | Path) else None,
        )
    found = list(formats.read(predicted))
    if all(record.origin != "person" for record in truth) and all(record.origin == "person" for record in found):
        logger.warning("A program made the gold and a person the predictions. Are the two the wrong way round?")
    scores = score_records(truth, found)
    if scores.gold and scores.predicted and not any(row.gold and row.predicted for row in scores.labels.values()):
        logger.warning("The gold and the predictions have no label in common. Labels must match, capitals included.")
    return scores
