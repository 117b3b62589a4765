"""Reading and writing records in our own format and those of neighbouring tools."""

from fewtag.formats import html, jsonl, tables
from fewtag.formats.options import ReadOptions, text_only
from fewtag.formats.reading import Inputs, Reader, Source, paths_in, read, read_with_places, size_of, sources_in
from fewtag.formats.writing import can_say_unknown, format_for, write
from fewtag.outputs import check_output

__all__ = ["Inputs", "ReadOptions", "Reader", "Source", "paths_in", "read", "read_with_places", "size_of", "sources_in"]
__all__ += ["can_say_unknown", "check_output", "format_for", "html", "jsonl", "tables", "text_only", "write"]
