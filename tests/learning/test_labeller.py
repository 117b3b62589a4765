"""Each step of the labeller, on inputs that are small enough to check by eye."""

import numpy as np
import pytest
import torch

from fewtag import Record, Span
from fewtag.crf import Lattice, Transitions
from fewtag.learning.calibration import for_best_f1, platt_scaling
from fewtag.learning.dataset import Dataset
from fewtag.learning.labeller import passes
from fewtag.learning.labeller.answers import Answers
from fewtag.learning.labeller.candidates import candidates
from fewtag.learning.labeller.examples import Examples
from fewtag.learning.labeller.features import Features, margins
from fewtag.learning.labeller.likeness import elkan_noto
from fewtag.learning.labeller.network import scores
from fewtag.learning.labeller.residuals import residuals
from fewtag.learning.labeller.samples import Sample
from fewtag.learning.pseudo_labels import PseudoLabels, _biases_and_novelty
from fewtag.learning.settings import Settings
from fewtag.learning.workspace import Workspace
from fewtag.lexicon import Lexicon, Term
from fewtag.text.bio import Evidence, TagSet, judgements
from fewtag.text.corpus import TokenSpans
from fewtag.text.tokenize import tokenize

TAGSET = TagSet(("LOC", "ORG", "PER"))


def prepared(records, terms, tagset=TAGSET):
    dataset = Dataset(tokenize(records), tagset, Lexicon(terms), Settings("none"), Workspace(None))
    answers = judgements(dataset.corpus, tagset)
    return dataset, Examples.of(dataset.corpus, dataset.space.words, tagset, dataset.clues, answers)


def test_an_answer_replaces_a_match_and_a_repeated_string_counts_little_more_than_once():
    records = [Record("Will met Mira and Mira will go"), Record("Mira is a town", [Span(0, 4, "LOC")])]
    dataset, examples = prepared(records, [Term("Mira", "PER"), Term("Will", "PER")])
    assert [TAGSET.labels[label] for label in examples.labels] == ["LOC", "PER"]
    assert [dataset.corpus.words()[first] for first in examples.positives.firsts] == [
        "Will",
        "Mira",
        "Mira",
        "will",
        "Mira",
    ]
    assert examples.positives.labels.tolist() == [1, 1, 1, 1, 0]
    assert examples.weights == pytest.approx([1, 2**-0.75, 2**-0.75, 0.2, 1])


def test_an_example_is_scored_without_its_own_string():
    _, examples = prepared([Record("Mira Oskel Mira left")], [Term("Mira", "PER"), Term("Oskel", "PER")])
    sample = Sample(examples, np.arange(3), examples.positives.firsts, np.ones(3))
    rows = np.array([[1], [10], [1], [100]], np.float32)
    assert sample.sums(rows).tolist() == [[1 * 10, 10 * 2, 1 * 10, 100 * 12]]


def test_the_label_frequency_is_the_rate_of_examples_among_the_highest_scores():
    names = [f"Name{number}" for number in range(200)]
    text = " ".join([*names, *(f"word{number}" for number in range(800))])
    dataset, examples = prepared([Record(text)], [Term(name, "PER") for name in names[::4]])
    sample = Sample(examples, np.arange(50), examples.positives.firsts, np.ones(50))
    *_, probabilities, frequency = elkan_noto(dataset.space, sample, np.where(np.arange(1000) < 200, 4.0, 0.0)[None])
    assert frequency == pytest.approx([0.25])
    assert probabilities[0, [1, 999]] == pytest.approx([1, 0], abs=0.02)


def test_a_margin_is_over_the_best_other_label():
    assert margins(np.array([[3.0, -1], [1, -2], [2, -3]])).tolist() == [[1, -1], [-2, -2], [-1, -3]]


def test_an_answer_reaches_the_other_occurrences_of_its_word():
    records = [Record("we saw Oskel there", [Span(7, 12, "PER")]), Record("they saw Oskel and Aude")]
    dataset, examples = prepared(records, [])
    by_word = Answers(dataset.space, examples, examples.answers).features(None).cells[4, 0]
    assert np.flatnonzero(by_word).tolist() == [6]


def test_a_programs_silence_counts_only_where_it_read():
    records = [Record("we saw Oskel", [Span(7, 12, "PER", origin="model")], origin="model"), Record("they saw Aude")]
    said = prepared(records, [])[1].programs_answers
    assert said.known.tolist() == [True] * 3 + [False] * 3
    assert said.tags()[:3].tolist() == [0, 0, 1]


def test_a_word_at_which_the_first_pass_cut_a_listed_name_is_marked_in_other_names():
    dataset, examples = prepared([Record("Bank of Oskel and Bank of Aude")], [Term("Bank of Oskel", "ORG")])
    cut_at_of = np.eye(3, dtype=np.float32)[[1, 0, 1, 0, 1, 0, 1]]
    by_word = residuals(dataset.space, examples, cut_at_of).cells[2, 0]
    assert np.flatnonzero(by_word > 0).tolist() == [5]


def test_a_candidates_tokens_share_its_probability_and_so_do_its_other_mentions():
    dataset, examples = prepared([Record("Mira saw Aude Varro and Aude Varro")], [Term("Mira", "PER")])
    found = TokenSpans(np.array([2, 5]), np.array([4, 7]), np.zeros(2, int))
    probabilities = np.eye(3, dtype=np.float32)[[1, 0, 1, 2, 0, 1, 0]]
    own, usual = candidates(dataset.space, examples, found, probabilities).arrays()[0][0].T[:2] / 2
    assert own.tolist() == pytest.approx([1, 0, 1, 1, 0, 0.5, 0.5])
    assert usual.tolist() == pytest.approx([1, 0, 0.75, 0.75, 0, 0.75, 0.75])


