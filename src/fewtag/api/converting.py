"""Any format to any format."""

from contextlib import nullcontext
from pathlib import Path

from fewtag import formats, outputs, progress


def convert(
    inputs: formats.Inputs,
    output: str | Path | None = None,
    *,
    to: str | None = None,
    options: formats.ReadOptions | None = None,
) -> None:
    """Write the records of `inputs` to `output`, or to standard output, in the format of `to` or the file's ending."""
    inputs = formats.check_output(output, inputs)
    printing = outputs.is_standard_output(output)  # A bar would be drawn over the records.
    with nullcontext() if printing else progress.task("Converting", formats.size_of(inputs)) as advance:
        formats.write(formats.read(inputs, options, advance), output, to)
