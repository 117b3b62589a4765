"""Fitting one pass's network to episodes, by the likelihood of their true tags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from benchmarks.labeller.episodes import Episode
from fewtag.crf import Lattice, Transitions
from fewtag.learning.labeller.features import Features
from fewtag.learning.labeller.network import DILATIONS, scores
from fewtag.learning.labeller.passes import Weights
from fewtag.tagger.encoder.inputs import STEPS_PER_UNIT
from fewtag.text.bio import Evidence
from fewtag.text.corpus import bounds_of

UNITS = 48
FIRST_STEPS, SECOND_STEPS = 2500, 5000
EXCERPTS_A_STEP, CELLS_AN_EXCERPT, CELLS_KEPT = 8, 900, 6000
RATE, DECAY = 4e-3, 0.3
# Noise on whole features, so that the network cannot tell the few corpora apart by them.
CELL_NOISE, LABEL_NOISE = 0.06, 0.15


@dataclass
class Excerpt:
    """Some sentences of an episode. Those with entities are likelier to be here, and weigh less for it."""

    cells: torch.Tensor
    tokens: torch.Tensor
    labels: torch.Tensor
    bounds: np.ndarray
    truth: Evidence
    ruled_out: torch.Tensor
    transitions: Transitions

    @classmethod
    def of(cls, episode: Episode, features: Sequence[Features], random: np.random.Generator) -> "Excerpt":
        corpus, examples = episode.labelling.space.corpus, episode.labelling.examples
        lengths, count = np.diff(corpus.sentence_bounds), len(examples.labels)
        entities = np.add.reduceat(episode.tags % 2, corpus.sentence_bounds[:-1])
        interest = np.where(entities > 0, 1, np.clip(1.5 * (entities > 0).mean(), 0.1, 1))
        drawn = random.permutation(np.flatnonzero(random.random(len(lengths)) < interest))
        drawn = drawn[: max(1, np.cumsum(lengths[drawn]).searchsorted(CELLS_KEPT / count**0.7))]
        drawn = drawn if len(drawn) else np.arange(1)
        tokens = corpus.tokens_of(drawn)
        truth = Evidence.from_tags(episode.tags[tokens], np.ones(len(tokens), bool), len(examples.tagset))
        # An episode counts nearly the same however few its entities, as it does in a mean of F1 scores.
        density = (entities[drawn].sum() + 3) / len(tokens)
        truth.weights *= np.repeat(1 / interest[drawn], lengths[drawn]) / density**0.8
        return cls(
            *(
                torch.from_numpy(table).movedim(0, -1).contiguous()
                for table in vars(Features.joined(features, tokens)).values()
            ),
            bounds_of(lengths[drawn]),
            truth,
            torch.from_numpy(~examples.answers.allowed[tokens]),
            Transitions.flat(*examples.tagset.legal()),
        )

    def learn(self, weights: dict[str, torch.Tensor], random: np.random.Generator) -> float:
        """Add the gradient of a random run of the sentences, and give its loss."""
        # Few different shapes, since torch compiles a product for each.
        size = int(CELLS_AN_EXCERPT / len(self.labels) ** 0.7) // 32 * 32
        length = min(size, 2 ** int(np.log2(self.bounds[-1]))) if size > self.bounds[-1] else size
        start = random.choice(self.bounds[self.bounds <= self.bounds[-1] - length])
        bounds = np.append(self.bounds[(self.bounds >= start) & (self.bounds < start + length)], start + length)
        run = slice(bounds[0], bounds[-1])
        noisy = [
            torch.add(noise * torch.randn(shape, dtype=torch.bfloat16), array.bfloat16(), alpha=1 / STEPS_PER_UNIT)
            for array, noise, shape in [
                (self.cells[:, run], CELL_NOISE, (len(self.labels), 1, self.cells.shape[-1])),
                (self.tokens[run], CELL_NOISE, self.tokens.shape[-1:]),
                (self.labels, LABEL_NOISE, self.labels.shape),
            ]
        ]
        sentences = torch.from_numpy(np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)))
        emissions = scores(weights, noisy, sentences, torch).float() - 30 * self.ruled_out[run]
        loss, gradient, _ = Lattice(emissions.detach().numpy(), bounds - bounds[0], self.transitions).loss(
            self.truth[run]
        )
        emissions.backward(torch.from_numpy(gradient / np.float32(size)))
        return loss / size


def fitted(excerpts: Sequence[Excerpt], earlier: Weights | None, random: np.random.Generator) -> Weights:
    """Starts from the `earlier` pass's weights, with none on the features that it lacked."""
    torch.manual_seed(int(random.integers(2**31)))
    weights = _initial(excerpts[0])
    for name, array in (earlier or {}).items():
        weights[name].zero_()[: len(array)] = torch.from_numpy(array)
    steps = SECOND_STEPS if earlier else FIRST_STEPS
    optimiser = torch.optim.AdamW(weights.values(), RATE, betas=(0.9, 0.98), weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.1, cycle_momentum=False)
    losses = []
    for step in range(1, steps + 1):
        halved = {name: tensor.bfloat16().requires_grad_() for name, tensor in weights.items()}
        losses += [excerpts[at].learn(halved, random) for at in random.integers(len(excerpts), size=EXCERPTS_A_STEP)]
        for name, tensor in weights.items():
            tensor.grad = halved[name].grad.float()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {np.mean(losses[-500 * EXCERPTS_A_STEP :]):.3f}", flush=True)
    return {name: tensor.half().float().numpy() for name, tensor in weights.items()}


def _initial(excerpt: Excerpt) -> dict[str, torch.Tensor]:
    shapes = {name: (getattr(excerpt, name).shape[-1], UNITS) for name in ("cells", "tokens", "labels")}
    for layer in range(len(DILATIONS)):
        shapes |= {f"{layer}.convolution": (3 * UNITS, UNITS), f"{layer}.shared": (UNITS, UNITS)}
        shapes |= {f"{layer}.output": (UNITS, UNITS)}
    weights = {
        name: torch.randn(shape) * 0.5 / shape[0] ** 0.5 for name, shape in (shapes | {"output": (UNITS, 2)}).items()
    }
    weights |= {name: torch.zeros(UNITS) for name in ["bias", *(f"{layer}.bias" for layer in range(len(DILATIONS)))]}
    return weights | {"output.bias": torch.full((2,), -3.0)}
