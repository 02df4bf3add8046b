"""Full-size SPADE (Park and others, 2019) for COCO-Stuff, from label maps to pictures on the host.

The weights are random, with spectral norm taken as folded in. Every mode is compared with the
paper's form in f32.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from .case import Case
from .fixture import Tensors, on_device
from .layers import EPSILON, Scope, channels_first, leaky_relu
from .modes import DEVICE, Mode
from .renderer_network import edges, one_hot, to_bytes
from .transfer import Download, Feed

SIZE, LABELS, HIDDEN = 256, 183, 128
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


def random_weights() -> Tensors:
    rng, weights = torch.Generator(DEVICE).manual_seed(0), {}

    def uniform(*shape: int) -> Tensor:
        return 2 * torch.rand(shape, generator=rng, device=DEVICE) - 1

    def conv(name: str, inputs: int, outputs: int, kernel: int = 3, gain: float = 1.7) -> None:
        bound = gain / (kernel * inputs**0.5)
        weights[f"{name}.weight"] = on_device(bound * uniform(outputs, inputs, kernel, kernel))
        if kernel > 1:
            weights[f"{name}.bias"] = 0.1 * uniform(outputs)

    def norm(name: str, channels: int) -> None:
        conv(f"{name}.shared", LABELS + 1, HIDDEN, gain=8.0)
        conv(f"{name}.gamma", HIDDEN, channels)
        conv(f"{name}.beta", HIDDEN, channels)
        weights[f"{name}.mean"] = 0.1 * uniform(channels)
        weights[f"{name}.variance"] = 1.5 + 0.5 * uniform(channels)

    conv("fc", LABELS + 1, BLOCKS[0][2], gain=8.0)
    for name, _, inputs, outputs in BLOCKS:
        norm(f"{name}.norm_0", inputs)
        conv(f"{name}.conv_0", inputs, outputs)
        norm(f"{name}.norm_1", outputs)
        conv(f"{name}.conv_1", outputs, outputs)
        if inputs != outputs:
            norm(f"{name}.norm_s", inputs)
            conv(f"{name}.conv_s", inputs, outputs, kernel=1)
    conv("conv_img", BLOCKS[-1][3], 3, gain=0.5)
    return weights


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


def label_maps(count: int, objects: int = 6) -> Tensors:
    """Each pixel belongs to the nearest of a few random points. No mode's speed depends on it."""
    rng = torch.Generator().manual_seed(0)
    x, y = SIZE * torch.rand(2, count, objects, 1, 1, generator=rng)
    axis = torch.arange(SIZE)
    instances = torch.hypot(x - axis, y - axis[:, None]).argmin(1)
    labels = torch.randint(LABELS, (objects,), generator=rng)[instances]
    return {"labels": labels.to(torch.uint8), "instances": instances.to(torch.uint8)}


def spade_case(count: int, mode: Mode) -> Case:
    feed, pictures = Feed([label_maps(count)], static=True), Download(count, SIZE, SIZE, 3)
    paint = mode.compile(Spade(random_weights(), mode).pictures)

    @torch.no_grad()
    def compute() -> None:
        pictures.on_device.copy_(paint(feed.batch["labels"], feed.batch["instances"]))

    def results() -> dict[str, tuple[Tensors, Tensors]]:
        compute()
        plain = Mode("paper", "eager", "f32")
        plain.activate()
        # One run does not repay cuDNN's search.
        torch.backends.cudnn.benchmark = False
        last = [feed.batch[name][-1:] for name in ("labels", "instances")]
        expected = Spade(random_weights(), plain).pictures(*last)
        mode.activate()
        return {"picture": ({"": pictures.on_device[-1:] - 127.5}, {"": expected - 127.5})}

    return Case(results, compute, before=feed.advance, after=pictures.fetch)
