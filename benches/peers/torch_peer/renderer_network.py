"""The small renderer, as in src/models/small_renderer/network.rs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .fixture import Settings, Tensors
from .layers import Scope, channels_first, enlarge_smoothly, leaky_relu, per_image
from .noise import keyed_noise

GRAIN_CHANNELS = 4


def one_hot(tokens: Tensor, kinds: int, dtype: torch.dtype) -> Tensor:
    """With the kinds last."""
    return (tokens[..., None] == torch.arange(kinds, device=tokens.device)).to(dtype)


def edges(owners: Tensor) -> Tensor:
    """Where any of the four neighbours has another owner."""
    across, down = owners[..., 1:] != owners[..., :-1], owners[..., 1:, :] != owners[..., :-1, :]
    sideways = F.pad(across, (1, 0)) | F.pad(across, (0, 1))
    return sideways | F.pad(down, (0, 0, 1, 0)) | F.pad(down, (0, 0, 0, 1))


def to_bytes(pictures: Tensor) -> Tensor:
    return (127.5 * pictures.float() + 128).clamp(0, 255).to(torch.uint8).permute(0, 2, 3, 1)


class RendererNetwork:
    def __init__(self, architecture: Settings, *, literal: bool) -> None:
        self.settings, self.literal = architecture, literal
        self.sides = [1 << power for power in range(3, architecture["size"].bit_length())]

    def noise(self, keys: Tensor) -> Tensors:
        return {"style": keyed_noise(keys, 0, self.settings["style"])} | {
            f"grain{side}": keyed_noise(keys, stream, side, side, GRAIN_CHANNELS)
            for stream, side in enumerate(self.sides, 1)
        }

    def pictures(self, net: Scope, tokens: Tensors, noise: Tensors) -> Tensor:
        style = noise["style"]
        x = channels_first(net.at("stem").dense(style).unflatten(1, (4, 4, -1)))
        colors = None
        for index, side in enumerate(self.sides):
            stage = net.at(f"stage{index}")
            hidden = self.embed(stage["token.table"].to(x.dtype), tokens[f"tokens{side}"])
            grain = stage.at("grain").dense(channels_first(noise[f"grain{side}"]))
            # Autocast would widen this copy to f32.
            with torch.autocast(x.device.type, enabled=False):
                x = F.interpolate(x, scale_factor=2.0) + grain
            for number in range(self.settings["layers_per_stage"]):
                layer = stage.at(number)
                x = layer.at("conv").conv(leaky_relu(spade(layer.at("spade"), x, hidden, style)))
            own = stage.at("color").dense(x).float()
            colors = own if colors is None else own + enlarge_smoothly(colors)
        assert colors is not None
        return colors.tanh()

    def embed(self, table: Tensor, tokens: Tensor) -> Tensor:
        if self.literal:
            return channels_first((one_hot(tokens, len(table), table.dtype) @ table).relu())
        return channels_first(F.embedding(tokens, table.relu()))


def spade(net: Scope, x: Tensor, hidden: Tensor, style: Tensor) -> Tensor:
    gamma, beta = (net.conv(hidden) + per_image(net.at("style").dense(style))).chunk(2, 1)
    return torch.addcmul(beta, net.batch_norm(x), 1 + gamma)
