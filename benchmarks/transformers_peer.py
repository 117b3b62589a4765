"""transformers as its users run it, over a file with one sentence a line. Usage: JOB MODEL FILE [DTYPE [BATCH]]"""

import json
import sys
import time
from pathlib import Path

import transformers

BATCH_SIZES = (1, 4, 16, 32)
LABELS = ["O", *(f"{prefix}-{label}" for label in ("LOC", "MISC", "ORG", "PER") for prefix in "BI")]


def pipeline(name: str, dtype: str) -> transformers.Pipeline:
    """Its classification layer is random, and biased to say "O", which spares it the work of gathering entities."""
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        name, id2label=dict(enumerate(LABELS)), dtype=dtype
    )
    model.classifier.bias.data[0] = 100
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    return transformers.pipeline("token-classification", model, tokenizer=tokenizer, aggregation_strategy="simple")


def best_batch_size(name: str, lines: list[str], dtype: str) -> int:
    tagger, seconds = pipeline(name, dtype), {}
    tagger(lines[:2])
    for size in BATCH_SIZES:
        start = time.perf_counter()
        tagger(lines, batch_size=size)
        seconds[size] = time.perf_counter() - start
    return min(seconds, key=seconds.__getitem__)


def main(job: str, name: str, file: str, dtype: str = "float32", batch_size: str = "1") -> None:
    lines = Path(file).read_text(encoding="utf-8").splitlines()
    if job == "sweep":
        print(best_batch_size(name, lines, dtype))
    else:
        for entities in pipeline(name, dtype)(lines, batch_size=int(batch_size)):
            print(json.dumps(entities, default=float))


if __name__ == "__main__":
    main(*sys.argv[1:])
