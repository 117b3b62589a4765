"""What makes a network quick on the processor at hand."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    # Apple's GPU has no switch of its own.
    return "mps" if torch.backends.mps.is_available() and os.environ.get("CUDA_VISIBLE_DEVICES") != "" else "cpu"


def precision(device: str) -> torch.dtype:
    """Return half precision only where the hardware has it: emulated, it is slower than full precision."""
    if device != "cpu":
        native = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    has_bfloat16 = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
    # ATEN_CPU_CAPABILITY can hold torch to less than the processor has.
    return torch.bfloat16 if has_bfloat16 and torch.backends.cpu.get_cpu_capability() == "AVX512" else torch.float32


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Give each of torch's threads whole items. Sharing each operation, they would spin while they wait."""
    threads = torch.get_num_threads()
    if min(threads, len(items)) < 2:
        return list(map(work, items))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(threads)  # New threads start with the number that was set last.
