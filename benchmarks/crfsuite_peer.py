"""python-crfsuite as its users run it, with window features built in Python. It imports nothing of ours.

Run as `train ALGORITHM COLUMNS MODEL`, `tag MODEL COLUMNS OUTPUT` or `tag-lines MODEL TEXT OUTPUT`.
"""

import re
import string
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pycrfsuite

SETTINGS = {"lbfgs": {"c2": 0.1, "max_iterations": 75}, "pa": {"max_iterations": 5}}
"""These stop it where its dev F1 on CoNLL-2003 comes within a point of its best. Its own rule runs for far longer."""
CLASSES = str.maketrans(string.ascii_letters + string.digits, "x" * 26 + "X" * 26 + "0" * 10)
REPEATS = re.compile(r"(.)\1+")
WORD = re.compile(r"\w+(?:[-.']\w+)*|\S")


def shape(word: str) -> str:
    return REPEATS.sub(r"\1", word.translate(CLASSES))


def features(words: list[str]) -> list[list[str]]:
    lowers, shapes, rows = [word.lower() for word in words], [shape(word) for word in words], []
    for index, word in enumerate(words):
        row = ["bias", f"word={word}", f"upper={word.isupper()}", f"title={word.istitle()}", f"digit={word.isdigit()}"]
        for size in 1, 2, 3, 4:
            row += [f"prefix{size}={lowers[index][:size]}", f"suffix{size}={lowers[index][-size:]}"]
        for offset in -2, -1, 0, 1, 2:
            if 0 <= index + offset < len(words):
                row += [f"{offset}:lower={lowers[index + offset]}", f"{offset}:shape={shapes[index + offset]}"]
            else:
                row.append(f"{offset}:edge")
        rows.append(row)
    return rows


def sentences(path: str | Path) -> Iterator[tuple[list[str], list[str]]]:
    """The words and the last column of each sentence of a column file."""
    rows: list[list[str]] = []
    with Path(path).open(encoding="utf-8") as lines:
        for line in lines:
            if line.strip():
                rows.append(line.split())
            elif rows:
                yield [row[0] for row in rows], [row[-1] for row in rows]
                rows = []
    if rows:
        yield [row[0] for row in rows], [row[-1] for row in rows]


def train(algorithm: str, columns: str, model: str) -> None:
    trainer = pycrfsuite.Trainer(algorithm, SETTINGS[algorithm] | {"feature.possible_transitions": True}, verbose=False)
    for words, tags in sentences(columns):
        trainer.append(features(words), tags)
    trainer.train(model)


def opened(model: str | Path) -> pycrfsuite.Tagger:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(model))
    return tagger


def tag(model: str, texts: Iterable[list[str]], output: str) -> None:
    tagger = opened(model)
    with Path(output).open("w", encoding="utf-8") as file:
        for words in texts:
            tags = tagger.tag(features(words))
            file.write("".join(f"{word} {tag}\n" for word, tag in zip(words, tags, strict=True)) + "\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", algorithm, columns, model]:
            train(algorithm, columns, model)
        case ["tag", model, columns, output]:
            tag(model, (words for words, _ in sentences(columns)), output)
        case ["tag-lines", model, text, output]:
            with Path(text).open(encoding="utf-8") as lines:
                tag(model, map(WORD.findall, lines), output)
        case _:
            sys.exit(__doc__)
