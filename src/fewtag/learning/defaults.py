"""The learner's numbers that are set and not fitted. One set serves all text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """How a head is trained: for `epochs`, but within the bounds on steps."""

    epochs: float = 8
    fewest_steps: int = 400
    most_steps: int = 4000
    batch_tokens: int = 512
    units: int = 256
    rate: float = 2e-3
    decay: float = 0.05
    input_dropout: float = 0.2
    unit_dropout: float = 0.2


ON_PSEUDO_LABELS = Schedule(epochs=4, fewest_steps=300, most_steps=1200, input_dropout=0.5)
"""Brief and with heavy dropout, so that the head smooths over the labeller's mistakes and does not learn them."""
ON_BOTH = Schedule(epochs=8, fewest_steps=300, most_steps=3000, input_dropout=0.4)
"""Longer, since the answers among the pseudo-labels are to be learnt."""
ON_LABELS = Schedule(epochs=24, fewest_steps=300, most_steps=8000, units=384, input_dropout=0.4)
QUICKLY, QUICK_ITERATIONS = Schedule(epochs=10, fewest_steps=60, most_steps=180, input_dropout=0.25), 30
"""Enough of the head's training, or of the sparse CRF's, to choose questions by."""

ENOUGH_JUDGED = 20_000
"""From this many judged tokens a tagger learns more than the labeller could tell it."""
LEAST_OUTSIDE_SHARE = 0.1
"""Answers with less than this share of non-entities cannot be learnt from without pseudo-labels, even briefly."""
FEWEST_OUTSIDE = 30
"""With fewer tokens that are no entity there is nothing to tell names from, and the tagger only looks terms up."""
MOST_CELLS = 2_000_000
"""The labeller's time and memory go with tokens times labels. Past this, it reads a sample."""
BIAS_PER_LOG_COUNT, MOST_BIAS = 1.4, 3.0
"""What is added to the log odds of a label's entities in the pseudo-labels, by the mean log count of its names.
Frequent names are the plainest of their kind, and from them the labeller misses more than it invents.
It is scaled by the share of the label's entities that are no examples, since only those can be missed."""
BIAS_HALVED_AT = 300
"""Answers show the labeller how common entities are, so the biases fade with the tokens that were judged or read."""
USUAL_BIAS = 1.0
"""A tagger's bias is the mean of this, scaled likewise, and the best one for its training text, a noisy estimate."""
LEAST_EMPTY_SHARE = 0.1
"""Sentences with no entity are thinned to as many as have one, but to no less than this share of them."""
LEAST_PROBABILITY = 0.15
"""A pseudo-label allows each tag that is this likely, so the tagger settles what the labeller could not."""
LEAST_OUTSIDE_PROBABILITY = 0.5
"""The outside tag needs more. Were it allowed wherever the labeller is unsure, a tagger could learn just the list.
Answers show it other names, so the difference fades as the biases do."""
PSEUDO_LABEL_WEIGHT = 0.05
"""This is beside an answer, which weighs 1. The sparse CRF takes the square root of the ratio."""
PSEUDO_LABELLED, QUICKLY_PSEUDO_LABELLED = 50_000, 5000
"""The tokens of pseudo-labelled text beside the answers. Those are all hard cases, and these are the easy ones."""

SPARSE_SHARE, LEAST_SPARSE_SHARE, ENOUGH_FOR_SPARSE = 0.32, 0.15, 30_000
"""The sparse CRF's share in a tagger with an encoder rises with the judged tokens, up to this many."""
TERM_BIAS = {"dense": 1.5, "sparse": 4.0}
"""What a match adds to the score of its tags. A sparse CRF's scores spread wider, and know less of new words."""
FEWEST_EXAMPLES, OVERRULING_BIAS = 10, 30.0
"""A tagger has learnt not to give a label that it hardly met, so for such a label the list decides."""
CAPITALISED_SHARE = 0.9
"""If this share of a label's right matches have capitals, a match in lower case is taken for another word."""
BIASES = (-1.5, -0.75, 0, 0.75, 1.5, 2.5)
"""The biases that are tried for each label of a tagger."""
CALIBRATION = {"dense": (0.52, -0.22), "sparse": (0.88, 0.0)}
"""Slope and shift on the logit of a span's probability under a model of people's labels, fitted on dev splits."""
