"""The files of `sceneloom bench --fixtures`."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor

from .modes import DEVICE

Tensors = dict[str, Tensor]
Settings = dict[str, Any]


def within(tensors: Tensors, folder: str) -> Tensors:
    """The tensors whose names start with `folder/`, without that."""
    prefix = f"{folder}/"
    return {name.removeprefix(prefix): x for name, x in tensors.items() if name.startswith(prefix)}


class Fixture:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            names = file.keys()
            self.tensors: Tensors = {name: file.get_tensor(name) for name in names}
            entries = file.metadata() or {}
        self.settings: Settings = {name: json.loads(text) for name, text in entries.items()}

    def folder(self, name: str) -> Tensors:
        return within(self.tensors, name)

    def numbered(self, name: str) -> list[Tensor]:
        tensors = self.folder(name)
        return [tensors[str(index)] for index in range(len(tensors))]


def native(arrays: Tensors, *, unit_scale: float = 1.0) -> Tensors:
    """Copies sceneloom's weights into PyTorch's shapes, with filters channels last.

    sceneloom stores a scale less one. For gradients, give a `unit_scale` of zero.
    """
    converted: Tensors = {}
    for name, array in arrays.items():
        scope, _, kind = name.rpartition(".")
        if kind == "modulation":
            gamma, beta = array.flatten().chunk(2)
            parts = {"scale": unit_scale + gamma, "shift": beta}
        elif kind == "moments":
            parts = dict(zip(["mean", "variance"], array.flatten().chunk(2), strict=True))
        elif kind == "weight":
            parts = {kind: array[0, 0].T if len(array) == 1 else array.permute(3, 2, 0, 1)}
        else:
            parts = {kind: array.flatten(1) if kind == "table" else array.flatten()}
        converted |= {f"{scope}.{part}": on_device(x) for part, x in parts.items()}
    return converted


def on_device(x: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    layout = torch.channels_last if x.dim() == 4 else torch.contiguous_format
    return torch.empty(x.shape, dtype=dtype, device=DEVICE, memory_format=layout).copy_(x)
