"""The ways to run a workload. PyTorch's figure is that of its best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, ParamSpec, TypeVar

import torch

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"


@dataclass(frozen=True)
class Mode:
    # A model as its paper writes it, or with sceneloom's exact savings.
    form: Literal["paper", "exact"]
    # "graphed" replays the eager kernels as a CUDA graph, and "compiled" replays Inductor's.
    launch: Literal["eager", "graphed", "compiled"]
    precision: Literal["f32", "tf32", "bf16", "f16"]

    @property
    def literal(self) -> bool:
        return self.form == "paper"

    @property
    def static(self) -> bool:
        """Whether every run must have the same shapes and addresses."""
        return self.launch != "eager"

    @property
    def compiled(self) -> bool:
        return self.launch == "compiled"

    @property
    def dtype(self) -> torch.dtype:
        return {"bf16": torch.bfloat16, "f16": torch.float16}.get(self.precision, torch.float32)

    def activate(self) -> None:
        """Sets PyTorch's global switches, which other modes in this process also set."""
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = self.precision != "f32"
        torch.backends.cuda.matmul.allow_tf32 = self.precision != "f32"

    def autocast(self) -> torch.autocast:
        reduced = self.dtype != torch.float32
        return torch.autocast(DEVICE.type, self.dtype if reduced else None, enabled=reduced)

    def compile(self, function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        return torch.compile(function, dynamic=False) if self.compiled else function
