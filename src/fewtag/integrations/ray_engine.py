"""Tagging on Ray Data.

The input is cut into shards whose names depend only on the input. Ray runs a shard again if its worker dies, and the
second run writes the same file as the first, so no document is lost or doubled.
"""

import logging
import pickle
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pyarrow

from fewtag import changes, formats, outputs, progress
from fewtag.atomic import replacing
from fewtag.errors import FewtagError, InputError, import_extra
from fewtag.formats import folders
from fewtag.integrations import parallel, ray_cluster
from fewtag.integrations.parcels import Parcel
from fewtag.tagger import Tagger
from fewtag.text import tokenize
from fewtag.text.records import Record

SHARD_CHARACTERS = 4_000_000
_FOLDER_FORMATS = ("jsonl", "parquet")
_CPUS_PER_READER = 4

logger = logging.getLogger(__name__)


@dataclass
class _Shard:
    name: str
    parcel: Parcel | None = None
    tagged: list[Record] = field(default_factory=list)
    documents: int = 0
    warnings: list[str] = field(default_factory=list)
    error: Exception | None = None
    """An error travels as data, since Ray would bury it in tracebacks."""

    def block(self) -> pyarrow.Table:
        """Records have free-form fields that fit no Arrow schema, so a shard travels as one cell."""
        return pyarrow.table({"shard": pyarrow.array([pickle.dumps(self)], pyarrow.large_binary())})


def is_folder(output: str | Path, format_name: str) -> bool:
    path = Path(output)
    named_as_folder = not path.suffix and not path.exists() and not outputs.is_standard_output(output)
    return format_name in _FOLDER_FORMATS and (path.is_dir() or named_as_folder)


