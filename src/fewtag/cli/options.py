"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

Reading = Any
"""This is a `ReadOptions`. The readers are imported only once a command runs, which keeps --help quick."""
PRINTED = Path("-")

Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Files or folders; - is standard input.")]
Output = Annotated[Path, Option("--output", "-o", help="Where to write; - is standard output.")]
Terms = Annotated[Path | None, Option(help="A table of terms and labels, or a folder of LABEL.txt files.")]
SEED = Option(min=0, max=2**32 - 1, help="The same input and seed give the same result.")
_ENCODER = "A Hugging Face encoder, or none for the sparse CRF alone. Default: chosen by the text's language."
Encoder = Annotated[str | None, Option(metavar="NAME|FOLDER|none", help=_ENCODER)]
Guidance = Annotated[list[str] | None, Option(metavar="LABEL=TEXT", help="What a label means. Repeatable.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")]
Host = Annotated[str, Option(help="The address to listen on. Beyond loopback, everybody needs a secret.")]

_file = functools.partial(Option, rich_help_panel="Reading and writing")
To = Annotated[str | None, _file("--to", metavar="FORMAT", help="Output format. Default: by the file's ending.")]


def guidance_of(given: list[str] | None) -> dict[str, str]:
    """Map each label to its line, from the values of --guidance."""
    for each in given or ():
        if "=" not in each:
            raise BadParameter(f"{each!r} must be LABEL=TEXT.", param_hint="--guidance")
    return {name.strip(): line.strip() for name, line in (each.split("=", 1) for each in given or ())}


def _reading(
    format: Annotated[str | None, _file("--from", metavar="FORMAT", help="Input format. Default: by content.")] = None,
    text_column: Annotated[str | None, _file(help="The column or field that holds the text.")] = None,
    sheet: Annotated[str | None, _file(help="The sheet of a workbook that holds the text.")] = None,
    lines: Annotated[bool, _file("--lines", help="Each line of a .txt file is a document.")] = False,
    tag_names: Annotated[str | None, _file(metavar="O,B-PER,...", help="The names of integer tags, in order.")] = None,
    tag_column: Annotated[int | None, _file(min=1, help="Which column of a column file holds the tags.")] = None,
    text_only: Annotated[bool, _file("--unlabelled", help="Read the text alone, and none of its annotations.")] = False,
    empty_is_judged: Annotated[bool, _file("--empty-is-judged", help="A doccano text with no span has none.")] = False,
    term_column: Annotated[str | None, _file(help="The column of the term list that holds the terms.")] = None,
    label_column: Annotated[str | None, _file(help="The column of the term list that holds the labels.")] = None,
) -> None:
    """This signature declares the fields of `ReadOptions` as options."""


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which it receives as one `ReadOptions` in its parameter `options`."""
    own, added = (dict(inspect.signature(function).parameters) for function in (command, _reading))
    del own["options"]
    if "terms" not in own:
        del added["term_column"], added["label_column"]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from fewtag.formats import ReadOptions

        options = ReadOptions(**{name: arguments.pop(name) for name in added})
        command(**arguments, options=options)

    run.__signature__ = inspect.Signature([*own.values(), *added.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in (own | added).items()}
    return run
