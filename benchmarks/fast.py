"""`train --fast` against its teacher on CoNLL-2003, from terms and from labels. It needs the default encoder."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import FEWTAG, parser, print_table, timed
from benchmarks.crfsuite_peer import sentences
from benchmarks.speed import copies, f1, write_columns


def rows(corpus: Path, folder: Path) -> Iterator[list[object]]:
    """Rates are for whole processes: the teacher's on the test text with an empty cache, the student's on 2 million
    words, so that each runs for some seconds."""
    test, tagged = corpus / "test.conll", folder / "tagged.jsonl"
    rows = [[words] for words in copies(list(sentences(corpus / "train.conll")), 10)]
    large, large_words = write_columns(rows, folder / "large.conll"), sum(len(words) for [words] in rows)
    test_words = sum(len(words) for words, _ in sentences(test))
    evidence = {"Terms": [corpus / "unlabelled.conll", "--terms", corpus / "terms"], "Labels": [corpus / "train.conll"]}
    for name, inputs in evidence.items():
        teacher, student = folder / "teacher", folder / "student"
        timed(*FEWTAG, "train", *inputs, "-o", teacher)
        timed(*FEWTAG, "train", *inputs, "--fast", "-o", student)
        run = timed(*FEWTAG, "tag", teacher, test, "-o", tagged, environment={"FEWTAG_CACHE": str(folder / name)})
        scores, rates = [f1(test, tagged)], [test_words / run.seconds]
        timed(*FEWTAG, "tag", student, test, "-o", tagged)
        scores.append(f1(test, tagged))
        rates.append(large_words / timed(*FEWTAG, "tag", student, large, "-o", tagged).seconds)
        yield [name, *scores, *(f"{rate:,.0f}" for rate in rates), round(rates[1] / rates[0])]


def main() -> None:
    corpus = parser(__doc__).parse_args().data / "conll2003-en"
    header = ["Evidence", "Teacher, F1", "Student, F1", "Teacher, words/s", "Student, words/s", "Ratio"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(corpus, Path(folder)))


if __name__ == "__main__":
    main()
