"""Batches on their way to the device, and pictures on their way back."""

import itertools

import torch
from torch import Tensor

from .fixture import Tensors
from .modes import DEVICE, ON_GPU

ALIGNMENT = 256


def pack(batch: Tensors, device: torch.device) -> tuple[Tensor, Tensors]:
    """Copies tensors into one buffer of bytes, so that a single transfer moves them all."""
    sizes = [-(-x.nbytes // ALIGNMENT) * ALIGNMENT for x in batch.values()]
    pinned = ON_GPU and device.type == "cpu"
    buffer = torch.zeros(sum(sizes), dtype=torch.uint8, device=device, pin_memory=pinned)
    parts = {}
    for (name, x), start in zip(batch.items(), itertools.accumulate([0, *sizes]), strict=False):
        part = torch.empty(0, dtype=x.dtype, device=device)
        strides = torch.empty(x.shape, device="meta").stride()
        part.set_(buffer.untyped_storage(), start // x.itemsize, x.shape, strides)
        parts[name] = part.copy_(x)
    return buffer, parts


class Feed:
    """Batches that a loader has left in pinned memory, uploaded in turn."""

    def __init__(self, batches: list[Tensors], *, static: bool) -> None:
        sources = [pack(batch, torch.device("cpu"))[0] for batch in batches]
        if static:
            targets = [pack(batches[0], DEVICE)] * len(batches)
        else:
            targets = [pack(batch, DEVICE) for batch in batches]
        self.turns = itertools.cycle(zip(sources, targets, strict=True))
        self.batch = targets[0][1]

    def advance(self) -> None:
        source, (target, self.batch) = next(self.turns)
        target.copy_(source, non_blocking=True)


class Download:
    """Pinned memory that receives a tensor of bytes."""

    def __init__(self, *shape: int) -> None:
        self.on_device = torch.zeros(shape, dtype=torch.uint8, device=DEVICE)
        self.on_host = torch.zeros(shape, dtype=torch.uint8, pin_memory=ON_GPU)

    def fetch(self) -> None:
        self.on_host.copy_(self.on_device)
