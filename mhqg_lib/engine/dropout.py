"""Dropout that is cheap on CPU, where drawing a random number for each activation dominates its cost."""

import numpy as np
import torch
from torch import Tensor, nn

_OFFSETS = 2**22
_tapes: dict[tuple[float, torch.dtype], Tensor] = {}


def _tape(rate: float, dtype: torch.dtype, length: int) -> Tensor:
    """A fixed run of independent, scaled keep-or-drop draws. A longer one starts with the shorter ones."""
    tape = _tapes.get((rate, dtype))
    if tape is None or len(tape) < length:
        keep = np.random.default_rng(0).random(length + length // 4, dtype=np.float32) >= rate
        tape = _tapes[rate, dtype] = torch.from_numpy(keep).to(dtype).div_(1 - rate)
    return tape


class Dropout(nn.Dropout):
    """On CPU each mask is a window on one tape, at a random offset: one draw, and no mask to store."""

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return states
        if states.device.type != "cpu":
            return super().forward(states)
        start, size = int(torch.randint(_OFFSETS, ())), states.numel()
        return states * _tape(self.p, states.dtype, _OFFSETS + size)[start : start + size].view(states.shape)
