"""Runs cases for compare.py, by the protocol that `worker.py` describes.

python -m torch_peer FIXTURES WORKLOAD:FORM/LAUNCH/PRECISION...
"""

import json
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from .case import Case, check
from .fixture import Fixture
from .generation import generation_case
from .kernels import adam_case, convolution_case, streaming_case
from .layout_game import LayoutGame
from .modes import ON_GPU, Mode
from .renderer_game import RendererGame
from .spade import spade_case
from .timing import Runner, held_bytes
from .training import training_case


def build(workload: str, mode: Mode, fixtures: Path) -> Case:
    fixture = Fixture(fixtures / f"{workload}.safetensors")
    if workload.startswith("conv-"):
        return convolution_case(workload, fixture, mode)
    if "-step-" in workload:
        return training_case(LayoutGame if "layout" in workload else RendererGame, fixture, mode)
    if workload == "generate-color":
        return generation_case(fixture, mode)
    if workload.startswith("spade-256-batch-"):
        return spade_case(fixture, mode)
    if workload == "adam":
        return adam_case(fixture, mode)
    return streaming_case(workload, fixture, mode)


def say(**message: object) -> None:
    print(json.dumps(message), flush=True)


@contextmanager
def reporting_failure(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 - the other cases should still run
        traceback.print_exc()
        say(case=name, failure=f"{type(error).__name__}: {str(error)[:500]}")


def prepare(name: str, fixtures: Path) -> Runner:
    workload, mode_name = name.split(":")
    parts: list[Any] = mode_name.split("/")
    mode, held = Mode(*parts), held_bytes()
    mode.activate()
    case = build(workload, mode, fixtures)
    say(case=name, error=check(case, mode))
    runner = Runner(case, mode)
    if ON_GPU:
        say(case=name, peak_mib=(runner.peak_bytes - held) / 2**20)
    return runner


def main() -> None:
    fixtures, *names = sys.argv[1:]
    if ON_GPU:
        # The default stream cannot be captured, and autograd wants one stream throughout.
        torch.cuda.set_stream(torch.cuda.Stream())
        # Many of these processes warm up side by side.
        torch.set_num_threads(1)
    device = torch.cuda.get_device_name() if ON_GPU else "the CPU"
    say(device=f"PyTorch {torch.__version__} on {device}")

    runners = {}
    for name in names:
        with reporting_failure(name):
            runners[name] = prepare(name, Path(fixtures))
    say(ready=True)
    if sys.stdin.readline():
        for name, runner in runners.items():
            with reporting_failure(name):
                say(case=name, ms=runner.milliseconds())


if __name__ == "__main__":
    main()
