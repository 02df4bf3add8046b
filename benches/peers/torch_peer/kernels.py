"""Workloads of one kernel or one layer, as in src/bench/kernels.rs."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Case
from .fixture import Fixture, Tensors, on_device
from .layers import EPSILON, channels_first, channels_last, leaky_relu
from .modes import ON_GPU, Mode
from .training import adam

RUNS_PER_GRAPH = 16
OBJECTS_PER_SCENE = 4


def kernel_case(compute: Callable[[], Tensor], expected: Tensor) -> Case:
    return Case(
        lambda: {"output": ({"": compute()}, {"": expected})},
        compute,
        runs_per_graph=RUNS_PER_GRAPH,
    )


def convolution_case(name: str, fixture: Fixture, mode: Mode) -> Case:
    """In half precision the tensors are stored so, where sceneloom's stay in f32."""
    source, stored, *upstream = fixture.numbered("input")
    x, *slopes = (on_device(channels_first(x), mode.dtype) for x in [source, *upstream])
    weight = on_device(stored.permute(3, 2, 0, 1), mode.dtype)
    by_input, by_weight = name.endswith("input-gradient"), name.endswith("weight-gradient")
    expected = fixture.tensors["expected/output"]
    expected = expected.permute(3, 2, 0, 1) if by_weight else channels_first(expected)

    if len(stored) == 1:
        x, weight, *slopes = (matrix.flatten(1) for matrix in [x, weight, *slopes])
        if by_input or by_weight:
            left, right = (slopes[0], weight) if by_input else (slopes[0].T, x)
        else:
            left, right = x, weight.T
        return kernel_case(lambda: left @ right, expected)

    stride = 2 if len(stored) == 4 else 1
    geometry = [stride] * 2, [1, 1], [1, 1], "transposed" in name, [0, 0], 1
    if not slopes:
        return kernel_case(lambda: torch.convolution(x, weight, None, *geometry), expected)
    backward, wanted = torch.ops.aten.convolution_backward.default, [by_input, by_weight, False]
    return kernel_case(
        lambda: backward(slopes[0], x, weight, None, *geometry, wanted)[int(by_weight)], expected
    )


def normalized(x: Tensor, scale: Tensor | None = None, shift: Tensor | None = None) -> Tensor:
    return F.batch_norm(x, None, None, scale, shift, training=True, eps=EPSILON)


def batch_norm(x: Tensor, modulation: Tensor) -> Tensor:
    gamma, beta = modulation.flatten().chunk(2)
    return normalized(x, 1 + gamma, beta).relu_()


def batch_norm_gradient(x: Tensor, modulation: Tensor, upstream: Tensor) -> Tensor:
    """Measures the moments, and leaves out the forward pass's output as sceneloom does."""
    scale = 1 + modulation.flatten().chunk(2)[0]
    if ON_GPU and not torch.compiler.is_compiling():
        mean, inverse_deviation = torch.batch_norm_stats(x, EPSILON)
    else:
        variance, mean = torch.var_mean(x, (0, 2, 3), correction=0)
        inverse_deviation = torch.rsqrt(variance + EPSILON)
    gradients: tuple[Tensor, ...] = torch.ops.aten.native_batch_norm_backward(
        upstream, x, scale, None, None, mean, inverse_deviation, True, EPSILON, [True, False, False]
    )
    return gradients[0]


def spade_norm(x: Tensor, modulation: Tensor) -> Tensor:
    gamma, beta = modulation.chunk(2, 1)
    return leaky_relu(torch.addcmul(beta, normalized(x), 1 + gamma))


def hinge_gradient(x: Tensor, upstream: Tensor) -> Tensor:
    return torch.where(x < 1, upstream.view(()) / -x.numel(), 0.0)


def by_scene(x: Tensor) -> Tensor:
    return channels_last(x).unflatten(0, (-1, OBJECTS_PER_SCENE))


def pair_mean(x: Tensor) -> Tensor:
    a, b = by_scene(x).chunk(2, 4)
    pairs = (a[:, :, None] + b[:, None]).relu()
    own = (a + b).relu()
    means = torch.cat([pairs.sum(2) - own, pairs.sum(1) - own], 4) / (OBJECTS_PER_SCENE - 1)
    return channels_first(means.flatten(0, 1))


STREAMING: dict[str, Callable[..., Tensor]] = {
    "copy": lambda x: 2 * x,
    "batch-norm": batch_norm,
    "batch-norm-gradient": batch_norm_gradient,
    "spade-norm": spade_norm,
    "l1-loss": lambda x, y: F.l1_loss(x, y),
    "hinge-loss-gradient": hinge_gradient,
    "average-pool": lambda x: F.avg_pool2d(x, 8),
    "pair-mean": pair_mean,
    "softmax": lambda x: channels_first(by_scene(x).softmax(1).flatten(0, 1)),
}


def streaming_case(name: str, fixture: Fixture, mode: Mode) -> Case:
    inputs = [on_device(channels_first(x)) for x in fixture.numbered("input")]
    kernel = mode.compile(STREAMING[name])
    return kernel_case(lambda: kernel(*inputs), channels_first(fixture.tensors["expected/output"]))


def adam_case(fixture: Fixture, mode: Mode) -> Case:
    """A hinge loss's gradient, Adam, and the weight average."""
    start = fixture.tensors["input/0"].flatten()
    weight, average, one = on_device(start), on_device(start), on_device(torch.ones(1))
    optimizer, gradient = adam([([weight], 1e-4)], [0.9, 0.999]), mode.compile(hinge_gradient)

    def compute() -> None:
        weight.grad = gradient(weight.detach(), one)
        optimizer.step()
        average.lerp_(weight, 0.01)

    def results() -> dict[str, tuple[Tensors, Tensors]]:
        compute()
        expected = fixture.tensors["expected/output"].flatten()
        return {"change": ({"": weight.cpu() - start}, {"": expected - start})}

    return Case(results, compute, runs_per_graph=RUNS_PER_GRAPH)
