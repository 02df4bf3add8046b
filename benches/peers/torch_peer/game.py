"""What a recipe gives the training step."""

from typing import Protocol

from torch import Tensor

from .fixture import Tensors
from .layers import Scope

# Each part of a loss by name, with its weight.
Terms = dict[str, tuple[float, Tensor]]
# Everything that a discriminator says of some examples.
Judgement = list[Tensor]


class Game(Protocol):
    batches: list[Tensors]
    # That of the first batch.
    noise: Tensors

    def real(self, batch: Tensors) -> Tensor: ...

    def fake(self, net: Scope, batch: Tensors, noise: Tensors) -> Tensor: ...

    def judge(self, net: Scope, batch: Tensors, examples: list[Tensor]) -> list[Judgement]: ...

    def generator_terms(
        self, batch: Tensors, real: Tensor, fake: Tensor, on_real: Judgement, on_fake: Judgement
    ) -> Terms: ...

    def discriminator_terms(
        self, batch: Tensors, on_real: Judgement, on_fake: Judgement
    ) -> Terms: ...
