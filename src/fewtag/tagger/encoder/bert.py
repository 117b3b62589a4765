"""BERT, RoBERTa and XLM-R in plain torch: nothing is padded, and transformers, which takes seconds to import, is not.

They share one architecture (Devlin et al. 2019), and every default encoder is one of them.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch.nn import functional

from fewtag.tagger.encoder import hardware, integers
from fewtag.tagger.encoder.layers import averaged_layers

Step = Callable[[torch.Tensor], torch.Tensor]
_FILES = ("model.safetensors", "tokenizer.json", "tokenizer_config.json")
_USUAL = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False, "quantization_config": None}
_BATCH_PIECES, _GPU_BATCH_PIECES = 320, 32_768
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}


class Bert:
    @staticmethod
    def reads(folder: Path) -> bool:
        config = _settings(folder / "config.json")
        return (
            config.get("model_type") in ("bert", "roberta", "xlm-roberta")
            and all(config.get(name, usual) == usual for name, usual in _USUAL.items())
            and all((folder / name).is_file() for name in _FILES)
        )

    @staticmethod
    def tokenizer(folder: Path) -> tuple[Tokenizer, int | None]:
        """Return the tokenizer, and the most pieces that it allows a text."""
        longest = _settings(folder / "tokenizer_config.json").get("model_max_length")
        return Tokenizer.from_file(str(folder / "tokenizer.json")), longest

    def __init__(self, folder: Path, device: str, dtype: torch.dtype | None, top_layer: bool) -> None:
        """With `torch.int8`, the first text that it reads sets the scales."""
        config, dtype = _settings(folder / "config.json"), dtype or _quickest_precision(device)
        self.width, self.positions = config["hidden_size"], config["max_position_embeddings"]
        self._heads = config["num_attention_heads"]
        self._averaged = averaged_layers(config["num_hidden_layers"], top_layer)
        self._device, self._dtype = device, dtype if dtype.is_floating_point else torch.float32
        # RoBERTa counts positions from after its padding piece.
        self._first_position = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        # The tensors are views of the file, so that only the rows of the vocabulary that are used get read.
        with safe_open(folder / "model.safetensors", "pt") as file:
            tensors = {_plain_name(name): file.get_tensor(name) for name in file.keys()}  # noqa: SIM118

        def tensor(name: str) -> torch.Tensor:
            if name not in tensors:
                raise ValueError(f"its weights lack the model's tensor {name}")
            return tensors[name]

        def weight_and_bias(*names: str) -> Iterator[torch.Tensor]:
            for kind in ("weight", "bias"):
                parts = [tensor(f"{name}.{kind}").to(device, self._dtype) for name in names]
                yield torch.cat(parts) if len(parts) > 1 else parts[0]

        def linear(*names: str) -> Step:
            weight, bias = weight_and_bias(*names)
            if dtype == torch.int8:
                return integers.IntegerLinear(weight, bias)
            return partial(functional.linear, weight=weight, bias=bias)

        def norm(name: str) -> Step:
            weight, bias = weight_and_bias(f"{name}.LayerNorm")
            epsilon = config.get("layer_norm_eps", 1e-12)
            return lambda states: functional.layer_norm(states, weight.shape, weight, bias, epsilon)

        self.input_vectors = tensor("embeddings.word_embeddings.weight")
        self._places = tensor("embeddings.position_embeddings.weight").float()
        self._places = self._places + tensor("embeddings.token_type_embeddings.weight")[0]
        self._first_norm = norm("embeddings")
        self._layers = [
            (
                linear(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{layer}.attention.output.dense"),
                norm(f"{layer}.attention.output"),
                linear(f"{layer}.intermediate.dense"),
                linear(f"{layer}.output.dense"),
                norm(f"{layer}.output"),
            )
            for layer in (f"encoder.layer.{index}" for index in range(self._averaged[-1]))
        ]

    def read(self, texts: list[np.ndarray]) -> np.ndarray:
        """Return (pieces, width) for the texts' piece ids laid end to end. Those of one length should be neighbours."""
        size = _BATCH_PIECES if self._device == "cpu" else _GPU_BATCH_PIECES
        batch_of = np.cumsum([0, *map(len, texts[:-1])]) // size
        cuts = [0, *(np.flatnonzero(np.diff(batch_of)) + 1).tolist(), len(texts)]
        batches = [texts[first:stop] for first, stop in pairwise(cuts)]
        each = hardware.side_by_side if self._device == "cpu" else map
        return np.concatenate(list(each(self._read, batches)))

    @torch.inference_mode()
    def _read(self, texts: list[np.ndarray]) -> np.ndarray:
        ids = torch.from_numpy(np.concatenate(texts))
        places = torch.from_numpy(np.concatenate([np.arange(len(text)) for text in texts]) + self._first_position)
        states = self._first_norm((self.input_vectors[ids] + self._places[places]).to(self._device, self._dtype))
        shapes = [(len(list(group)), length) for length, group in groupby(map(len, texts))]
        total = torch.zeros_like(states, dtype=torch.float32)
        for number, (project, merge, first_norm, widen, narrow, second_norm) in enumerate(self._layers, 1):
            states = first_norm(merge(self._attend(project(states), shapes)).add_(states))
            states = second_norm(narrow(functional.gelu(widen(states))).add_(states))
            if number in self._averaged:
                total += states
        return total.div_(len(self._averaged)).cpu().numpy()

    def _attend(self, projected: torch.Tensor, shapes: list[tuple[int, int]]) -> torch.Tensor:
        results = []
        for part, shape in zip(projected.split([count * length for count, length in shapes]), shapes, strict=True):
            query, key, value = part.view(*shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            results.append(mixed.transpose(1, 2).reshape(len(part), -1))
        return torch.cat(results)


def _quickest_precision(device: str) -> torch.dtype:
    return torch.int8 if device == "cpu" and integers.largest_weight() else hardware.precision(device)


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes())


def _plain_name(name: str) -> str:
    """Return a tensor's name without the prefix that a pretraining head adds, and in today's spelling."""
    path, _, last = name.removeprefix("bert.").removeprefix("roberta.").rpartition(".")
    return f"{path}.{_OLD_NAMES.get(last, last)}"
