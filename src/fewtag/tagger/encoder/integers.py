"""Linear layers in 8-bit integers on x86. This is the only use of torch's private operators."""

from functools import cache

import torch

_ZERO = 128


def _packed(weight: torch.Tensor) -> torch.Tensor:
    return torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), [256, weight.shape[1]])


def _product(inputs: torch.Tensor, packed: torch.Tensor, steps: torch.Tensor) -> torch.Tensor:
    zeros = torch.zeros(len(steps), dtype=torch.int64)
    return torch.ops.onednn.qlinear_pointwise(
        inputs.to(torch.uint8), 1.0, _ZERO, packed, steps, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def largest_weight() -> int:
    """Return the largest weight whose products come out right, or 0 where this torch or processor cannot give them.

    Without VNNI instructions, pairs of products are summed in 16 bits, which leaves the weights 7.
    """
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return 0
    for largest in (127, 63):
        try:
            sums = _product(torch.full((64, 64), 255), _packed(torch.full((64, 64), largest)), torch.ones(64))
        except (AttributeError, RuntimeError, TypeError):
            return 0
        if (sums == 64 * (255 - _ZERO) * largest).all():
            return largest
    return 0


class IntegerLinear:
    """Each token and each row of weights is rounded on a scale of its own, so a token's batch does not matter.

    A few channels hold huge values, which would leave the others hardly any steps. The first inputs given show which.
    Their mean moves into the bias, and half of their scale into the weights (Xiao et al. 2023, SmoothQuant).
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor) -> None:
        self._weight, self._bias, self._calibrated = weight, bias, False

    def _calibrate(self, sample: torch.Tensor) -> None:
        deviations, mean = torch.std_mean(sample, dim=0)
        widths = (deviations / (deviations.median() + 1e-6)).clamp(min=1).sqrt()
        self._scale, self._shift = 1 / widths, -mean / widths
        self._bias = self._bias + self._weight @ mean
        weight = self._weight * widths
        self._steps = _peaks(weight)[:, 0] / largest_weight()
        self._weight, self._calibrated = _packed(weight.div_(self._steps[:, None]).round_()), True

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        if not self._calibrated:
            self._calibrate(inputs)
        evened = torch.addcmul(self._shift, inputs, self._scale)
        steps = _peaks(evened) / 127
        outputs = _product(evened.mul_(1 / steps).add_(_ZERO + 0.5), self._weight, self._steps)
        return torch.addcmul(self._bias, outputs, steps, out=outputs)


def _peaks(rows: torch.Tensor) -> torch.Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-12)
