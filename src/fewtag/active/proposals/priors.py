"""How likely each phrase is to have each label, from the label's name and guidance alone."""

from collections.abc import Mapping

import numpy as np
import regex
from scipy.special import expit, softmax

from fewtag.active.proposals.phrases import ENGLISH_FUNCTION_WORDS, Phrases
from fewtag.tagger.encoder.inputs import group_means, unit
from fewtag.tagger.encoder.meanings import BLANK, SentenceEncoder, fillers

_ABBREVIATIONS = {"per": "person", "loc": "location", "org": "organization", "gpe": "country"}
_WORD_BREAK = regex.compile(r"[_\s]+|(?<=\p{Ll})(?=\p{Lu})")
_PROMPTS = ("Any {name}, such as {blank}, will do.", "They mention {blank} or some other {name}.",
            "My favourite {name} is {blank}.")  # fmt: skip
_MEMBERS = 50
_CLUSTERS, _CLUSTERING_STEPS, _SHARPNESS = 160, 8, 14
_PHRASES_A_PROMPT, _LONGEST_IN_A_PROMPT = 4, 24
_MEANING_SHARE, _GUIDANCE = 0.6, 2.0

# These weigh the parts of the log-odds. Those for likeness are per standard deviation, and level off.
_NAME, _CLUSTER_NAME, _MEMBER, _MOST_LIKENESS = 0.85, 0.6, 0.35, 4.0
_WHOLENESS, _FREQUENCY, _ECHO = 0.5, 0.45, -0.45
_CAPITALS, _CAPITALS_LIKE_MEMBERS = 0.65, 1.0
_RARITY, _COMMON_PIECE, _RARE_PIECE = 0.23, 1_000, 30_000
_ANCHOR_QUANTILE, _ANCHOR_ODDS = 0.9925, -2.0