@dataclass
class Job:
    tagger: Tagger
    inputs: Any
    paths: list[Path] | None
    """These are the inputs again, if they are all on disk."""
    options: formats.ReadOptions
    address: str | None
    min_score: float = 0.0

    def records(self, printing: bool) -> Generator[Record, None, None]:
        # Ray reports a lost node on standard output, which must hold only records.
        with redirect_stdout(sys.stderr) if printing else nullcontext(), closing(self._run(None, "")) as shards:
            for shard in shards:
                yield from shard.tagged

    def write_folder(self, folder: Path, format_name: str) -> None:
        """The workers write the files, and the folder appears once they are all there."""
        if folder.exists() and any(folder.iterdir()):
            raise InputError("This folder is not empty. Choose a new one, or remove it.", folder)
        folder = folder.resolve()
        with replacing(folder, folder=True) as draft:
            names = {f"{shard.name}.{format_name}" for shard in self._run(draft, format_name) if shard.documents}
            present = {path.name for path in draft.iterdir()}
            if names - present:
                raise _not_shared(folder.parent)
            for name in present - names:  # What killed workers had half written.
                (draft / name).unlink(missing_ok=True)

    def _run(self, folder: Path | None, format_name: str) -> Generator[_Shard, None, None]:
        ray = import_extra("ray", "ray")
        import_extra("ray.data", "ray")
        with ray_cluster.connected(self.address), ray.data.DataContext.current(_context(ray)):
            source = self._source(ray)
            if source is None:
                return
            work = partial(_tag, ray.put(pickle.dumps(self.tagger)), self.min_score, folder, format_name)
            gpu = {"num_gpus": 1, "max_calls": 0} if self.tagger.slow and ray.cluster_resources().get("GPU") else {}
            # Tasks rather than actors: an actor on a lost node waits for room to restart, and its shards with it.
            tagged = source.map_batches(work, batch_size=None, batch_format="pyarrow", num_cpus=1, **gpu)
            try:
                with progress.task("Documents tagged") as advance:
                    for block in tagged.iter_batches(batch_size=None, batch_format="pyarrow"):
                        for shard in _shards(block):
                            if shard.error is not None:
                                raise shard.error
                            for warning in shard.warnings:
                                logger.warning("%s", warning)
                            advance(shard.documents)
                            yield shard
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise FewtagError(f"The Ray job failed: {cause} Every node needs this version of fewtag.") from error

    def _source(self, ray: Any) -> Any:
        size = parallel.SLOW_BATCH_CHARACTERS if self.tagger.slow else SHARD_CHARACTERS
        if groups := _file_groups(self.paths or [], size):
            items = [{"number": number, "paths": paths} for number, paths in enumerate(groups)]
            readers = max(1, int(ray.cluster_resources().get("CPU", 1)) // _CPUS_PER_READER)
            # Readers ask for no CPU. So they never starve the taggers, and Ray does not fuse the two steps, which
            # would leave the whole of a large file to one worker.
            return ray.data.from_items(items, override_num_blocks=len(groups)).map_batches(
                partial(_read, self.options, size),
                batch_size=None,
                batch_format="pyarrow",
                num_cpus=0,
                compute=ray.data.TaskPoolStrategy(size=readers),
            )
        batches = tokenize.batches(formats.read(self.inputs, self.options), size)
        blocks = [ray.put(_Shard(_name(0, index), Parcel(batch)).block()) for index, batch in enumerate(batches)]
        return ray.data.from_arrow_refs(blocks) if blocks else None


def _context(ray: Any) -> Any:
    context = ray.data.DataContext.get_current().copy()
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # Each shard is a block, and so a task, of its own.
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    return context


def _file_groups(paths: list[Path], size: int) -> list[list[str]]:
    """Return each reader's files, with small ones put together, or nothing unless all are JSONL or Parquet."""
    passed_over = changes.Changes()
    files: list[Path] = []
    for path in paths:
        files += [Path(file.name) for file in folders.in_folder(path, passed_over)] if path.is_dir() else [path]
    if not files or any(outputs.suffix_of(file)[1:] not in _FOLDER_FORMATS for file in files):
        return []
    passed_over.report()
    groups: list[list[str]] = []
    filled = size
    for file in files:
        if filled >= size:
            groups.append([])
            filled = 0
        groups[-1].append(str(file.absolute()))
        filled += file.stat().st_size
    return groups


def _name(group: int, index: int) -> str:
    return f"part-{group:06}-{index:06}"


def _shards(block: pyarrow.Table) -> Iterator[_Shard]:
    return (pickle.loads(cell.as_buffer()) for cell in (block["shard"] if len(block) else ()))


def _not_shared(path: Path) -> InputError:
    return InputError("A Ray worker cannot see this. Every node needs the same storage at the same path.", path)


def _read(options: formats.ReadOptions, size: int, groups: pyarrow.Table) -> Iterator[pyarrow.Table]:
    for group in groups.to_pylist():
        last = _Shard("end")
        try:
            if unseen := [path for path in map(Path, group["paths"]) if not path.exists()]:
                raise _not_shared(unseen[0])
            with changes.collected_messages() as last.warnings:
                for index, batch in enumerate(tokenize.batches(formats.read(group["paths"], options), size)):
                    yield _Shard(_name(group["number"], index), Parcel(batch)).block()
        except (FewtagError, OSError) as error:
            last.error = error
        yield last.block()


@lru_cache(1)
def _tagger(reference: Any) -> Tagger:
    import ray

    tagger = pickle.loads(ray.get(reference))
    parallel.settle_worker()
    return tagger


def _tag(
    reference: Any, min_score: float, folder: Path | None, format_name: str, block: pyarrow.Table
) -> Iterator[pyarrow.Table]:
    for shard in _shards(block):
        if shard.parcel is not None:
            try:
                tagged = list(_tagger(reference).tag_records(shard.parcel.records(), min_score))
                shard.documents = len(tagged)
                if folder is None:
                    shard.tagged = tagged
                elif folder.is_dir():
                    formats.write(tagged, folder / f"{shard.name}.{format_name}")
                else:
                    raise _not_shared(folder.parent)
            except (FewtagError, OSError) as error:
                shard.error = error
            shard.parcel = None
        yield shard.block()
