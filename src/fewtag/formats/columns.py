"""Column files (CoNLL): a token first and a tag last on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fewtag.changes import Changes, shown
from fewtag.formats import given_tokens, limits, schemes
from fewtag.formats.column_layout import MARKER, Layout
from fewtag.formats.options import ReadOptions
from fewtag.formats.spans import settle
from fewtag.formats.unknown_layouts import check_texts
from fewtag.text.records import Record, Span


def parse(sample: list[str], blocks: Iterable[str], options: ReadOptions, changes: Changes) -> Iterator[Record]:
    """`blocks` end at line ends, and `sample` holds their first lines."""
    layout = Layout.of(sample, options.tag_column)
    if layout.problem and not options.text_only:
        raise changes.error(f"{layout.problem} Name the column of tags, counted from 1: --tag-column N")
    if not options.text_only and not any(map(schemes.is_plain_tag, layout.tags)):
        check_texts(["\n".join(sample)], changes)
    scheme = None if options.text_only else _scheme(layout, options, changes)
    line = 1
    for block, marked in _whole_documents(blocks, changes):
        if line == 1 and layout.heading:
            block = re.sub(r"[^\n]+", "", block, count=1)
        table = None if layout.further_tags else _table(block, layout)
        if table is None:
            block = layout.tidied(block, line, changes)
            table = _table(block, Layout("\t", min(layout.width, 2)), tidy=True)
        assert table is not None
        yield from _records(block, table, marked, line, scheme, changes)
        line += table.line_count


def _scheme(layout: Layout, options: ReadOptions, changes: Changes) -> schemes.Scheme | None:
    tags = layout.tags
    if set(tags) <= {"_"}:
        if tags:
            changes.note("Files read as unlabelled because their tag column is blank")
        return None
    if tags.total() > 30 and not any(schemes.is_plain_tag(tag) or tag in "o_-" or tag.isdecimal() for tag in tags):
        problem = f"The last column holds no entity tags (it has {shown(list(tags)[:3])}, and no O)."
        raise changes.error(f"{problem} Name their column with --tag-column, or the file's format with --from.")
    if layout.further_tags:
        changes.note("Files with several columns of tags, read without the nested names (--tag-column picks one)")
    return schemes.Scheme(tags, options.tag_list(), changes)


def _whole_documents(blocks: Iterable[str], changes: Changes) -> Iterator[tuple[str, bool]]:
    """Recut between documents, and say whether markers divide them."""
    waiting: list[str] = []
    marked, size = False, 0
    for block in blocks:
        marker = block.rfind("\n" + MARKER) + 1
        marked = marked or marker > 0 or block.startswith(MARKER)
        cut = marker if marked else block.rfind("\n\n") + 1
        if not cut and not marked:
            cut = max((gap.start() + 1 for gap in re.finditer(r"\n[ \t]+\n", block)), default=0)
        if cut:
            yield "".join([*waiting, block[:cut]]), marked
            waiting, size = [], 0
        waiting.append(block[cut:])
        size += len(block) - cut
        if size > limits.LONGEST_PIECE:
            raise changes.error(f"{limits.TOO_LONG} with empty lines, or with {MARKER} lines if it has any.")
    if size:
        yield "".join(waiting), marked


@dataclass
class _Table:
    """This says where the tokens and tags of a block lie in it."""

    codes: np.ndarray
    line_count: int
    marker_lines: np.ndarray
    lines: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    tag_starts: np.ndarray
    tag_ends: np.ndarray


def _table(block: str, layout: Layout, tidy: bool = False) -> _Table | None:
    """Return None unless every line is empty, is a marker, or has exactly the columns of `layout`."""
    other = " " if layout.separator == "\t" else "\t"
    if not tidy and ("\ufeff" in block or '""""' in block or (other in block and MARKER not in block)):
        return None
    codes = given_tokens.codes_of(block)
    line_ends = np.flatnonzero(codes == 10)
    line_starts = np.concatenate([[0], line_ends[:-1] + 1])
    dashes = np.flatnonzero(codes[line_starts] == ord("-")) if MARKER in block else line_starts[:0]
    markers = dashes[np.array([block.startswith(MARKER, at) for at in line_starts[dashes].tolist()], bool)]
    if len(markers):
        codes = codes.copy()
        for start, end in zip(line_starts[markers].tolist(), line_ends[markers].tolist(), strict=True):
            codes[start:end] = 10
    if not tidy and MARKER in block and (codes == ord(other)).any():
        return None
    firsts = codes[line_starts]
    lines = np.flatnonzero(firsts != 10)
    starts, ends = line_starts[lines], line_ends[lines]
    gaps = np.flatnonzero(codes == ord(layout.separator))
    if len(gaps) != len(lines) * (layout.width - 1):
        return None
    edges = [starts - 1, *gaps.reshape(len(lines), layout.width - 1).T, ends]
    if not tidy:
        hashes = starts[(firsts[lines] == ord("#")) & (np.diff(lines, prepend=-2) > 1)].tolist()
        comments = any(layout.is_comment(block[at : block.index("\n", at)]) for at in hashes)
        if comments or any((after - before < 2).any() for before, after in pairwise(edges)):
            return None
    before, after = edges[layout.token_column : layout.token_column + 2]
    tag_starts, tag_ends = edges[layout.tag_column - 1] + 1, edges[layout.tag_column]
    return _Table(codes, len(line_ends), markers, lines, before + 1, after, tag_starts, tag_ends)