class Priors:
    """One phrase says little of its kind, so phrases are clustered, and a label is compared with whole clusters."""

    def __init__(self, phrases: Phrases, texts: list[str], encoder: SentenceEncoder, masked_model: str | None) -> None:
        self._phrases, self._texts, self._encoder, self._masked_model = phrases, texts, encoder, masked_model
        meanings = encoder.embed(texts)
        self._centre = meanings.mean(0)
        self.meanings = unit(meanings - self._centre)
        """These are unit vectors for the phrases by themselves, out of context."""
        self.positions = unit(np.hstack([phrases.contexts, _MEANING_SHARE * self.meanings]))
        self._cosines = _clustered(self.positions, expit(phrases.wholeness) * np.sqrt(phrases.counts))
        self._memberships = softmax(_SHARPNESS * self._cosines, axis=1)
        self._latest: tuple[list[tuple[str, str]], np.ndarray] | None = None

    def meanings_of(self, texts: list[str]) -> np.ndarray:
        return unit(self._encoder.embed(texts) - self._centre)

    def odds(self, labels: Mapping[str, str]) -> np.ndarray:
        """Return log-odds of shape (labels, phrases). `labels` maps names to lines of guidance."""
        if self._latest is None or self._latest[0] != list(labels.items()):
            names = [_ABBREVIATIONS.get(label.lower(), _WORD_BREAK.sub(" ", label).lower()) for label in labels]
            self._latest = list(labels.items()), self._odds(names, list(labels.values()))
        return self._latest[1]

    def _odds(self, names: list[str], guidance: list[str]) -> np.ndarray:
        phrases, embed = self._phrases, self._encoder.embed
        unguided = ["" if line else f"name of a {name}" for name, line in zip(names, guidance, strict=True)]
        said = unit(embed(names) + embed(unguided) + _GUIDANCE * embed(guidance))
        shares = self._memberships * expit(phrases.wholeness)[:, None]
        of_clusters = _levelled((said - self._centre) @ self.meanings.T) @ (shares / shares.sum(0))
        likeness = _levelled(of_clusters @ self._memberships.T)
        # A phrase that echoes the label's name may be a member, such as "red wine", or talk of one: "good wine".
        stems = [_stems(text) for text in self._texts]
        echoes = np.array([[not own.isdisjoint(each) for each in stems] for own in map(_stems, names)])
        # Vocabularies list common pieces first, and a string of several pieces is rarer than any.
        pieces = self._encoder.network.piece_ids(self._texts)
        rarity = np.log(np.clip([ids[0] if len(ids) == 1 else np.inf for ids in pieces], _COMMON_PIECE, _RARE_PIECE))
        odds = _NAME * likeness + _ECHO * echoes + _RARITY * rarity + _CAPITALS * phrases.capitalised
        odds += _WHOLENESS * phrases.wholeness + _FREQUENCY * np.log(phrases.counts)
        if self._masked_model:
            odds += self._by_masked_words(self._masked_model, names, guidance, echoes)
        else:
            odds += _CLUSTER_NAME * likeness
        return odds - np.quantile(odds, _ANCHOR_QUANTILE, axis=1, keepdims=True) + _ANCHOR_ODDS

    def _by_masked_words(self, model: str, names: list[str], guidance: list[str], echoes: np.ndarray) -> np.ndarray:
        """Ask for the members of each label, and for the name of each cluster, by the patterns of Hearst (1992)."""
        for_members = [
            f"{name}: {line.rstrip('.')}. " * bool(line) + prompt.format(name=name, blank=BLANK)
            for name, line in zip(names, guidance, strict=True)
            for prompt in _PROMPTS
        ]
        for_names = [f"{', '.join(self._typical(own))} and other {BLANK}." for own in range(self._cosines.shape[1])]
        words, probabilities = fillers(model, for_members + for_names)
        members = probabilities[: len(for_members)].reshape(len(names), len(_PROMPTS), -1)

        columns = {word: column for column, word in enumerate(words)}
        forms = [[columns[form] for form in _singular_and_plural(name) if form in columns] for name in names]
        named = np.log([probabilities[len(for_members) :, own].sum(1) + 1e-5 for own in forms])

        rows = {text.lower(): row for row, text in reversed(list(enumerate(self._texts)))}
        homes = np.array([rows.get(word.lower(), -1) for word in words])
        weights = np.array([np.bincount(homes + 1, own, len(self._texts) + 1)[1:] for own in np.sqrt(members).sum(1)])
        weights *= ~echoes
        weights *= weights >= np.sort(weights)[:, -_MEMBERS:][:, :1]
        contexts, capitals = self._phrases.contexts, members.mean(1) @ [word[:1].isupper() for word in words]
        return (
            _CLUSTER_NAME * _levelled(named @ self._memberships.T)
            + _MEMBER * _levelled(weights @ contexts @ contexts.T)
            + _CAPITALS_LIKE_MEMBERS * np.outer(capitals, self._phrases.capitalised)
        )

    def _typical(self, cluster: int) -> list[str]:
        """Choose a few common phrases from the middle of a cluster, with no word in common."""
        phrases, own = self._phrases, np.flatnonzero(self._cosines.argmax(1) == cluster)
        fit = 8 * self._cosines[own, cluster] + np.log(expit(phrases.wholeness[own]) * np.sqrt(phrases.counts[own]))
        chosen: list[str] = []
        for text in map(self._texts.__getitem__, own[np.argsort(-fit)]):
            if len(text) <= _LONGEST_IN_A_PROMPT and _stems(text).isdisjoint(_stems(" ".join(chosen))):
                chosen.append(text)
            if len(chosen) == _PHRASES_A_PROMPT:
                break
        return chosen


def _clustered(positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the cosines (points, clusters) to the centres that spherical k-means finds."""
    count = min(_CLUSTERS, len(positions) // _PHRASES_A_PROMPT + 1)
    centres = positions[np.random.default_rng(0).choice(len(weights), count, replace=False, p=weights / weights.sum())]
    weighted = positions * weights[:, None].astype(np.float32)
    for _ in range(_CLUSTERING_STEPS):
        centres = unit(group_means((positions @ centres.T).argmax(1), weighted, count))
    return positions @ centres.T


def _stems(text: str) -> set[str]:
    return {word.rstrip("s") for word in regex.findall(r"\w\w+", text.lower()) if word not in ENGLISH_FUNCTION_WORDS}


def _singular_and_plural(name: str) -> set[str]:
    """Return the forms that the last word of an English name may take. Those that are no words do no harm."""
    word = name.rstrip().rpartition(" ")[2]
    return {word, f"{word}s", f"{word}es", f"{word[:-1]}ies" if word.endswith("y") else word}


def _levelled(scores: np.ndarray) -> np.ndarray:
    standard = (scores - scores.mean(1, keepdims=True)) / (scores.std(1, keepdims=True) + 1e-4)
    return _MOST_LIKENESS * np.tanh(standard / _MOST_LIKENESS)