def test_a_list_of_frequent_names_leans_further_toward_entities_than_one_of_rare_names():
    dataset, _ = prepared(
        [Record("Mira left Tarnwick. " + "Mira came. " * 9)], [Term("Mira", "PER"), Term("Tarnwick", "LOC")]
    )
    place, no_example, person = PseudoLabels.of(dataset, judgements(dataset.corpus, TAGSET)).biases
    assert person > place == no_example == 0


@pytest.fixture(scope="module")
def labelling(news, terms):
    dataset, examples = prepared(news[:8], terms)
    return passes.Labelling(dataset.space, examples)


def test_the_network_treats_labels_alike_keeps_sentences_apart_and_is_the_same_in_torch(labelling):
    weights = passes.networks(passes.WEIGHTS_FILE)[0]
    cells, tokens, labels = Features.joined(labelling.first_features, slice(20)).arrays()
    sentences = np.arange(20) // 10
    whole = scores(weights, [cells, tokens, labels], sentences)
    backwards = scores(weights, [cells[::-1], tokens, labels[::-1]], sentences)
    assert backwards[:, [0, 5, 6, 3, 4, 1, 2]] == pytest.approx(whole, abs=1e-4)
    assert scores(weights, [cells[:, :10], tokens[:10], labels], sentences[:10]) == pytest.approx(whole[:10], abs=1e-4)
    tensors = {name: torch.from_numpy(array) for name, array in weights.items()}
    in_torch = scores(tensors, list(map(torch.from_numpy, (cells, tokens, labels))), torch.from_numpy(sentences), torch)
    assert in_torch.numpy() == pytest.approx(whole, abs=1e-4)


def test_the_second_pass_keeps_the_matches_and_finds_more(labelling):
    examples = labelling.examples
    tags = labelling.run(passes.networks(passes.WEIGHTS_FILE))[1].viterbi()
    assert examples.tagset.are_whole(examples.positives, tags).mean() > 0.9
    assert len(examples.tagset.spans(tags)) > 1.2 * len(examples.positives)


def test_past_its_budget_the_labeller_leaves_the_rest_unknown(news, terms, monkeypatch):
    monkeypatch.setattr("fewtag.learning.defaults.MOST_CELLS", 3000)
    dataset, _ = prepared(news, terms)
    nothing = judgements(dataset.corpus, TAGSET)
    labels = PseudoLabels.of(dataset, nothing)
    assert 500 < labels.covered.sum() <= 1000
    targets = labels.beside(nothing, 10_000, seed=0)
    assert targets.known.any() and not targets.known[~labels.covered].any()


def one_token_sentences(log_odds):
    emissions = np.column_stack([np.zeros(len(log_odds)), log_odds, np.zeros(len(log_odds))])
    return Lattice(emissions, np.arange(len(log_odds) + 1), Transitions.flat(*TagSet(("PER",)).legal()))


def test_a_pseudo_label_allows_every_likely_tag_and_yields_to_an_answer():
    labels = PseudoLabels(TagSet(("PER",)), one_token_sentences([9, -1, -9, 9]), np.ones(4, bool), {})
    targets = labels.beside(Evidence.from_tags(np.zeros(4, int), np.arange(4) == 3, 3), 100, seed=0)
    assert targets.allowed[[0, 1, 3], :2].tolist() == [[False, True], [True, True], [True, False]]
    assert targets.weights[0] < targets.weights[3] == 1


def test_a_likely_entity_may_not_be_learnt_as_none():
    labels = PseudoLabels(TagSet(("PER",)), one_token_sentences([0.5]), np.ones(1, bool), {})
    nothing = Evidence(np.ones((1, 3), bool), np.zeros(1, np.float32))
    assert labels.beside(nothing, 100, seed=0).allowed.tolist() == [[False, True, False]]


def test_after_many_answers_the_tagger_may_settle_a_close_call():
    labels = PseudoLabels(TagSet(("PER",)), one_token_sentences([0.5]), np.ones(1, bool), {}, judged=5000)
    nothing = Evidence(np.ones((1, 3), bool), np.zeros(1, np.float32))
    assert labels.beside(nothing, 100, seed=0).allowed.tolist() == [[True, True, False]]


def test_a_list_that_holds_every_entity_adds_no_bias():
    dataset, examples = prepared([Record("Mira met Tomas")] * 200, [Term("Mira", "PER")])
    bounds, flat = dataset.corpus.sentence_bounds, Transitions.flat(*examples.tagset.legal())

    def biases_and_novelty(*scores):
        emissions = np.tile(np.array([[0, score, -30] for score in scores], np.float32), (200, 1))
        return np.ravel(_biases_and_novelty(examples, Lattice(emissions, bounds, flat)))

    assert biases_and_novelty(30, -30, -30) == pytest.approx([0, 0], abs=0.02)
    bias, novelty = biases_and_novelty(30, -30, 30)
    assert bias > 1 and novelty == pytest.approx(0.5, abs=0.01)


def test_a_timid_tagger_is_made_to_give_the_entities_that_the_labeller_is_sure_of():
    timid, truth = one_token_sentences([-0.5] * 10 + [-9] * 10), one_token_sentences([5] * 10 + [-9] * 10)
    assert not timid.viterbi().any()
    assert for_best_f1(timid, truth, np.ones(20, bool), 0.75).viterbi().tolist() == [1] * 10 + [0] * 10


def test_a_score_is_brought_to_the_labellers_probability():
    sure, truth = one_token_sentences([4.0] * 500 + [8.0] * 500), one_token_sentences([0.0] * 500 + [1.0] * 500)
    assert platt_scaling(sure, truth, np.ones(1000, bool), (1, 0)) == pytest.approx((0.25, -1), abs=0.1)
