"""Tagging a stream on this machine's cores, in order and in bounded memory.

The kernels release the GIL, so threads share out most of the work. Making spans and JSON does not, which caps threads
at a few cores; where the result is bytes and forking is safe, forked processes do that part as well.
"""

import gc
import io
import multiprocessing
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain, islice
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import TypeVar

import numba
from threadpoolctl import threadpool_limits

from fewtag.errors import FewtagError
from fewtag.formats import jsonl
from fewtag.integrations.parcels import Parcel
from fewtag.kernels import thread_count
from fewtag.text import tokenize
from fewtag.text.records import Record

Result = TypeVar("Result")
TagBatch = Callable[[list[Record]], list[Record]]
"""This is `Tagger.tag_batch` with its settings."""

BATCH_CHARACTERS = 1_500_000
SLOW_BATCH_CHARACTERS = 100_000
_WARM_UP_CHARACTERS = 2000
_KILLED = "A tagging process was killed, perhaps for lack of memory. Run again with fewer: NUMBA_NUM_THREADS=1."


def tagged_records(tag: TagBatch, records: Iterable[Record]) -> Generator[Record, None, None]:
    for tagged in _in_order(tag, tokenize.batches(records, BATCH_CHARACTERS)):
        yield from tagged


def _in_order(work: Callable[[list[Record]], Result], batches: Iterable[list[Record]]) -> Iterator[Result]:
    """Map on threads. Unlike `Executor.map`, this reads only a little ahead."""
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(thread_count()) as pool:
        for batch in batches:
            waiting.append(pool.submit(work, batch))
            while waiting and (waiting[0].done() or len(waiting) > 2 * thread_count()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def can_fork() -> bool:
    """A forked child inherits the locks of other threads with nobody to release them, and on macOS may crash."""
    others = [thread for thread in threading.enumerate() if not thread.name.startswith("fewtag-kernel")]
    return sys.platform == "linux" and len(others) == 1 and not multiprocessing.current_process().daemon


def tagged_lines(tag: TagBatch, records: Iterable[Record]) -> Generator[bytes, None, None]:
    """Yield JSON Lines, a batch at a time, from forked processes."""
    batches = tokenize.batches(records, BATCH_CHARACTERS)
    opening = list(islice(batches, thread_count()))
    if len(opening) < 2:
        yield from (_lines(tag, batch) for batch in chain(opening, batches))
        return
    # Loaded once here, the kernels are shared by all the children. Given tokens take other kernels than raw text.
    size = _WARM_UP_CHARACTERS
    tag([record if len(record.text) <= size else Record(record.text[:size]) for record in opening[0][:10]])
    idle, pipes = SimpleQueue[Connection](), list[Connection]()

    def remotely(batch: list[Record]) -> bytes:
        pipe = idle.get()
        try:
            pipe.send(Parcel(batch))
            result = pipe.recv()
        except (EOFError, OSError) as error:
            raise FewtagError(_KILLED) from error
        finally:
            idle.put(pipe)
        if isinstance(result, Exception):
            raise result
        return result

    # Limited only in each child, BLAS would first start its threads again there, and they spin.
    with threadpool_limits(1, "blas"), ExitStack() as stack:
        for _ in opening:
            pipe, far_end = multiprocessing.Pipe()
            pipes.append(stack.enter_context(pipe))
            worker = multiprocessing.get_context("fork").Process(target=_work, args=(tag, far_end, pipes), daemon=True)
            with far_end:
                worker.start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
            idle.put(pipe)
        yield from _in_order(remotely, chain(opening, batches))


def settle_worker(forked: bool = False) -> None:
    """Set up a process that is one of many: one thread, and no sweeps for garbage through Numba's many objects."""
    if not forked:
        threadpool_limits(1, "blas")
    numba.config.NUMBA_NUM_THREADS = 1  # type: ignore[attr-defined]
    gc.freeze()


def _work(tag: TagBatch, pipe: Connection, parents_ends: list[Connection]) -> None:
    """Each worker has a pipe of its own, so that either side sees at once when the other dies.

    The pools of the standard library and of loky share one pipe, and their children outlive a killed parent.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent answers it.
    settle_worker(forked=True)
    for end in parents_ends:
        end.close()
    with suppress(EOFError, OSError):
        while True:
            records = pipe.recv().records()
            try:
                result: bytes | Exception = _lines(tag, records)
            except Exception as error:
                result = error
            pipe.send(result)


def _lines(tag: TagBatch, batch: list[Record]) -> bytes:
    file = io.BytesIO()
    jsonl.write_lines(map(jsonl.to_dict, tag(batch)), file)
    return file.getvalue()
