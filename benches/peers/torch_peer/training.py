"""A whole training step: both networks descend together, from one forward pass."""

from collections.abc import Callable

import torch
from torch import Tensor

from .case import Case
from .fixture import Fixture, Settings, Tensors, native
from .game import Game
from .layers import Scope, spectrally_normalized
from .modes import ON_GPU, Mode
from .noise import Noise
from .transfer import Feed

SIDES = ("generator", "discriminator")
BATCHES = 4


def is_learned(name: str) -> bool:
    return not name.endswith((".u", ".mean", ".variance"))


def adam(groups: list[tuple[list[Tensor], float]], betas: list[float]) -> torch.optim.Adam:
    """For groups of weights, each with its rate."""
    settings = [{"params": weights, "lr": rate} for weights, rate in groups]
    return torch.optim.Adam(settings, betas=(betas[0], betas[1]), fused=True, capturable=ON_GPU)


class Trainer:
    def __init__(self, game: Game, weights: list[Tensors], schedule: Settings, mode: Mode) -> None:
        self.game, self.weights, self.mode = game, weights, mode
        self.learned = [
            [x.requires_grad_() for name, x in side.items() if is_learned(name)] for side in weights
        ]
        rates = [schedule[f"{side}_rate"] for side in SIDES]
        self.optimizer = adam(list(zip(self.learned, rates, strict=True)), schedule["betas"])
        self.averaged = [x.detach() for x in weights[0].values()]
        self.average = [x.clone() for x in self.averaged]
        self.average_decay = schedule["average_decay"]
        self.forward = mode.compile(self.losses)

    def losses(self, batch: Tensors, noise: Tensors) -> tuple[list[Tensor], Tensors]:
        """Each side's loss, and all their terms."""
        game, critic = self.game, spectrally_normalized(self.weights[1])
        with self.mode.autocast():
            real = game.real(batch)
            fake = game.fake(Scope(self.weights[0], training=True), batch, noise)
            if self.mode.compiled:
                # A compiled graph has one backward pass, so each loss must reach its own side only.
                # The compiler merges the two forward passes over the fakes.
                frozen = {name: x.detach() for name, x in critic.items()}
                [for_generator] = game.judge(Scope(frozen, training=True), batch, [fake])
                judged = [real, fake.detach()]
                on_real, on_fake = game.judge(Scope(critic, training=True), batch, judged)
            else:
                on_real, on_fake = game.judge(Scope(critic, training=True), batch, [real, fake])
                for_generator = on_fake
            sides = [
                game.generator_terms(batch, real, fake, on_real, for_generator),
                game.discriminator_terms(batch, on_real, on_fake),
            ]
        totals = [torch.stack([w * loss for w, loss in side.values()]).sum() for side in sides]
        return totals, {name: loss.detach() for side in sides for name, (_, loss) in side.items()}

    def step(self, batch: Tensors, noise: Tensors) -> Tensors:
        self.optimizer.zero_grad()
        totals, terms = self.forward(batch, noise)
        if self.mode.compiled:
            torch.autograd.backward(totals)
        else:
            torch.autograd.backward(totals[1], inputs=self.learned[1], retain_graph=True)
            torch.autograd.backward(totals[0], inputs=self.learned[0])
        self.optimizer.step()
        torch._foreach_lerp_(self.average, self.averaged, 1 - self.average_decay)
        return terms


def training_case(
    kind: Callable[[Settings, list[list[Tensor]], Mode], Game], fixture: Fixture, mode: Mode
) -> Case:
    settings = fixture.settings["settings"]
    game = kind(settings, [fixture.numbered(f"batch/{index}") for index in range(BATCHES)], mode)
    weights = [native(fixture.folder(f"weights/{side}")) for side in SIDES]
    trainer = Trainer(game, weights, settings["schedule"], mode)
    feed, noise = Feed(game.batches, static=mode.static), Noise(game.noise)

    def results() -> dict[str, tuple[Tensors, Tensors]]:
        losses = trainer.step(feed.batch, noise.parts)
        groups = {"losses": (losses, fixture.folder("expected/losses"))}
        for side, own in zip(SIDES, weights, strict=True):
            found = {n: torch.zeros_like(x) if x.grad is None else x.grad for n, x in own.items()}
            gradients = native(fixture.folder(f"expected/gradients/{side}"), unit_scale=0.0)
            groups[f"{side}'s gradients"] = found, gradients
            after = native(fixture.folder(f"expected/weights/{side}"))
            groups[f"{side}'s state"] = own, {n: x for n, x in after.items() if not is_learned(n)}
        return groups

    def compute() -> None:
        noise.draw()
        trainer.step(feed.batch, noise.parts)

    return Case(results, compute, before=feed.advance, period=BATCHES)
