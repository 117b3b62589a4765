"""The default encoder follows the language of the text. None of them has been tuned on entity labels."""

import numpy as np
import regex

from fewtag.tagger.encoder.source import tokenizer_file
from fewtag.text.corpus import Corpus

ENGLISH = "FacebookAI/roberta-base"
CHINESE = "google-bert/bert-base-chinese"
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
OTHER_SCRIPTS = "FacebookAI/xlm-roberta-base"

# Function words that other languages seldom share. They make up a tenth or more of English prose.
_ENGLISH_WORDS = frozenset("the and of to with that from this have were been not you it are my".split())
_ENGLISH_SHARE = 0.04
# English lists and titles take up to 1.5 of the English encoder's pieces a word, and other languages about 2 or more.
_ENGLISH_PIECES = 1.65
_COMMONEST_WORDS = 20_000


def choose(corpus: Corpus) -> str:
    """Return the name of the default encoder for the language of most of the text."""
    counts = np.bincount(corpus.word_ids, minlength=len(corpus.vocabulary))
    counts[[not word.isalpha() for word in corpus.vocabulary]] = 0

    def share(pattern: str) -> float:
        test = regex.compile(pattern, regex.IGNORECASE).fullmatch
        return counts[[test(word) is not None for word in corpus.vocabulary]].sum() / max(1, counts.sum())

    if share(r"[\p{Hiragana}\p{Katakana}]+") > 0.02:
        return MULTILINGUAL
    if share(r"\p{Han}+") > 0.6:
        return CHINESE
    if share(r"\p{Latin}+") < 0.5:
        return OTHER_SCRIPTS
    unaccented = share("[a-z]+")
    if unaccented > 0.9 and share("|".join(_ENGLISH_WORDS)) > _ENGLISH_SHARE:
        return ENGLISH
    return ENGLISH if unaccented > 0.98 and _pieces_a_word(corpus, counts) < _ENGLISH_PIECES else MULTILINGUAL


def _pieces_a_word(corpus: Corpus, counts: np.ndarray) -> float:
    """Terse text has no function words to go by, but an English vocabulary still knows its words."""
    from tokenizers import Tokenizer

    common = np.argsort(-counts, kind="stable")[: min(_COMMONEST_WORDS, np.count_nonzero(counts))]
    words = [f" {corpus.vocabulary[word].lower()}" for word in common]
    pieces = Tokenizer.from_file(tokenizer_file(ENGLISH)).encode_batch_fast(words, add_special_tokens=False)
    return float(np.average([len(each) for each in pieces], weights=counts[common]))
