"""The paper's network: a character CNN, a word vector and case features, then a BiLSTM, hidden layers and a sigmoid."""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from fewtag.text.corpus import Corpus, ranges

CASES = 5
CASE_SCALE = 4
"""At 1, a word's case is drowned out by the hundred numbers of its vector."""
SHUT = -1e4
_WORD_LENGTH = 20
_CHARACTER_WIDTH = 30
_FILTERS = 30
_DROPOUT = 0.5
_BATCH_WORDS = 4096
_COLUMN = 64
"""Sizes are rounded, since the CPU's kernels are compiled anew for each shape."""
_PADDING, _UNKNOWN = 0, 1


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def case_of(word: str) -> int:
    """Return all capitals, initial capital, lower case, mixed, or none."""
    if word.isupper():
        return 0
    if word.islower():
        return 2
    if word.lower() == word:
        return 4
    return 1 if word[0].isupper() else 3


@dataclass
class Words:
    """What the network reads of each distinct word."""

    characters: torch.Tensor
    vectors: torch.Tensor
    cases: torch.Tensor
    tuned: torch.Tensor
    """The row of the word's adjustment, or 0 if it has none."""

    @classmethod
    def of(
        cls, words: Sequence[str], alphabet: str, vectors: np.ndarray, tuned: Sequence[str], device: torch.device
    ) -> Words:
        ids = {character: index for index, character in enumerate(alphabet, _UNKNOWN + 1)}
        characters = np.full((len(words), _WORD_LENGTH), _PADDING, np.int64)
        for row, word in zip(characters, words, strict=True):
            ends = word if len(word) <= _WORD_LENGTH else word[: _WORD_LENGTH // 2] + word[-_WORD_LENGTH // 2 :]
            row[: len(ends)] = [ids.get(character, _UNKNOWN) for character in ends]
        cases = CASE_SCALE * np.eye(CASES, dtype=np.float32)[[case_of(word) for word in words]]
        rows = {word: row for row, word in enumerate(tuned, 1)}
        adjustments = np.array([rows.get(word.lower(), 0) for word in words], np.int64)
        return cls(*(torch.from_numpy(part).to(device) for part in (characters, vectors, cases, adjustments)))

    def __getitem__(self, which: torch.Tensor) -> Words:
        return Words(self.characters[which], self.vectors[which], self.cases[which], self.tuned[which])


@dataclass
class Batch:
    """Sentences laid end to end in columns of about one length, with a gap after each, so that little is padding."""

    words: Words
    grid: torch.Tensor
    """This has shape (steps, columns). A cell holds a row of `words`, or one past the last for a gap."""
    cells: torch.Tensor
    """Where each token of the sentences lies in the flattened grid."""

    @classmethod
    def of(cls, words: Words, corpus: Corpus, sentences: np.ndarray) -> Batch:
        lengths = corpus.sentence_bounds[sentences + 1] - corpus.sentence_bounds[sentences]
        width = math.ceil((lengths + 1).sum() / _rounded_up(lengths.max() + 1, _COLUMN))
        columns, firsts = np.zeros((2, len(lengths)), np.int64)
        filled = [(0, column) for column in range(width)]
        for index in np.argsort(-lengths, kind="stable"):
            firsts[index], columns[index] = first, column = filled[0]
            heapq.heapreplace(filled, (first + lengths[index] + 1, column))
        cells = ranges(firsts, firsts + lengths) * width + columns.repeat(lengths)
        distinct, rows = np.unique(corpus.word_ids[corpus.tokens_of(sentences)], return_inverse=True)
        distinct = np.resize(distinct, _rounded_up(len(distinct), 32))
        grid = np.full((_rounded_up((firsts + lengths).max(), 4), width), len(distinct))
        grid.flat[cells] = rows
        chosen, *layout = (torch.from_numpy(part).to(words.vectors.device) for part in (distinct, grid, cells))
        return cls(words[chosen], *layout)


class Network(nn.Module):
    def __init__(
        self, alphabet_size: int, vector_width: int, tuned: int, units: int, outputs: int = 1, hidden_layers: int = 3
    ) -> None:
        super().__init__()
        self.characters = nn.Embedding(alphabet_size + 2, _CHARACTER_WIDTH, padding_idx=_PADDING)
        nn.init.zeros_(self.characters.weight[_UNKNOWN])  # Training never meets it, so it keeps this value.
        self.filters = nn.Linear(3 * _CHARACTER_WIDTH, _FILTERS)
        # Fine-tuning learns what to add to each vector, so that the labels can share one table of the vectors.
        zeros = torch.zeros(tuned + 1, vector_width)
        self.adjustments = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=0, sparse=True)
        self.lstm = nn.LSTM(_FILTERS + vector_width + CASES + 1, units, bidirectional=True)
        # The last input marks a gap. It shuts the gates, which clears the state and stops every gradient.
        for name in ("weight_ih_l0", "weight_ih_l0_reverse"):
            nn.init.constant_(self.lstm.get_parameter(name)[:, -1], SHUT)
        widths = [2 * units, *[units] * hidden_layers]
        self.hidden = nn.ModuleList(nn.Linear(*sizes) for sizes in pairwise(widths))
        for layer in self.hidden:
            nn.init.kaiming_uniform_(layer.get_parameter("weight"), nonlinearity="relu")
        self.classifiers = nn.Linear(widths[-1], outputs)

    def forward(self, batch: Batch, precision: torch.dtype = torch.float32) -> torch.Tensor:
        """Return float32 logits of shape (tokens, outputs)."""
        words = batch.words
        characters = self.characters(nn.functional.pad(words.characters, (1, 1), value=_PADDING)).to(precision)
        with torch.autocast(characters.device.type, precision, enabled=precision != torch.float32):
            spelling = self.filters(characters.unfold(1, 3, 1).transpose(2, 3).flatten(2)).float().max(dim=1).values
            table = torch.cat([spelling.tanh(), words.vectors + self.adjustments(words.tuned), words.cases], dim=1)
            inputs = nn.functional.embedding(batch.grid, torch.block_diag(table, table.new_ones(1)))
            if self.training:
                kept = (torch.rand_like(inputs) >= _DROPOUT) / (1 - _DROPOUT)
                kept[..., -CASES - 1 :] = 1
                inputs = inputs * kept
            states = self.lstm(inputs.to(precision))[0].flatten(0, 1)
            for layer in self.hidden:
                states = layer(states).relu()
        return self.classifiers(states.float())[batch.cells]

    @torch.no_grad()
    def silence(self) -> None:
        """Make it claim nothing."""
        self.classifiers.weight.zero_()
        self.classifiers.bias.fill_(-30)


@torch.inference_mode()
def logits(
    networks: Sequence[Network], words: Words, corpus: Corpus, precision: torch.dtype = torch.float32
) -> np.ndarray:
    """Return the networks' logits side by side, with shape (tokens, outputs of them all)."""
    breaks = np.flatnonzero(np.diff(corpus.sentence_bounds[:-1] // _BATCH_WORDS)) + 1
    batches = (Batch.of(words, corpus, part) for part in np.split(np.arange(corpus.sentence_count), breaks))
    return (
        torch.vstack([torch.hstack([each(batch, precision) for each in networks]) for batch in batches]).cpu().numpy()
    )


def _rounded_up(number: int, step: int) -> int:
    return math.ceil(number / step) * step
