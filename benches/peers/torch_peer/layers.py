"""Layers over a dictionary of weights, which have the names that sceneloom gives them."""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from .fixture import Tensors, on_device

EPSILON = 1e-5
MOMENTUM = 0.1


def channels_first(x: Tensor) -> Tensor:
    """Views NHWC memory as the NCHW tensor that PyTorch calls channels last."""
    return x.permute(0, 3, 1, 2)


def channels_last(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


def per_image(vectors: Tensor) -> Tensor:
    return vectors[..., None, None]


def leaky_relu(x: Tensor) -> Tensor:
    return F.leaky_relu(x, 0.2)


def enlarge_smoothly(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


@functools.cache
def coordinate_images() -> dict[int, Tensor]:
    """For each side, one image whose channels are x and y, from -1 to 1."""
    axes = [(2 * torch.arange(1 << power) + 1) / (1 << power) - 1 for power in range(2, 9)]
    return {len(a): on_device(torch.stack(torch.meshgrid(a, a, indexing="xy"))[None]) for a in axes}


def joined(x: Tensor, extra: Tensor) -> Tensor:
    """Appends channels that broadcast over images or over pixels, staying channels last."""
    extra = extra.to(x.dtype).expand(x.shape[0], -1, *x.shape[2:])
    return channels_first(torch.cat([channels_last(x), channels_last(extra)], -1))


def spectrally_normalized(weights: Tensors) -> Tensors:
    """Divides each filter that has a `u` by its norm, after one power iteration."""
    normalized = dict(weights)
    for name, u in weights.items():
        if name.endswith(".u"):
            weight = weights[name[:-1] + "weight"]
            matrix = (channels_last(weight) if weight.dim() == 4 else weight).flatten(1)
            with torch.no_grad():
                v = F.normalize(u @ matrix, dim=0)
            image = matrix @ v
            # The next u is along the image, so u . image is its length.
            sigma = torch.linalg.vector_norm(image)
            with torch.no_grad():
                u.copy_(image / sigma)
            normalized[name[:-1] + "weight"] = weight / sigma
    return normalized


class Scope:
    """The part of a network whose weights' names start with `path`."""

    def __init__(self, weights: Tensors, *, training: bool, path: str = "") -> None:
        self.weights, self.training, self.path = weights, training, path

    def at(self, name: str | int) -> "Scope":
        return Scope(self.weights, training=self.training, path=f"{self.path}{name}.")

    def __getitem__(self, name: str) -> Tensor:
        return self.weights[self.path + name]

    def get(self, name: str) -> Tensor | None:
        return self.weights.get(self.path + name)

    def dense(self, x: Tensor) -> Tensor:
        if x.dim() == 4:
            return channels_first(F.linear(channels_last(x), self["weight"], self.get("bias")))
        return F.linear(x, self["weight"], self.get("bias"))

    def conv(self, x: Tensor, stride: int = 1) -> Tensor:
        return F.conv2d(x, self["weight"], self.get("bias"), stride, padding=1)

    def look_up(self, indices: Tensor) -> Tensor:
        return self["table"].index_select(0, indices)

    def batch_norm(self, x: Tensor, shares: Tensor | None = None) -> Tensor:
        """With `shares`, each image has that weight in the statistics, which leaves out padding."""
        running = self["mean"], self["variance"]
        if shares is None or not self.training:
            affine = self.get("scale"), self.get("shift")
            return F.batch_norm(x, *running, *affine, self.training, MOMENTUM, EPSILON)
        full = x.float()
        mean = (shares[:, None] * full.mean((2, 3))).sum(0)
        centred = full - per_image(mean)
        variance = (shares[:, None] * centred.square().mean((2, 3))).sum(0)
        with torch.no_grad():
            count = x.shape[2] * x.shape[3] / shares[0]
            running[0].lerp_(mean, MOMENTUM)
            running[1].lerp_(variance * count / (count - 1), MOMENTUM)
        gain = self["scale"] * torch.rsqrt(variance + EPSILON)
        return (centred * per_image(gain) + per_image(self["shift"])).to(x.dtype)
