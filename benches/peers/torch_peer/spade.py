"""Full-size SPADE (Park and others, 2019) for COCO-Stuff, from label maps to pictures on the host.

The weights are random, with spectral norm taken as folded in.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Case
from .fixture import Fixture, Tensors, native, on_device
from .layers import EPSILON, Scope, channels_first, leaky_relu
from .modes import Mode
from .renderer_network import edges, one_hot, to_bytes
from .transfer import Download, Feed

SIZE, LABELS = 256, 183
# Each block's name, side, and channels in and out.
BLOCKS = [
    ("head_0", 8, 1024, 1024),
    ("G_middle_0", 16, 1024, 1024),
    ("G_middle_1", 16, 1024, 1024),
    ("up_0", 32, 1024, 512),
    ("up_1", 64, 512, 256),
    ("up_2", 128, 256, 128),
    ("up_3", 256, 128, 64),
]


def published(arrays: Tensors) -> Tensors:
    """sceneloom's weights, with gamma and beta as the paper's two convolutions."""
    weights = native(arrays)
    for norm in [name.removesuffix(".mean") for name in weights if name.endswith(".mean")]:
        for part in ["weight", "bias"]:
            gamma, beta = map(on_device, weights.pop(f"{norm}.{part}").chunk(2))
            weights |= {f"{norm}.gamma.{part}": gamma, f"{norm}.beta.{part}": beta}
    return {name: x[..., None, None] if x.dim() == 2 else x for name, x in weights.items()}


def tap_table(net: Scope) -> Tensor:
    """A row for each tap and token, then one for the padding. The centre tap carries the bias."""
    taps = net["weight"].flatten(2).permute(2, 1, 0)
    labels, edge = taps[:, :LABELS], taps[:, LABELS:]
    table = F.pad(torch.stack([labels, labels + edge], 2).flatten(1, 2), (0, 0, 0, 1))
    table[4] += net["bias"]
    return table.flatten(0, 1).contiguous()


def with_savings(weights: Tensors) -> Tensors:
    """Makes tables of the one-hot convolutions, and one convolution of each norm's other parts."""
    root = Scope(weights, training=False)
    saved = {name: x for name, x in weights.items() if "conv_" in name}
    saved["fc.table"] = tap_table(root.at("fc"))
    for name in [name.removesuffix(".mean") for name in weights if name.endswith(".mean")]:
        norm = root.at(name)
        saved[f"{name}.shared.table"] = tap_table(norm.at("shared"))
        for part, one in [("weight", 0.0), ("bias", 1.0)]:
            gamma, beta = (norm[f"{half}.{part}"].movedim(0, -1) for half in ("gamma", "beta"))
            scale = (one + gamma) * torch.rsqrt(norm["variance"] + EPSILON)
            both = torch.cat([scale, beta - norm["mean"] * scale], -1)
            saved[f"{name}.{part}"] = on_device(both.movedim(-1, 0))
    return saved


class Spade:
    def __init__(self, weights: Tensors, mode: Mode) -> None:
        weights = weights if mode.literal else with_savings(weights)
        self.net = Scope({name: x.to(mode.dtype) for name, x in weights.items()}, training=False)
        self.mode = mode

    def pictures(self, labels: Tensor, instances: Tensor) -> Tensor:
        tokens = 2 * labels.int() + edges(instances)
        sides = sorted({side for _, side, _, _ in BLOCKS})
        maps = {s: self.encode(tokens[:, :: SIZE // s, :: SIZE // s]) for s in sides}
        x = self.read(self.net.at("fc"), maps[sides[0]])
        for name, side, inputs, outputs in BLOCKS:
            net, here = self.net.at(name), maps[side]
            if side > x.shape[2]:
                x = F.interpolate(x, scale_factor=2.0)
            shortcut = x
            if inputs != outputs:
                shortcut = F.conv2d(self.norm(net.at("norm_s"), x, here), net["conv_s.weight"])
            for half in "01":
                x = leaky_relu(self.norm(net.at(f"norm_{half}"), x, here))
                x = net.at(f"conv_{half}").conv(x)
            x = x + shortcut
        return to_bytes(self.net.at("conv_img").conv(leaky_relu(x)).tanh())

    def encode(self, tokens: Tensor) -> Tensor:
        """The one-hot map with its edge channel, or each pixel's nine rows of a `tap_table`."""
        if self.mode.literal:
            edge = (tokens % 2)[..., None].to(self.mode.dtype)
            return channels_first(torch.cat([one_hot(tokens // 2, LABELS, edge.dtype), edge], 3))
        side, padded = tokens.shape[1], F.pad(tokens, (1, 1, 1, 1), value=2 * LABELS)
        taps = [padded[:, y : y + side, x : x + side] for y in range(3) for x in range(3)]
        return torch.stack([tap + i * (2 * LABELS + 1) for i, tap in enumerate(taps)], 3)

    def read(self, net: Scope, encoded: Tensor) -> Tensor:
        """The convolution of a one-hot map."""
        if self.mode.literal:
            return net.conv(encoded)
        if self.mode.compiled:
            # Inductor makes one kernel of this, and only calls the eager one for a bag.
            taps = [F.embedding(rows, net["table"]) for rows in encoded.unbind(3)]
            return channels_first(sum(taps[1:], taps[0]))
        sums = F.embedding_bag(encoded.flatten(0, 2), net["table"], mode="sum")
        return channels_first(sums.unflatten(0, encoded.shape[:3]))

    def norm(self, net: Scope, x: Tensor, encoded: Tensor) -> Tensor:
        hidden = self.read(net.at("shared"), encoded).relu()
        if self.mode.literal:
            gamma, beta = net.at("gamma").conv(hidden), net.at("beta").conv(hidden)
            return torch.addcmul(beta, net.batch_norm(x), 1 + gamma)
        scale, shift = net.conv(hidden).chunk(2, 1)
        return torch.addcmul(shift, x, scale)


def spade_case(fixture: Fixture, mode: Mode) -> Case:
    labels, instances = (x.view(-1, SIZE, SIZE).to(torch.uint8) for x in fixture.numbered("maps"))
    feed = Feed([{"labels": labels, "instances": instances}], static=True)
    pictures = Download(len(labels), SIZE, SIZE, 3)
    paint = mode.compile(Spade(published(fixture.folder("weights")), mode).pictures)

    @torch.no_grad()
    def compute() -> None:
        pictures.on_device.copy_(paint(feed.batch["labels"], feed.batch["instances"]))

    def results() -> dict[str, tuple[Tensors, Tensors]]:
        compute()
        expected = fixture.folder("expected")["pictures"]
        return {"pictures": ({"": pictures.on_device - 127.5}, {"": expected - 127.5})}

    return Case(results, compute, before=feed.advance, after=pictures.fetch)
