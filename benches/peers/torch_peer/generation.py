"""One graph to one picture on the host. The layout never leaves the device."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Case
from .fixture import Fixture, Tensors, native
from .graphs import graph_batch
from .layers import Scope
from .layout_network import LayoutNetwork
from .modes import DEVICE, Mode
from .noise import Noise, keyed_noise
from .renderer_network import RendererNetwork, edges, to_bytes
from .transfer import Download, Feed


def for_inference(arrays: Tensors, mode: Mode) -> Scope:
    """Casts the weights once, so that autocast has nothing to do for them."""
    weights = {
        name: x.to(mode.dtype) if name.endswith(("weight", "bias", "table")) else x
        for name, x in native(arrays).items()
    }
    return Scope(weights, training=False)


def generation_case(fixture: Fixture, mode: Mode) -> Case:
    settings, arrays = fixture.settings, fixture.numbered("graph")
    network = LayoutNetwork(settings["layout"], literal=mode.literal, padded=False)
    renderer = RendererNetwork(settings["renderer"], literal=mode.literal)
    nets = {name: for_inference(fixture.folder(f"weights/{name}"), mode) for name in settings}
    size = renderer.sides[-1]

    key, true_owners = fixture.numbered("picture")
    node_noise = keyed_noise(arrays[1], 0, settings["layout"]["noise"])
    noise = Noise({"nodes": node_noise} | renderer.noise(key))
    feed, picture = Feed([graph_batch(arrays)], static=True), Download(1, size, size, 3)

    @mode.compile
    def draw(graph: Tensors, noise: Tensors) -> tuple[Tensor, Tensor]:
        with mode.autocast():
            soft = network.layouts(nets["layout"], graph, noise["nodes"])
        full = soft[None]
        if soft.shape[1] < size:
            full = F.interpolate(full, size=(size, size), mode="bilinear")
        return soft, full.argmax(1)

    @mode.compile
    def paint(owners: Tensor, classes: Tensor, noise: Tensors) -> Tensor:
        tokens = {}
        for side in renderer.sides:
            step = owners.shape[1] // side
            sampled = owners[:, step // 2 :: step, step // 2 :: step]
            tokens[f"tokens{side}"] = 2 * classes[sampled] + edges(sampled)
        with mode.autocast():
            return to_bytes(renderer.pictures(nets["renderer"], tokens, noise))

    @torch.no_grad()
    def results() -> dict[str, tuple[Tensors, Tensors]]:
        # A pixel on a border may go either way, so both sides paint the same owners.
        soft, owners = draw(feed.batch, noise.parts)
        owners = true_owners.view(owners.shape).to(DEVICE).long() - 1
        painted = paint(owners, feed.batch["object_classes"], noise.parts)
        expected = fixture.folder("expected")
        return {
            "layouts": ({"": soft}, {"": expected["layouts"]}),
            "picture": ({"": painted - 127.5}, {"": expected["picture"] - 127.5}),
        }

    @torch.no_grad()
    def compute() -> None:
        noise.draw()
        _, owners = draw(feed.batch, noise.parts)
        picture.on_device.copy_(paint(owners, feed.batch["object_classes"], noise.parts))

    return Case(results, compute, before=feed.advance, after=picture.fetch)
