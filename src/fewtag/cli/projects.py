"""The commands that work on a project. Each hands its options to the function of its name."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import orjson
from typer import Argument, BadParameter, Option, Typer

import fewtag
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
from fewtag.errors import FewtagError
from fewtag.learning.settings import Settings

app = Typer()

Folder = Annotated[Path, Argument(metavar="PROJECT", help="The project's folder.")]
Labels = Annotated[str, Option(metavar="A,B", help="Labels besides those of the terms and the input.")]
Person = Annotated[str, Option(metavar="NAME", help="Who did the labelling.")]
TestSize = Annotated[int, Option(min=0, metavar="N", help="Keep N random documents aside to score the model on.")]
_METHOD = Option(metavar="default|maxent", help="maxent is the same model without transitions.")
_POOL_WORDS = Option(min=1, help="The most words to learn from and ask about at a time.")
_STRATEGIES = "default, random-windows, or by sentences: random, prob, entropy, kl, entropy-normalised, kl-normalised."
_UPKEEP = "Looking after a project"
_llm = partial(Option, rich_help_panel="A language model")
Llm = Annotated[str | None, _llm(metavar="URL", help="An OpenAI-compatible server, to which text is sent.")]
LlmName = Annotated[str | None, _llm(metavar="NAME", help="The model's name there.")]
Parallel = Annotated[int, _llm(min=1, max=256, help="How many requests run at a time.")]


@app.command()
@reads_files
def new(
    project: Folder,
    inputs: Inputs,
    terms: Terms = None,
    labels: Labels = "",
    test: TestSize = 0,
    encoder: Encoder = None,
    method: Annotated[str, _METHOD] = "default",
    pool_words: Annotated[int, _POOL_WORDS] = Settings.sample_words,
    seed: Annotated[int, SEED] = 0,
    options: Reading = None,
) -> None:
    """Start a labelling project. Labels that the input already has become its first answers.

    Example: fewtag new news-project news.jsonl --terms terms.csv
    """
    fewtag.new(**locals())


@app.command()
def ask(
    project: Folder,
    words: Annotated[int, Option(min=1, metavar="N", help="About how many words to judge in all.")] = 250,
    strategy: Annotated[str, Option(help=_STRATEGIES)] = "default",
    about: Annotated[
        Literal["ranges", "terms", "test"],
        Option(help="A few words in context, strings to decide once, or the unlabelled test sample."),
    ] = "ranges",
    nbest: Annotated[int, Option(min=1, max=100, help="How many best taggings entropy and kl look at.")] = 10,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help="Default: the project's.")] = None,
    output: Output = PRINTED,
) -> None:
    """Print the next questions, from a model that has seen every answer.

    Correct the spans in each line's review range, or add "skip": true, and give the file to `fewtag answer`.

    Example: fewtag ask news-project --words 200 > questions.jsonl
    """
    from fewtag import formats

    formats.check_output(output)
    if (name := formats.format_for(output)) not in ("jsonl", "json"):
        raise FewtagError(f"{output}: questions are JSON, so that their answers can come back. End the name in .jsonl.")
    formats.write(fewtag.ask(project, words, strategy, about=about, seed=seed, nbest=nbest), output, name)


@app.command()
@reads_files
def answer(
    project: Folder,
    answers: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Answers; - is standard input.")] = None,
    person: Person = "owner",
    llm: Llm = None,
    model: LlmName = None,
    words: Annotated[int | None, _llm(min=1, metavar="N", help="The most words to send it.")] = None,
    parallel: Parallel = 4,
    options: Reading = None,
) -> None:
    """Store answers. One bad line refuses them all, and giving a file twice stores it once.

    With --llm in place of a file, a language model answers. Its key, if it needs one, is read from FEWTAG_LLM_KEY.

    Example: fewtag answer news-project questions.jsonl
    """
    fewtag.answer(**locals())


@app.command()
def label(
    project: Annotated[Path, Argument(metavar="PROJECT", help="A project, or a new folder to start one in.")],
    port: Port = 8400,
    host: Host = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    encoder: Encoder = None,
    llm: Llm = None,
    model: LlmName = None,
) -> None:
    """Answer a project's questions in a browser, alone or as a team.

    Example: fewtag label my-project
    """
    fewtag.label(**locals())


@app.command()
def export(
    project: Folder,
    output: Output = PRINTED,
    to: To = None,
    fill: Annotated[Literal["terms", "model"] | None, Option(help="Add these spans where nobody has judged.")] = None,
    test: Annotated[bool, Option("--test", help="Write the test sample in place of the training data.")] = False,
) -> None:
    """Write the training data built so far, each span with its origin.

    A format that cannot say "unknown" gets only the fully judged sentences, unless --fill model is given.

    Example: fewtag export news-project -o labelled.jsonl
    """
    fewtag.export(**locals())


@app.command(rich_help_panel=_UPKEEP)
@reads_files
def add(
    project: Folder,
    inputs: Annotated[list[Path] | None, Argument(metavar="[INPUT]...", help="Text, labelled or not.")] = None,
    terms: Terms = None,
    labels: Labels = "",
    test: TestSize = 0,
    person: Person = "owner",
    options: Reading = None,
) -> None:
    """Add text, labelled files, terms, labels or a test sample to a project.

    Example: fewtag add news-project more.jsonl --labels EVENT
    """
    if not (inputs or terms or labels or test):
        raise BadParameter("Give some INPUT, --terms, --labels or --test.")
    fewtag.add(project, inputs or (), terms, labels, test=test, person=person, options=options)


@app.command(rich_help_panel=_UPKEEP)
def status(
    project: Folder,
    score: Annotated[bool, Option("--score", help="First train on the latest answers.")] = False,
    as_json: AsJson = False,
    llm: Llm = None,
    model: LlmName = None,
    parallel: Parallel = 4,
) -> None:
    """Show how far the work has come, the score on the test sample, and whether more labelling will pay.

    Example: fewtag status news-project --score
    """
    state, evaluation = fewtag.status(project, score, llm=llm, model=model, parallel=parallel)
    print(orjson.dumps({"status": state, "evaluation": evaluation}).decode() if as_json else f"{state}\n\n{evaluation}")


@app.command(rich_help_panel=_UPKEEP)
def undo(
    project: Folder,
    action: Annotated[int | None, Argument(help="A number from `fewtag status`. Default: the latest.")] = None,
) -> None:
    """Take back one file of answers or terms, a rename or merge, or one step made on the labelling page.

    Example: fewtag undo news-project
    """
    fewtag.undo(**locals())


@app.command(rich_help_panel=_UPKEEP)
def rename(
    project: Folder,
    old: Annotated[str, Argument(help="The label's present name.")],
    new: Annotated[str, Argument(help="Its new name. If that is a label too, the two merge.")],
) -> None:
    """Rename a label, or merge it into another.

    Example: fewtag rename news-project LOC PLACE
    """
    fewtag.rename(**locals())


@app.command(rich_help_panel=_UPKEEP)
def remove(
    project: Folder,
    document: Annotated[list[str] | None, Option(metavar="ID", help="A document's id field, or #NUMBER.")] = None,
    label: Annotated[list[str] | None, Option(metavar="L", help="A label, with its spans and terms.")] = None,
    term: Annotated[list[str] | None, Option(metavar="T", help="A term, with its own capitals.")] = None,
    upload: Annotated[list[str] | None, Option(metavar="NAME", help="An upload that `fewtag status` shows.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Take documents, labels, terms or whole uploads out for good. Each option may be repeated.

    Example: fewtag remove news-project --document letter-17 --term Paris
    """
    wanted = (document or (), label or (), term or (), upload or ())
    if not yes:
        print(fewtag.remove(project, *wanted, preview=True), "Go on? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise FewtagError("Nothing was removed. Answer y, or give --yes.")
    fewtag.remove(project, *wanted)


@app.command(rich_help_panel=_UPKEEP)
def configure(
    project: Folder,
    encoder: Encoder = None,
    method: Annotated[str | None, _METHOD] = None,
    pool_words: Annotated[int | None, _POOL_WORDS] = None,
    overlap: Annotated[float | None, Option(min=0, max=1, help="The share of questions that go to two people.")] = None,
    guidance: Guidance = None,
) -> None:
    """Change a project's settings.

    Example: fewtag configure news-project --encoder none
    """
    given = dict(locals())
    given.update(guidance=guidance_of(guidance))
    fewtag.configure(**given)


@app.command(rich_help_panel=_UPKEEP)
def backup(project: Folder, folder: Annotated[Path, Argument(help="A new or empty folder.")]) -> None:
    """Copy a project safely, even while it is in use. The copy is itself a project.

    Example: fewtag backup news-project backups/monday
    """
    fewtag.backup(**locals())
