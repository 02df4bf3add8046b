"""Normal noise: sceneloom's for comparing results, and PyTorch's own for timing."""

import math
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .fixture import Tensors
from .modes import DEVICE

Words: TypeAlias = NDArray[np.uint32]


def stir(x: Words, y: Words, z: Words, w: Words) -> list[Words]:
    x = x + y * w
    y = y + z * x
    z = z + x * y
    return [x, y, z, w + y * z]


def keyed_noise(keys: Tensor, stream: int, *shape: int) -> Tensor:
    """What shaders/noise.wgsl gives for each pair of words in `keys`."""
    pairs = keys.numpy().view(np.uint32).reshape(-1, 2, 1)
    quads = np.arange(math.prod(shape) // 4, dtype=np.uint32)
    counter = np.broadcast_arrays(pairs[:, 0], pairs[:, 1], np.uint32(stream), quads)
    mixed = stir(*(word * np.uint32(1664525) + np.uint32(1013904223) for word in counter))
    bits = np.stack(stir(*(word ^ (word >> np.uint32(16)) for word in mixed)), -1)
    unit = torch.from_numpy(((bits >> 9) + 0.5) / 2**23)
    radius, angle = (-2 * unit[..., :2].log()).sqrt(), math.tau * (unit[..., 2:] - 0.5)
    return torch.cat([radius * angle.cos(), radius * angle.sin()], -1).float().view(-1, *shape)


class Noise:
    """All the noise of a run. It starts as `first`, and one kernel draws it anew."""

    def __init__(self, first: Tensors) -> None:
        self.values = torch.cat([x.flatten() for x in first.values()]).to(DEVICE)
        pieces = self.values.split([x.numel() for x in first.values()])
        self.parts = {
            name: piece.view(x.shape).detach()
            for (name, x), piece in zip(first.items(), pieces, strict=True)
        }

    def draw(self) -> None:
        self.values.normal_()
