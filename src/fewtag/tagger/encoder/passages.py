"""The pieces of text that the encoder reads at once: a few neighbouring sentences of one document."""

import numpy as np

from fewtag.text.corpus import Corpus

PASSAGE_TOKENS = 160


def passage_bounds(corpus: Corpus) -> np.ndarray:
    """Passage `p` holds the sentences from `bounds[p]` up to `bounds[p + 1]`.

    Packing is greedy, so a corpus cut down to whole passages has the same passages, and finds them in the cache.
    """
    firsts = corpus.sentence_bounds[:-1]
    records = corpus.record_of(firsts).tolist()
    starts, previous_ends = corpus.starts[firsts].tolist(), corpus.ends[firsts - 1].tolist()
    bounds, size = [], 0
    for sentence, length in enumerate(np.diff(corpus.sentence_bounds).tolist()):
        follows = (
            sentence > 0
            and records[sentence] == records[sentence - 1]
            and not corpus.records[records[sentence]].text[previous_ends[sentence] : starts[sentence]].strip()
        )
        if not follows or size + length > PASSAGE_TOKENS:
            bounds.append(sentence)
            size = 0
        size += length
    return np.array([*bounds, corpus.sentence_count], np.int64)


def spaced_words(corpus: Corpus, vocabulary: list[str], word_ids: np.ndarray, firsts: np.ndarray) -> list[str]:
    """Return each token, led by one space where the text has any or a passage begins."""
    spaced = corpus.starts != np.roll(corpus.ends, 1)
    spaced[firsts] = True
    forms = np.array([*vocabulary, *(f" {word}" for word in vocabulary)], dtype=object)
    return forms[word_ids + spaced * len(vocabulary)].tolist()
