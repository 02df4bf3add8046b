"""What a data loader makes of scene graphs.

Means over links and pairs become small matrices, so that each is one matrix product in both
directions, with no atomics. Padding has no weight in any of them.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from .fixture import Tensors

# For each tensor, what its leading dimensions count.
DIMENSIONS = {
    "node_classes": ["nodes"],
    "link_kinds": ["links"],
    "link_ends": ["links"],
    "node_means": ["nodes", "links"],
    "object_nodes": ["objects"],
    "object_classes": ["objects"],
    "object_shares": ["objects"],
    "object_slots": ["objects"],
    "selectors": ["objects"],
    "pair_members": ["roles", "pairs", "objects"],
    "pair_means": ["roles", "objects", "pairs"],
    "slot_objects": ["scenes", "slots"],
    "slot_taken": ["scenes", "slots"],
    "edge_ends": ["edges"],
    "edge_relations": ["edges"],
    "edge_shares": ["edges"],
}
# Tensor cores prefer multiples of 8.
ROUNDED = {"nodes", "links", "objects", "pairs", "edges"}


def means(owners: Tensor, count: int) -> Tensor:
    """The matrix that gives each of `count` owners the mean of its items."""
    members = F.one_hot(owners, count).T.float()
    return members / members.sum(1, keepdim=True).clamp(min=1)


def shares(count: int) -> Tensor:
    return torch.full((count,), 1 / count)


def graph_batch(arrays: list[Tensor]) -> Tensors:
    """From the arrays of sceneloom's `GraphBatch`, in which all pairs exchange messages."""
    node_classes, _, link_kinds, link_ends, object_nodes, spans, _ = (x.long() for x in arrays)
    nodes, objects = len(node_classes), len(object_nodes)
    firsts = spans[::2]
    scenes = firsts.unique(return_inverse=True)[1]
    together = (scenes[:, None] == scenes) & ~torch.eye(objects, dtype=torch.bool)
    pairs = together.nonzero().T

    object_slots = torch.stack([scenes, torch.arange(objects) - firsts], 1)
    slot_objects = torch.full((object_slots.amax(0) + 1).tolist(), -1)
    slot_objects[object_slots.unbind(1)] = torch.arange(objects)
    return {
        "node_classes": node_classes,
        "link_kinds": link_kinds,
        "link_ends": link_ends.view(-1, 2),
        "node_means": means(link_ends, nodes).view(nodes, -1, 2),
        "object_nodes": object_nodes,
        "object_classes": node_classes[object_nodes],
        "object_shares": shares(objects),
        "object_slots": object_slots,
        "pair_members": F.one_hot(pairs, objects).float(),
        "pair_means": torch.stack([means(role, objects) for role in pairs]),
        "slot_objects": slot_objects.clamp(min=0),
        "slot_taken": slot_objects >= 0,
    }


def padded_alike(batches: list[Tensors]) -> list[Tensors]:
    """Pads with zeros to the largest of these batches: the tightest bucket that holds them all."""
    counts: dict[str, int] = {}
    for batch in batches:
        for name, x in batch.items():
            for what, count in zip(DIMENSIONS.get(name, []), x.shape, strict=False):
                room = -(-count // 8) * 8 if what in ROUNDED else count
                counts[what] = max(counts.get(what, 0), room)

    def padded(name: str, x: Tensor) -> Tensor:
        leading = [counts[what] for what in DIMENSIONS.get(name, [])]
        room = x.new_zeros([*leading, *x.shape[len(leading) :]])
        room[tuple(slice(side) for side in x.shape)] = x
        return room

    return [{name: padded(name, x) for name, x in batch.items()} for batch in batches]
