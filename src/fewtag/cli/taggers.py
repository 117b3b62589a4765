"""The commands that work on files, term lists and models. Each hands its options to the function of its name."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer, echo

import fewtag
from fewtag import outputs
from fewtag.cli.options import (
    PRINTED,
    SEED,
    AsJson,
    Encoder,
    Guidance,
    Host,
    Inputs,
    Output,
    Port,
    Reading,
    Terms,
    To,
    guidance_of,
    reads_files,
)
from fewtag.learning.settings import METHODS, Settings

app = Typer()
_paper = partial(Option, rich_help_panel="The network of Peng et al.")
_proposing = partial(Option, rich_help_panel="Starting from the names of labels")


def _shares(text: str) -> dict[str, float]:
    try:
        return {label.strip(): float(share) for label, share in (part.rsplit("=", 1) for part in text.split(","))}
    except ValueError:
        raise BadParameter(f"{text!r} should look like PER=0.04,LOC=0.03.") from None


@app.command()
@reads_files
def train(
    inputs: Inputs,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to save the tagger in.")],
    terms: Terms = None,
    encoder: Encoder = None,
    method: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}.")] = None,
    noisy: Annotated[bool, Option("--noisy", help="A program made the labels: some are missing or wrong.")] = False,
    fast: Annotated[bool, Option("--fast", help="Distil into a tagger that needs no encoder.")] = False,
    seed: Annotated[int | None, SEED] = None,
    sample_words: Annotated[
        int | None, Option(help=f"The most unlabelled words to learn from. Default: {Settings.sample_words:,}.")
    ] = None,
    priors: Annotated[
        dict | None, _paper(metavar="PER=0.04,...", parser=_shares, help="Each label's share of the words.")
    ] = None,
    class_weight: Annotated[float | None, _paper(help="The weight of positives.")] = None,
    vectors: Annotated[Path | None, _paper(help="A GloVe or word2vec text file, or a spaCy pipeline.")] = None,
    options: Reading = None,
) -> None:
    """Learn a tagger from terms, full labels, partial labels, or any mix. INPUT may be a project.

    Example: fewtag train news.jsonl --terms terms.csv -o model
    """
    fewtag.train(**locals())


@app.command()
@reads_files
def tag(
    model: Annotated[Path, Argument(metavar="MODEL", help="A folder made by fewtag train.")],
    inputs: Inputs,
    output: Output = PRINTED,
    min_score: Annotated[float, Option(min=0, max=1, metavar="S", help="Drop spans that score less.")] = 0.0,
    engine: Annotated[Literal["local", "ray"], Option(help="This machine's cores, or a Ray cluster.")] = "local",
    address: Annotated[
        str | None, Option(metavar="HOST:PORT", help="The Ray cluster. Default: $RAY_ADDRESS, or a new one here.")
    ] = None,
    to: To = None,
    options: Reading = None,
) -> None:
    """Find the entities in text, each with a score. Any spans that the input has are dropped.

    --to redacted gives the text, or the same table, with each name found replaced by its label in brackets.

    Example: fewtag tag model articles/ -o tagged.jsonl
    """
    fewtag.tag(**locals())


@app.command()
@reads_files
def match(
    inputs: Inputs,
    terms: Annotated[Path, Option(help="A table of terms and labels, or a folder of LABEL.txt files.")],
    output: Output = PRINTED,
    to: To = None,
    options: Reading = None,
) -> None:
    """Look the terms up, with no learning. The longest term wins; case is ignored except in acronyms.

    Example: fewtag match reports/ --terms terms.csv -o matches.jsonl
    """
    fewtag.match(**locals())


@app.command()
@reads_files
def score(
    gold: Annotated[Path, Argument(metavar="GOLD", help="The right answers. Only judged text is scored.")],
    predicted: Annotated[Path, Argument(metavar="PREDICTED", help="The same text from fewtag tag or match.")],
    as_json: AsJson = False,
    options: Reading = None,
) -> None:
    """Print exact-span precision, recall and F1 from 0 to 100, overall and by label. Reading options apply to GOLD.

    Example: fewtag score test.conll tagged.jsonl
    """
    scores = fewtag.score(gold, predicted, options=options)
    with outputs.opened(None) as file:  # As UTF-8, since a label need not fit the locale's encoding.
        file.write(f"{json.dumps(scores.to_dict()) if as_json else scores}\n".encode())


@app.command()
@reads_files
def convert(inputs: Inputs, output: Output = PRINTED, to: To = None, options: Reading = None) -> None:
    """Convert any format to any format, and report whatever had to change.

    Formats: jsonl, json, conll, doccano, labelstudio, prodigy, huggingface, gliner, brat, spacy, csv, tsv, xlsx and
    parquet; txt, conllu, pubtator and webanno to read; html and redacted to write.

    Example: fewtag convert export.json -o train.conll
    """
    fewtag.convert(**locals())


@app.command()
@reads_files
def terms(
    inputs: Inputs,
    terms: Terms = None,
    model: Annotated[Path | None, Option(help="A tagger, to find mislabelled terms and new ones.")] = None,
    output: Output = PRINTED,
    min_count: Annotated[int, Option(min=1, help="How often the model must find a new term.")] = 3,
    labels: Annotated[str, _proposing(help="Propose strings from the text for these labels.", metavar="A,B")] = "",
    guidance: Guidance = None,
    count: Annotated[int, _proposing(help="How many strings for each label.", min=1)] = 20,
    shown: Annotated[list[Path] | None, _proposing(help="An earlier table of proposals. Repeatable.")] = None,
    encoder: Annotated[
        str | None, _proposing(help="The encoder that reads the text, as in train.", metavar="NAME|FOLDER")
    ] = None,
    options: Reading = None,
) -> None:
    """Audit, grow or start a term list, as a table that you can edit and give back as --terms. INPUT may be a project.

    Examples:

    fewtag terms news.jsonl --terms terms.csv --model model -o grown.csv

    fewtag terms reviews.jsonl --labels dish,cuisine -o proposed.csv
    """
    given, wanted = dict(locals()), {name.strip(): "" for name in labels.split(",") if name.strip()}
    lines = guidance_of(given.pop("guidance"))
    for name in lines.keys() - wanted.keys():
        raise BadParameter(f"{name!r} is not one of --labels.", param_hint="--guidance")
    given.update(labels=wanted | lines, shown=shown or ())
    fewtag.terms(**given)


@app.command()
def serve(
    source: Annotated[Path, Argument(metavar="MODEL_OR_PROJECT", help="A model, or a project to keep training.")],
    port: Port = 9090,
    host: Host = "127.0.0.1",
    secret: Annotated[
        str | None, Option(envvar="FEWTAG_SECRET", help="What clients must send. Prefer the variable: `ps` shows this.")
    ] = None,
) -> None:
    """Tag text over HTTP, and act as a Label Studio ML backend.

    Example: fewtag serve model --port 9090
    """
    fewtag.serve(**locals())


@app.command()
@reads_files
def simulate(
    labelled: Annotated[Path, Argument(metavar="LABELLED", help="Text whose labels answer the questions.")],
    test: Annotated[Path, Option("--test", metavar="TEST", help="Other labelled text, to score each round on.")],
    terms: Terms = None,
    strategies: Annotated[
        list[str], Option("--strategy", metavar="NAME", help="As for fewtag ask. Repeat it to compare several.")
    ] = ["default", "random-windows", "random"],  # noqa: B006 - Typer copies it
    budget: Annotated[str, Option(metavar="SHARE%|WORDS", help="How much of LABELLED to judge in all.")] = "2%",
    rounds: Annotated[int, Option(min=1, help="The budget is spent in this many equal rounds.")] = 10,
    seed: Annotated[int, SEED] = 0,
    seeds: Annotated[int, Option(min=1, help="How many seeds to run, counting up from --seed.")] = 3,
    encoder: Encoder = None,
    method: Annotated[Literal["default", "maxent"], Option(help="maxent has no transitions.")] = "default",
    nbest: Annotated[int, Option(help="The N, from 1 to 100, of the N-best measures.")] = 10,
    sample_words: Annotated[int, Option(min=1, help="The largest pool to ask from.")] = Settings.sample_words,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")] = None,
    as_json: AsJson = False,
    options: Reading = None,
) -> None:
    """Learning curves: F1 and token accuracy against words judged, with gold labels answering the questions.

    Example: fewtag simulate train.conll --test test.conll --terms terms.csv --budget 2% --plot curves.png
    """
    curves = fewtag.simulate(**{name: value for name, value in locals().items() if name != "as_json"})
    print(json.dumps(curves.to_dict()) if as_json else curves)


@app.command()
def example(folder: Annotated[Path, Argument(help="Where to put the files. None is overwritten.")]) -> None:
    """Copy out a small made-up example: news stories, a partial list of names and a test set.

    Example: fewtag example demo
    """
    echo(f"Copied the example. {fewtag.example(folder) / 'README.md'} says what to try.", err=True)
