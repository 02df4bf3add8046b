"""COLoR's generator, as in src/models/color/network.rs."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .fixture import Settings, Tensors
from .layers import (
    Scope,
    channels_first,
    channels_last,
    coordinate_images,
    enlarge_smoothly,
    joined,
)


def rows(x: Tensor, indices: Tensor) -> Tensor:
    """`x[indices]`, whose gradient needs no sort."""
    return x.index_select(0, indices.flatten()).unflatten(0, indices.shape)


def mix(matrix: Tensor, images: Tensor) -> Tensor:
    """Weighted sums of images."""
    pixels = channels_last(images)
    return channels_first((matrix @ pixels.flatten(1)).unflatten(1, pixels.shape[1:]))


class LayoutNetwork:
    def __init__(self, architecture: Settings, *, literal: bool, padded: bool) -> None:
        self.settings, self.literal, self.padded = architecture, literal, padded
        self.blocks = architecture["size"].bit_length() - 2 - architecture["smooth_doublings"]
        self.coordinates = coordinate_images()

    def layouts(self, net: Scope, graph: Tensors, noise: Tensor) -> Tensor:
        """A plane for each object."""
        nodes = self.graph_network(net.at("graph"), graph, noise)
        x = rows(nodes, graph["object_nodes"])
        for index in range(self.blocks):
            block = net.at(f"block{index}")
            if index == 0:
                own_noise = block.at("noise").dense(rows(noise, graph["object_nodes"]))
                x = channels_first(
                    (block.at("enlarge").dense(x) + own_noise).unflatten(1, (4, 4, -1))
                )
            else:
                x = self.double(block, x)
            q = (
                block.at("norm")
                .batch_norm(x, graph["object_shares"] if self.padded else None)
                .relu()
            )
            messages = self.pairwise_messages if self.literal else self.factored_messages
            x = (q + messages(block, q, graph)).relu()

        logits = net.at("logit").conv(x).float()
        for _ in range(self.settings["smooth_doublings"]):
            logits = enlarge_smoothly(logits)
        logits = logits.squeeze(1)
        if self.settings["output"] == "sigmoid":
            return logits.sigmoid()
        scenes = rows(logits, graph["slot_objects"])
        scenes = scenes.where(graph["slot_taken"][..., None, None], -torch.inf).softmax(1)
        scene, slot = graph["object_slots"].unbind(1)
        return rows(scenes.flatten(0, 1), scene * scenes.shape[1] + slot)

    def graph_network(self, net: Scope, graph: Tensors, noise: Tensor) -> Tensor:
        nodes = net.at("class").look_up(graph["node_classes"])
        links = net.at("relation").look_up(graph["link_kinds"])
        residual = self.settings["residual_graph"]
        if residual:
            nodes = nodes + net.at("noise").dense(noise)
        for index in range(self.settings["graph_layers"]):
            layer = net.at(index)
            ends = rows(nodes, graph["link_ends"]).flatten(1)
            triples = (layer.at("ends").dense(ends) + layer.at("link").dense(links)).relu()
            new_links = layer.at("new_link").dense(triples)
            messages = layer.at("messages").dense(triples).relu().view(-1, triples.shape[1])
            received = graph["node_means"].flatten(1) @ messages
            new_nodes = layer.at("new_node").dense(layer.at("node").dense(received).relu())
            if residual:
                nodes = F.layer_norm(nodes + new_nodes, nodes.shape[1:])
                links = F.layer_norm(links + new_links, links.shape[1:])
            else:
                nodes, links = new_nodes.relu(), new_links.relu()
        return nodes

    def double(self, block: Scope, x: Tensor) -> Tensor:
        def enlarge(x: Tensor, weight: Tensor) -> Tensor:
            return F.conv_transpose2d(x, weight, stride=2, padding=1)

        weight = block["enlarge.weight"]
        if not self.settings["coordinates"]:
            return enlarge(x, weight)
        place, place_weight = self.coordinates[x.shape[2]], block["place.weight"]
        if self.literal:
            return enlarge(joined(x, place), torch.cat([weight, place_weight]))
        return enlarge(x, weight) + enlarge(place, place_weight)

    @staticmethod
    def pairwise_messages(block: Scope, q: Tensor, graph: Tensors) -> Tensor:
        """Convolves each concatenated pair twice, which gives a message for each of its members."""
        subjects, objects = graph["pair_members"]
        pairs = joined(mix(subjects, q), mix(objects, q))
        first = torch.cat(block["pair.weight"].chunk(2), 1)
        hidden = F.conv2d(pairs, first, block["pair.bias"].view(2, -1).sum(0), padding=1).relu()
        second = torch.cat(block["message.weight"].chunk(2, 1))
        to_subjects, to_objects = F.conv2d(hidden, second, padding=1).chunk(2, 1)
        return mix(graph["pair_means"][0], to_subjects) + mix(graph["pair_means"][1], to_objects)

    @staticmethod
    def factored_messages(block: Scope, q: Tensor, graph: Tensors) -> Tensor:
        """The same, with both convolutions once for each object."""
        return block.at("message").conv(pair_mean(block.at("pair").conv(q), graph))


def pair_mean(halves: Tensor, graph: Tensors) -> Tensor:
    """For each object and role, the mean of relu(a_subject + b_object) over its pairs."""
    by_role = channels_last(halves).unflatten(3, (2, -1)).movedim(3, 0)
    members = graph["pair_members"].transpose(0, 1).flatten(1)
    hidden = (members @ by_role.flatten(0, 1).flatten(1)).relu()
    means = (graph["pair_means"].flatten(0, 1) @ hidden).view(by_role.shape)
    return channels_first(means.movedim(0, 3).flatten(3))
