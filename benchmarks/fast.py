"""The speed of a `train --fast` model against its teacher's, in English. It needs the default encoder.

Both run as whole `tag` commands on the same text, which repeats no document. A command's start-up is its time on one
document. The teacher's cost for a word is constant, so it reads only the sample, and its time on the whole is scaled.
"""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.common import FEWTAG, parser, print_table, split, timed
from fewtag import formats
from fewtag.text.tokenize import count_words

CORPORA = (
    "anatomy bc5cdr conll2003-en contracts crossner-ai crossner-politics social-media software-questions species"
).split()
SAMPLE_STEP, RUNS = 10, 3
HEADER = ["Words", "Teacher, s", "Student, s", "Ratio", "Ratio without either's start-up"]


def documents(data: Path) -> list[str]:
    files = [split(data / corpus, name) for corpus in CORPORA for name in ("train", "dev", "test")]
    return list(dict.fromkeys(record.text for file in files for record in formats.read([file])))


def seconds(model: Path, texts: Sequence[str], runs: int = 1) -> float:
    """Return the best time of some runs, with no encoder output cached."""
    with tempfile.TemporaryDirectory() as name:
        text, output = Path(name, "text.jsonl"), Path(name, "tagged.jsonl")
        text.write_text("".join(json.dumps({"text": each}) + "\n" for each in texts))
        caches = ({"FEWTAG_CACHE": str(Path(name, f"cache-{run}"))} for run in range(runs))
        return min(timed(*FEWTAG, "tag", model, text, "-o", output, environment=cache).seconds for cache in caches)


def rows(teacher: Path, student: Path, texts: list[str]) -> Iterator[list[object]]:
    sample = texts[::SAMPLE_STEP]
    teacher_start, student_start = (seconds(model, texts[:1], RUNS) for model in (teacher, student))
    pace = (seconds(teacher, sample) - teacher_start) / sum(map(count_words, sample))
    for part in (sample, texts):
        words, quick = sum(map(count_words, part)), seconds(student, part, RUNS)
        slow = teacher_start + pace * words
        yield [f"{words:,}", slow, quick, round(slow / quick), round(pace * words / (quick - student_start))]
    print(f"\nStart-up takes {teacher_start:.1f} s for the teacher and {student_start:.1f} s for the student.")


def main() -> None:
    data = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        teacher, student, labelled = Path(folder, "teacher"), Path(folder, "student"), split(data / "wikigold", "train")
        timed(*FEWTAG, "train", labelled, "-o", teacher)
        timed(*FEWTAG, "train", labelled, "--fast", "-o", student)
        print_table(HEADER, rows(teacher, student, documents(data)))


if __name__ == "__main__":
    main()
