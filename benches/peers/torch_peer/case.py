"""One workload in one mode, and how its results are compared with sceneloom's."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from .fixture import Tensors
from .modes import Mode

# Relative errors. Rounding flips a few ReLUs, which sets the floor for a gradient.
FULL_TOLERANCE = 5e-3
REDUCED_TOLERANCE = 0.25
# Some gradients are zero but for rounding, such as that of a bias before a normalisation. So a
# tensor's size counts as at least this share of the size of its group.
LEAST_SHARE = 1e-3


class DisagreementError(Exception):
    pass


@dataclass
class Case:
    # Runs once on the fixture's inputs. Each group of results comes with what it should be.
    results: Callable[[], dict[str, tuple[Tensors, Tensors]]]
    # The device's part of a run, which a CUDA graph can hold.
    compute: Callable[[], object]
    # The host's parts.
    before: Callable[[], object] = lambda: None
    after: Callable[[], object] = lambda: None
    # The runs after which its inputs repeat.
    period: int = 1
    # The runs in one CUDA graph. As in sceneloom, lone kernels are submitted many at a time.
    runs_per_graph: int = 1


def check(case: Case, mode: Mode) -> float:
    """The worst relative error: of any tensor in f32, and of any whole group otherwise."""
    errors = {}
    for group, (found, expected) in case.results().items():
        sizes = {name: length(x) for name, x in expected.items()}
        misses = {name: distance(found[name], x) for name, x in expected.items()}
        whole = math.hypot(*sizes.values())
        if mode.precision == "f32":
            for name, miss in misses.items():
                errors[f"{group} {name}"] = miss / max(sizes[name], LEAST_SHARE * whole)
        else:
            errors[group] = math.hypot(*misses.values()) / whole
    tolerance = FULL_TOLERANCE if mode.precision == "f32" else REDUCED_TOLERANCE
    wrong = [f"{name} by {error:.2g}" for name, error in errors.items() if not error <= tolerance]
    if wrong:
        raise DisagreementError(f"{len(wrong)} of {len(errors)} differ: {', '.join(wrong[:8])}")
    return max(errors.values())


def length(x: torch.Tensor) -> float:
    return float(torch.linalg.vector_norm(x.detach().double()))


def distance(found: torch.Tensor, expected: torch.Tensor) -> float:
    return length(found.double() - expected.to(found.device).reshape(found.shape))
