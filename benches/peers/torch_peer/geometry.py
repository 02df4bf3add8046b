"""The relation rule, made differentiable, as in shaders/soft_box.wgsl and loss_relations.wgsl."""

import torch
from torch import Tensor

LEAST_MASS = 1e-3


def soft_boxes(planes: Tensor) -> Tensor:
    """Each square plane's centroid, then its empty margins: left, top, right and bottom."""
    side = planes.shape[1]
    masses = torch.stack([planes.sum(1), planes.sum(2)], 1)
    places = (torch.arange(side, device=planes.device) + 0.5) / side
    centroids = (masses * places).sum(2) / (masses.sum(2) + LEAST_MASS)
    peaks = torch.stack([planes.max(1).values, planes.max(2).values], 1)
    covered = torch.cat([peaks, peaks.flip(2)], 1).cummax(2).values
    return torch.cat([centroids, 1 - covered.mean(2)], 1)


def violations(boxes: Tensor, relations: Tensor, margin: float) -> Tensor:
    """For pairs of boxes. The relations are left, right, above, below, inside and surrounding."""
    offset, inset = (boxes[:, 0] - boxes[:, 1]).split([2, 4], 1)
    sign = 2 * (relations % 2) - 1
    nesting = (margin + sign[:, None] * inset).relu().sum(1)
    along, across = offset.where(relations[:, None] < 2, offset.flip(1)).unbind(1)
    direction = (margin - sign * along + across.abs()).relu()
    contained = torch.maximum(inset.amin(1), -inset.amax(1)).relu()
    return nesting.where(relations >= 4, direction + contained)
