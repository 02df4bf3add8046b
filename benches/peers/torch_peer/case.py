"""One workload in one mode, and how its results are compared with sceneloom's."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch

from .fixture import Tensors
from .modes import Mode

# The relative errors allowed in forward results, and in gradients. In f32, rounding flips a few
# ReLUs and maxima: PyTorch's gradients miss those of its own f64 run by up to 8e-3.
FULL_TOLERANCES = 1e-3, 2e-2
# The geometry losses' gradients go to the strongest pixels, and with few bits other pixels win. So
# the same code in f32 is what vouches for gradients, and here they need only beat all zeros.
REDUCED_TOLERANCES = 0.05, 1.0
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
    errors = []
    for group, (found, expected) in case.results().items():
        sizes = {name: length(x) for name, x in expected.items()}
        misses = {name: distance(found[name], x) for name, x in expected.items()}
        whole = math.hypot(*sizes.values())
        full = mode.precision == "f32"
        tolerance = (FULL_TOLERANCES if full else REDUCED_TOLERANCES)["gradients" in group]
        if full:
            for name, miss in misses.items():
                error = miss / max(sizes[name], LEAST_SHARE * whole)
                errors.append((f"{group} {name}", error, tolerance))
        else:
            errors.append((group, math.hypot(*misses.values()) / whole, tolerance))
    wrong = [f"{name} by {error:.2g}" for name, error, most in errors if not error <= most]
    if wrong:
        raise DisagreementError(f"{len(wrong)} of {len(errors)} differ: {', '.join(wrong[:8])}")
    return max(error for _, error, _ in errors)


def length(x: torch.Tensor) -> float:
    return float(torch.linalg.vector_norm(x.detach().double()))


def distance(found: torch.Tensor, expected: torch.Tensor) -> float:
    return length(found.double() - expected.to(found.device).reshape(found.shape))