def _records(
    block: str, table: _Table, marked: bool, first_line: int, scheme: schemes.Scheme | None, changes: Changes
) -> Iterator[Record]:
    if not len(table.lines):
        return
    text, offsets = given_tokens.lay_out(table.codes, table.starts, table.ends)
    sentence_ends = np.append(np.flatnonzero(np.diff(table.lines) > 1) + 1, len(offsets))
    stops = sentence_ends
    if marked:
        stops = np.setdiff1d(np.append(np.searchsorted(table.lines, table.marker_lines), len(offsets)), [0])
    firsts = np.concatenate([[0], stops[:-1]])
    starts, ends = offsets[firsts, 0], offsets[stops - 1, 1]
    offsets -= np.repeat(starts, stops - firsts)[:, None]
    if marked:
        cuts = np.searchsorted(sentence_ends, stops, side="right")
        sentences = np.split(sentence_ends - np.repeat(firsts, np.diff(cuts, prepend=0)), cuts[:-1])
    else:
        sentences = list((stops - firsts)[:, None])
    texts = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    records = [
        Record(own_text, None, None, "person", {}, offsets[first:stop], own_sentences)
        for own_text, first, stop, own_sentences in zip(texts, firsts.tolist(), stops.tolist(), sentences, strict=True)
    ]
    if scheme:
        _label(records, stops, offsets, scheme.entities(_tags(block, table, first_line, scheme), True))
    edges = np.flatnonzero(np.bincount(table.codes[np.concatenate([table.starts, table.ends - 1])]))
    padded = any(chr(code).isspace() for code in edges.tolist())
    for line, record in zip((table.lines[firsts] + first_line).tolist(), records, strict=True):
        changes.position = line
        if padded:
            given_tokens.drop_blank_tokens(record)
            record.spans = record.spans and settle(record.text, record.spans, changes)
        yield record


def _tags(block: str, table: _Table, first_line: int, scheme: schemes.Scheme) -> Iterator[tuple[int, int, str]]:
    starts, ends = table.tag_starts, table.tag_ends
    tokens = np.flatnonzero((ends - starts > 1) | (table.codes[starts] != ord(scheme.outside)))
    tags = [block[start:end].strip() for start, end in zip(starts[tokens].tolist(), ends[tokens].tolist(), strict=True)]
    if "|" in block:  # In CoNLL-U's last column, other features may follow the tag.
        tags = [re.sub(r"\|\w+=.*", "", tag) for tag in tags]
    return zip(tokens.tolist(), (table.lines[tokens] + first_line).tolist(), tags, strict=True)


def _label(records: list[Record], stops: np.ndarray, offsets: np.ndarray, found: schemes.Entities) -> None:
    entities, unknown = found
    firsts = np.array([entity[0] for entity in entities], np.int64)
    lasts = np.array([entity[1] - 1 for entity in entities], np.int64)
    spans = list(map(Span, offsets[firsts, 0].tolist(), offsets[lasts, 1].tolist(), [entity[2] for entity in entities]))
    for record, (first, stop) in zip(records, pairwise([0, *np.searchsorted(firsts, stops).tolist()]), strict=True):
        record.spans = spans[first:stop]
    if unknown:
        for record, own in zip(records, np.split(np.array(unknown), np.searchsorted(unknown, stops[:-1])), strict=True):
            record.review = schemes.judged_around(offsets[own].tolist(), len(record.text)) if len(own) else None
