"""The advice on stopping, checked against simulated runs to 10,000 words from ten names a label.

Curves are stored under benchmarks/output/advice, and the tables cover all that are stored.
"""

import json

import numpy as np

from benchmarks import common
from benchmarks.active import Task
from benchmarks.suite import CORPORA
from fewtag.active import stopping_advice
from fewtag.active.stopping import WORTHWHILE_GAIN

TOTALS = (200, 400, 600, 800, 1000, 1250, 2500, 5000, 10_000)


def main() -> None:
    arguments = common.parser(__doc__)
    arguments.add_argument("--corpora", nargs="*", default=CORPORA)
    arguments.add_argument("--split", choices=("dev", "test"), default="test")
    arguments.set_defaults(seeds=1)
    given, folder = arguments.parse_args(), common.OUTPUT / "advice"
    folder.mkdir(parents=True, exist_ok=True)
    for corpus in given.corpora:
        task = Task(corpus, given, "terms-ten")
        points = task.curves(lambda each: [each.run("default", TOTALS)], TOTALS[-1]).runs[0].points
        (folder / f"{corpus}.json").write_text(json.dumps([(point.words, point.f1) for point in points]))

    curves = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
    common.print_table(
        ["Words", "0", *map(str, TOTALS)], ([name, *(f1 for _, f1 in own)] for name, own in curves.items())
    )
    forecasts, stops = [], []
    for curve in curves.values():
        words, scores = np.array(curve).T
        for now in range(1, len(curve) - 1):
            advice = stopping_advice(curve[: now + 1], words[-1] - words[now])
            if advice.gain is not None:
                gain = np.interp(np.log1p(2 * words[now]), np.log1p(words), scores) - scores[now]
                forecasts.append((advice.gain[0] <= gain <= advice.gain[1], advice.gain[1] - advice.gain[0]))
            if advice.stop:
                stops.append(scores[-1] - scores[now] < WORTHWHILE_GAIN)
    inside, widths = np.array(forecasts).T
    print(f"\n{inside.sum():.0f} of {len(inside)} gains were in the range, of median width {np.median(widths):.1f}.")
    print(f"Of {len(stops)} times that it advised stopping, less than 2 points remained in {sum(stops)}.")


if __name__ == "__main__":
    main()
