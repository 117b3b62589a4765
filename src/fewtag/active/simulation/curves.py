"""Learning curves, as a table, as JSON and as a picture."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MEASURES = {"f1": "F1", "token_accuracy": "Token accuracy"}
_COSTS = {"words": "Words judged", "questions": "Questions answered"}
_MARKERS = "osD^vPX"


@dataclass(frozen=True)
class Point:
    """A point holds the test scores, from 0 to 100, once this many words and questions had been judged."""

    words: int
    questions: int
    precision: float
    recall: float
    f1: float
    token_accuracy: float


@dataclass(frozen=True)
class Run:
    strategy: str
    seed: int
    points: list[Point]
    """There is one before any answer, and one after each round."""
    selection_seconds: float
    """This is the CPU time to choose one round's questions, given the model's scores."""


@dataclass(frozen=True, repr=False)
class Curves:
    """`fewtag.simulate` returns these. Printing them gives the table."""

    words: int
    """This counts the words of the labelled text."""
    budget: int
    runs: list[Run]

    @property
    def strategies(self) -> list[str]:
        return list(dict.fromkeys(run.strategy for run in self.runs))

    def values(self, strategy: str, name: str) -> np.ndarray:
        """Return one field of the points, of shape (seeds, rounds + 1)."""
        return np.array([[getattr(point, name) for point in run.points] for run in self._runs_of(strategy)], float)

    def selection_seconds(self, strategy: str) -> float:
        return float(np.mean([run.selection_seconds for run in self._runs_of(strategy)]))

    def means(self, strategy: str) -> list[dict[str, float]]:
        """Return each round's point averaged over the seeds, with the standard deviation of its F1."""
        columns = {field.name: self.values(strategy, field.name).mean(axis=0) for field in fields(Point)}
        f1 = self.values(strategy, "f1")
        columns["f1_deviation"] = f1.std(axis=0, ddof=int(len(f1) > 1))
        return [dict(zip(columns, row, strict=True)) for row in np.column_stack(list(columns.values())).tolist()]

    def to_dict(self) -> dict[str, Any]:
        strategies = {
            strategy: {"selection_seconds": self.selection_seconds(strategy), "points": self.means(strategy)}
            for strategy in self.strategies
        }
        runs = [asdict(run) for run in self.runs]
        return {"words": self.words, "budget": self.budget, "strategies": strategies, "runs": runs}

    def __str__(self) -> str:
        return "\n\n".join(map(self._table, self.strategies))

    def __repr__(self) -> str:
        return f"<Curves of {', '.join(self.strategies)} up to {self.budget:,} words>"

    def figure(self) -> Figure:
        """Draw F1 and token accuracy against words, and below against questions. Save it with its `savefig`."""
        from matplotlib.figure import Figure

        figure = Figure(figsize=(11, 8), layout="constrained")
        for axes, (cost, name) in zip(figure.subplots(2, 2).flat, product(_COSTS, _MEASURES), strict=True):
            self.draw(axes, name, cost)
        figure.axes[0].legend(loc="lower right")
        return figure

    def draw(self, axes: Axes, name: str = "f1", cost: str = "words") -> None:
        """Draw each strategy's mean against "words" or "questions", in a band from the worst seed to the best."""
        for number, strategy in enumerate(self.strategies):
            spent, values = self.values(strategy, cost).mean(axis=0), self.values(strategy, name)
            # An untrained model's score would squeeze the rest into a corner.
            shown = slice(int(len(spent) > 2 and not self.values(strategy, "f1")[:, 0].any()), None)
            spent, values = spent[shown], values[:, shown]
            marker = _MARKERS[number % len(_MARKERS)]
            (line,) = axes.plot(spent, values.mean(axis=0), marker=marker, markersize=4, label=strategy)
            axes.fill_between(spent, values.min(axis=0), values.max(axis=0), color=line.get_color(), alpha=0.12, lw=0)
        axes.set(xlabel=_COSTS[cost], ylabel=_MEASURES[name])
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)

    def _runs_of(self, strategy: str) -> list[Run]:
        return [run for run in self.runs if run.strategy == strategy]

    def _table(self, strategy: str) -> str:
        seeds = [str(run.seed) for run in self._runs_of(strategy)]
        several = len(seeds) > 1
        lines = [
            f"{strategy} ({'mean of seeds' if several else 'seed'} {', '.join(seeds)}; "
            f"choosing a round's questions takes {self.selection_seconds(strategy):.3f} s of CPU)",
            f"round    words    share  questions      F1{'    s.d.' * several}  token accuracy",
        ]
        for number, mean in enumerate(self.means(strategy)):
            deviation = f"  {mean['f1_deviation']:6.2f}" * several
            lines.append(
                f"{number:5}  {mean['words']:7,.0f}  {mean['words'] / self.words:7.2%}  {mean['questions']:9,.0f}  "
                f"{mean['f1']:6.2f}{deviation}  {mean['token_accuracy']:14.2f}"
            )
        return "\n".join(lines)
