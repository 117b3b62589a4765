"""Where a word begins and ends where tokens do not show it: in scripts cut into characters, and in "5mg"."""

import unicodedata
from functools import lru_cache

import numpy as np
import regex

from fewtag.text.corpus import Corpus

_KOREAN_ENDINGS = """
    이 가 은 는 을 를 의 에 도 만 와 과 로 으로 에서 서부터 에게 에게서 한테 한테서 께 께서 더러 보다 처럼 같이
    만큼 부터 까지 마저 조차 밖에 마다 대로 뿐 랑 이랑 하고 나 나마 든 든지 야 야말로 엔 에선 에겐 론 으론
    로서 으로서 로써 으로써 라 란 라고 라면 라서 라니 며 이고 이자 이면 인 인데 인가 인지 인데요 임 이기 지만
    이어서 여서 다 입니다 입니까 예요 이에요 요 죠 네 들 씨 님 측 쯤 적 간 씩 째 짜리 등 행
""".split()
# A name this long is hardly ever the start of another word by chance.
_UNMISTAKABLE_KOREAN = regex.compile(r"(?<=[가-힣]{4})")
# Any chain of particles, then perhaps the past of "to be" with whatever follows it.
_KOREAN_TAIL = regex.compile(rf"(?:{'|'.join(_KOREAN_ENDINGS)}){{0,5}}(?:(?:였|이었).*)?")
_HANGUL_RUN = regex.compile(r"\p{Hangul}{1,30}")
_KATAKANA = r"[\p{Katakana}ーｰﾞﾟ\u3099\u309a]"
_INSIDE_KATAKANA = regex.compile(rf"(?<={_KATAKANA}){_KATAKANA}")
_INSIDE_KOREAN = regex.compile(r"(?<=[\p{Hangul}\p{Latin}\d])\p{Hangul}")
_NUMBER_AND_UNIT = regex.compile(r"\d[\d.,]*(\p{L}+)")


def is_whole(text: str, start: int, end: int) -> bool:
    """Return whether a name can lie at `start:end`. In Korean it opens a word, and only particles follow it."""
    if _INSIDE_KOREAN.match(text, start) or _INSIDE_KATAKANA.match(text, start) or _INSIDE_KATAKANA.match(text, end):
        return False
    rest = _HANGUL_RUN.match(text, end - 1)
    return rest is None or _is_korean_tail(rest[0][1:]) or bool(_UNMISTAKABLE_KOREAN.match(text, end))


@lru_cache(maxsize=1 << 14)
def _is_korean_tail(syllables: str) -> bool:
    return _KOREAN_TAIL.fullmatch(unicodedata.normalize("NFC", syllables)) is not None


def with_units_apart(corpus: Corpus, units: set[str]) -> Corpus:
    """Split each token such as "5mg" that ends in one of the units, unless the input gave that token."""
    found = map(_NUMBER_AND_UNIT.fullmatch, corpus.vocabulary if units else ())
    lengths = np.array([len(each[1]) if each and each[1] in units else 0 for each in found], np.int64)
    if not lengths.any():
        return corpus
    tokens = np.flatnonzero(lengths[corpus.word_ids])
    tokens = tokens[np.array([record.tokens is None for record in corpus.records])[corpus.record_of(tokens)]]
    glued, which = np.unique(corpus.word_ids[tokens], return_inverse=True)
    words = [(corpus.vocabulary[word], lengths[word]) for word in glued.tolist()]
    vocabulary = corpus.vocabulary + [part for word, length in words for part in (word[:-length], word[-length:])]
    numbers, cuts = len(corpus.vocabulary) + 2 * which, corpus.ends[tokens] - lengths[glued][which]
    word_ids = np.insert(corpus.word_ids, tokens, numbers)
    word_ids[tokens + np.arange(len(tokens)) + 1] = numbers + 1
    edges = np.insert(corpus.starts, tokens + 1, cuts), np.insert(corpus.ends, tokens, cuts)
    bounds = (each + tokens.searchsorted(each) for each in (corpus.sentence_bounds, corpus.record_bounds))
    return Corpus(corpus.records, vocabulary, word_ids, *edges, *bounds)
