"""`fewtag simulate`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from fewtag.cli import options
from fewtag.learning.settings import Settings

app = typer.Typer()


@app.command()
@options.reads_files
def simulate(
    labelled: Annotated[Path, typer.Argument(metavar="LABELLED", help="Text whose labels answer the questions.")],
    test: Annotated[Path, typer.Option("--test", metavar="TEST", help="Other labelled text, to score each round on.")],
    terms: options.Terms = None,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="default, random-windows, random, prob, entropy, kl, entropy-normalised or kl-normalised. Repeat it "
            "to compare several. Default: the first three.",
        ),
    ] = None,
    budget: Annotated[
        str, typer.Option(metavar="SHARE%|WORDS", help="How much of LABELLED to judge, in all rounds together.")
    ] = "2%",
    rounds: Annotated[int, typer.Option(min=1, help="The budget is spent in this many equal rounds.")] = 10,
    seed: options.Seed = 0,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds to run, counting up from --seed.")] = 3,
    encoder: options.Encoder = None,
    method: Annotated[Literal["default", "maxent"], typer.Option(help="maxent has no transitions.")] = "default",
    nbest: Annotated[int, typer.Option(help="The N, from 1 to 100, of the N-best measures.")] = 10,
    sample_words: Annotated[int, typer.Option(min=1, help="The largest pool to ask from.")] = Settings.sample_words,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")] = None,
    as_json: options.AsJson = False,
    *,
    reading: options.Reading,
) -> None:
    """Learning curves: F1 and token accuracy against words judged, with gold labels playing the person.

    Example: fewtag simulate train.conll --test test.conll --terms terms.csv --budget 2% --plot curves.png
    """
    from fewtag.api.simulating import simulate

    curves = simulate(
        labelled,
        test,
        terms=terms,
        strategies=strategy or ("default", "random-windows", "random"),
        budget=budget,
        rounds=rounds,
        seed=seed,
        seeds=seeds,
        encoder=encoder,
        method=method,
        nbest=nbest,
        sample_words=sample_words,
        plot=plot,
        options=reading,
    )
    print(json.dumps(curves.to_dict()) if as_json else curves)
