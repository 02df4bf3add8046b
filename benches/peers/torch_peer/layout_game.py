"""Training a layout model, as in src/models/color/recipe.rs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .fixture import Settings, Tensors
from .game import Judgement, Terms
from .geometry import soft_boxes, violations
from .graphs import graph_batch, padded_alike, shares
from .layers import Scope, channels_first, channels_last, joined, leaky_relu, per_image
from .layout_network import LayoutNetwork, rows
from .modes import Mode
from .noise import keyed_noise

OVERLAP_WEIGHT = 0.4


def layout_batch(arrays: list[Tensor], size: int) -> Tensors:
    owners, selectors, _, ends, relations, *graph = arrays
    return graph_batch(graph) | {
        "owners": owners.view(torch.uint8).view(-1, size, size),
        "selectors": selectors.view(-1, 2).long(),
        "edge_ends": ends.view(-1, 2).long(),
        "edge_relations": relations.long(),
        "edge_shares": shares(len(relations)),
    }


def over_edges(costs: Tensor, batch: Tensors) -> Tensor:
    return (costs * batch["edge_shares"]).sum()


def relation_loss(logits: Tensor, batch: Tensors) -> Tensor:
    return over_edges(F.cross_entropy(logits, batch["edge_relations"], reduction="none"), batch)


class LayoutGame:
    def __init__(self, settings: Settings, arrays: list[list[Tensor]], mode: Mode) -> None:
        generator = settings["generator"]
        self.network = LayoutNetwork(generator, literal=mode.literal, padded=mode.static)
        self.discriminator, self.weight = settings["discriminator"], settings["losses"]
        self.halvings = generator["size"].bit_length() - 3
        batches = [layout_batch(batch, generator["size"]) for batch in arrays]
        self.batches = padded_alike(batches) if mode.static else batches
        noise = keyed_noise(arrays[0][6], 0, generator["noise"])
        most_nodes = max(len(batch["node_classes"]) for batch in self.batches)
        self.noise = {"nodes": F.pad(noise, (0, 0, 0, most_nodes - len(noise)))}

    def real(self, batch: Tensors) -> Tensor:
        scenes, owners = batch["selectors"].unbind(1)
        return (rows(batch["owners"], scenes) == per_image(owners)).float()

    def fake(self, net: Scope, batch: Tensors, noise: Tensors) -> Tensor:
        return self.network.layouts(net, batch, noise["nodes"][: len(batch["node_classes"])])

    def judge(self, net: Scope, batch: Tensors, examples: list[Tensor]) -> list[Judgement]:
        ends = batch["edge_ends"]
        classes = rows(batch["object_classes"], ends)
        codes = F.pad(rows(net["code.table"], classes), (0, 1), value=1.0)[:, None, None]
        painted = [rows(x, ends).permute(0, 2, 3, 1).unsqueeze(4) * codes for x in examples]
        xs = [channels_first(x.flatten(3)) for x in painted]

        for depth in range(self.halvings):
            layer = net.at(depth)
            if depth == 0 and self.discriminator["coordinates"]:
                xs = self.with_coordinates(layer, xs)
            else:
                xs = [layer.conv(x, 2) for x in xs]
            xs = [leaky_relu(x) for x in xs]

        xs = [net.at("hidden").dense(channels_last(x).flatten(1)) for x in xs]
        xs = [leaky_relu(x) for x in xs]
        return [[net.at(head).dense(x).float() for head in ("real", "relation")] for x in xs]

    def with_coordinates(self, layer: Scope, xs: list[Tensor]) -> list[Tensor]:
        place = self.network.coordinates[xs[0].shape[2]]
        if self.network.literal:
            weight = torch.cat([layer["weight"], layer["place.weight"]], 1)
            return [F.conv2d(joined(x, place), weight, layer["place.bias"], 2, 1) for x in xs]
        offset = layer.at("place").conv(place, 2)
        return [layer.conv(x, 2) + offset for x in xs]

    def generator_terms(
        self, batch: Tensors, real: Tensor, fake: Tensor, on_real: Judgement, on_fake: Judgement
    ) -> Terms:
        weight, (verdict, relation) = self.weight, on_fake
        terms = {}
        if weight["adversarial"]:
            fooled = over_edges(F.softplus(-verdict.flatten()), batch)
            terms["adversarial"] = weight["adversarial"], fooled
        if weight["relation"]:
            terms["relation"] = weight["relation"], relation_loss(relation, batch)
        if weight["regularizer"]:
            claims = rows(fake, batch["slot_objects"]) * per_image(batch["slot_taken"])
            terms["regularizer"] = (
                weight["regularizer"],
                F.leaky_relu(1 - claims.sum(1), -OVERLAP_WEIGHT).mean(),
            )
        if weight["l1"]:
            distances = (fake - real).abs().mean((1, 2)) * batch["object_shares"].sign()
            terms["l1"] = weight["l1"], distances.sum() / len(batch["owners"])
        if weight["geometry"]:
            boxes = rows(soft_boxes(fake), batch["edge_ends"])
            costs = violations(boxes, batch["edge_relations"], weight["margin"])
            terms["geometry"] = weight["geometry"], over_edges(costs, batch)
        if weight["visibility"]:
            pixels = fake.flatten(1)
            count = max(int(weight["visible_share"] * pixels.shape[1]), 1)
            faintness = (1 - pixels.topk(count, sorted=False).values.mean(1)).relu()
            terms["invisibility"] = weight["visibility"], (faintness * batch["object_shares"]).sum()
        return terms

    def discriminator_terms(self, batch: Tensors, on_real: Judgement, on_fake: Judgement) -> Terms:
        adversarial, relation = self.weight["adversarial"], self.weight["relation"]
        terms = {
            "judge_real": (adversarial, over_edges(F.softplus(-on_real[0].flatten()), batch)),
            "judge_fake": (adversarial, over_edges(F.softplus(on_fake[0].flatten()), batch)),
            "judge_real_relation": (relation, relation_loss(on_real[1], batch)),
        }
        if self.weight["relation_on_generated"]:
            terms["judge_fake_relation"] = relation, relation_loss(on_fake[1], batch)
        return terms
