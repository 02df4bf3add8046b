"""Training a renderer, as in src/models/small_renderer/recipe.rs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .fixture import Settings, Tensors
from .game import Judgement, Terms
from .layers import Scope, channels_first, channels_last, leaky_relu
from .modes import Mode
from .renderer_network import RendererNetwork, one_hot

COLOR_BLOCK = 8


def total(terms: list[Tensor]) -> Tensor:
    return torch.stack(terms).sum()


class RendererGame:
    """A judgement is the discriminator's maps, then its scores."""

    def __init__(self, settings: Settings, arrays: list[list[Tensor]], mode: Mode) -> None:
        self.network = RendererNetwork(settings["generator"], literal=mode.literal)
        self.weight = settings["losses"]
        self.maps = len(self.network.sides) - 1
        self.scored_maps = settings["discriminator"]["scored_maps"]
        self.batches = [self.batch(batch) for batch in arrays]
        self.noise = self.network.noise(arrays[0][0])

    def batch(self, arrays: list[Tensor]) -> Tensors:
        _, *maps, photos = arrays
        sides = self.network.sides
        batch = {f"tokens{s}": x.view(-1, s, s) for s, x in zip(sides, maps, strict=True)}
        return batch | {
            "photos": photos.view(torch.uint8).view(-1, sides[-1], sides[-1], 4)[..., :3]
        }

    def real(self, batch: Tensors) -> Tensor:
        return channels_first(batch["photos"] / 127.5 - 1)

    def fake(self, net: Scope, batch: Tensors, noise: Tensors) -> Tensor:
        return self.network.pictures(net, batch, noise)

    def judge(self, net: Scope, batch: Tensors, examples: list[Tensor]) -> list[Judgement]:
        judgements = []
        for x in examples:
            features, scores = [], []
            for depth in range(self.maps):
                layer = net.at(depth)
                x = leaky_relu(layer.conv(x, 2))
                features.append(x)
                if self.maps - depth <= self.scored_maps:
                    scores.append(self.score(layer, x, batch[f"tokens{x.shape[2]}"]))
            judgements.append(features + scores)
        return judgements

    def score(self, layer: Scope, x: Tensor, tokens: Tensor) -> Tensor:
        # The common row joins every class's, which saves a product with one column.
        weight = layer["own.weight"] + layer["common.weight"]
        logits = F.linear(channels_last(x), weight, layer["own.bias"])
        if self.network.literal:
            return (logits * one_hot(tokens, len(weight), logits.dtype)).sum(3).float()
        return logits.gather(3, tokens[..., None].long()).float()

    def generator_terms(
        self, batch: Tensors, real: Tensor, fake: Tensor, on_real: Judgement, on_fake: Judgement
    ) -> Terms:
        maps = zip(on_fake[: self.maps], on_real, strict=False)
        losses = {
            "adversarial": -total([score.mean() for score in on_fake[self.maps :]]),
            "feature_matching": total([F.l1_loss(own, true.detach()) for own, true in maps]),
            "color": F.avg_pool2d(fake - real, COLOR_BLOCK).abs().mean(),
        }
        return {name: (self.weight[name], loss) for name, loss in losses.items()}

    def discriminator_terms(self, batch: Tensors, on_real: Judgement, on_fake: Judgement) -> Terms:
        return {
            "judge_real": (1.0, total([(1 - x).relu().mean() for x in on_real[self.maps :]])),
            "judge_fake": (1.0, total([(1 + x).relu().mean() for x in on_fake[self.maps :]])),
        }
