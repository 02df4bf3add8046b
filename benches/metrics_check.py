"""Checks sceneloom's Inception features, FID and LPIPS against timm, pytorch-fid and lpips.

    pip install timm pytorch-fid lpips "scipy<1.18"
    cargo build --release --example compare_pictures
    python benches/metrics_check.py target/release/examples/compare_pictures PHOTOS WEIGHTS

PHOTOS is a folder of at least 8 photos. WEIGHTS is a folder that holds `inception.safetensors` and
`vgg16.safetensors`: the `model.safetensors` of timm/inception_v3.tv_in1k and timm/vgg16.tv_in1k.

The FID variant of Inception gets timm's values under pytorch-fid's names, and AlexNet gets random
ones, so both are checked without their own files. LPIPS's heads are those of its package.
"""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import lpips
import numpy as np
import timm
import torch
from PIL import Image
from pytorch_fid import fid_score
from pytorch_fid import inception as fid_inception
from safetensors.torch import load_file
from torch import Tensor

TOLERANCE = 1e-3
COUNT = 4
# Not square, so that swapped axes would show.
SIZE = (96, 64)


def write_set(photos: list[Path], folder: Path) -> Tensor:
    """Saves small copies of the photos, and gives them as values from 0 to 1."""
    folder.mkdir()
    pictures = [Image.open(photo).convert("RGB").resize(SIZE) for photo in photos]
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number}.png")
    return torch.tensor(np.stack(pictures)).permute(0, 3, 1, 2) / 255


def timm_features(weights: Path, pictures: Tensor) -> Tensor:
    network = timm.create_model("inception_v3").eval()
    network.load_state_dict(load_file(weights))
    resized = torch.nn.functional.interpolate(pictures, (299, 299), mode="bilinear")
    features: Tensor = network.forward_features(2 * resized - 1).mean((2, 3))
    return features


def fid_features(weights: Path, pictures: Tensor, saved: Path) -> Tensor:
    """Runs pytorch-fid's network on timm's values, and saves those as it would find them."""
    state = load_file(weights) | {
        "fc.weight": torch.zeros(1008, 2048),
        "fc.bias": torch.zeros(1008),
    }
    torch.save(state, saved, _use_new_zipfile_serialization=False)
    with mock.patch.object(fid_inception, "load_state_dict_from_url", return_value=state):
        features: Tensor = fid_inception.InceptionV3().eval()(pictures)[0].flatten(1)
    return features


@functools.cache
def fid(features: Tensor) -> float:
    sets = features.double().numpy().reshape(2, COUNT, -1)
    moments = [moment for x in sets for moment in (x.mean(0), np.cov(x, rowvar=False))]
    return float(fid_score.calculate_frechet_distance(*moments))


def lpips_distances(net: str, weights: Path, calibrated: bool, pictures: Tensor) -> Tensor:
    """Runs LPIPS on the backbone in `weights`, or on a random one that it then saves there."""
    metric = lpips.LPIPS(net=net, lpips=calibrated, pnet_rand=True, verbose=False)
    tensors = {
        "features." + name.split(".", 1)[1]: tensor
        for name, tensor in metric.net.state_dict().items()
    }
    if weights.exists():
        found = load_file(weights)
        for name, tensor in tensors.items():
            tensor.copy_(found[name])
    else:
        torch.save(tensors, weights)
    distances: Tensor = metric(*pictures.chunk(2), normalize=True).flatten()
    return distances


def errors(report: dict[str, Any], features: Tensor, distances: Tensor) -> dict[str, float]:
    """Relative errors. Those of features and of LPIPS are the worst picture's or pair's."""
    ours = torch.tensor(report["vectors"]).reshape(features.shape)
    return {
        "features": float(((ours - features).norm(dim=1) / features.norm(dim=1)).max()),
        "FID": abs(report["fid"] / fid(features) - 1),
        "LPIPS": float((torch.tensor(report["lpips"]) / distances - 1).abs().max()),
    }


def check(program: Path, photos: list[Path], weights: Path, scratch: Path) -> float:
    folders = [scratch / "first", scratch / "second"]
    sets = [write_set(photos[n * COUNT :][:COUNT], folder) for n, folder in enumerate(folders)]
    pictures = torch.cat(sets)
    inception, vgg = weights / "inception.safetensors", weights / "vgg16.safetensors"
    fid_file, alexnet = scratch / "fid.pth", scratch / "alexnet.pth"
    heads = Path(lpips.__file__).parent / "weights/v0.1"
    features = timm_features(inception, pictures)
    cases = [
        ([inception, vgg, heads / "vgg.pth"], features, "vgg"),
        ([inception, vgg], features, "vgg"),
        (
            [fid_file, alexnet, heads / "alex.pth"],
            fid_features(inception, pictures, fid_file),
            "alex",
        ),
    ]
    worst = 0.0
    for files, expected, net in cases:
        distances = lpips_distances(net, files[1], len(files) == 3, pictures)
        report = json.loads(subprocess.check_output([program, *folders, *files]))
        found = errors(report, expected, distances)
        print(report["feature_weights"], "and", report["lpips_weights"])
        print("   ", ", ".join(f"{name} {error:.1e}" for name, error in found.items()), flush=True)
        worst = float(np.max([worst, *found.values()]))
    return worst


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ["program", "photos", "weights"]:
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    with torch.no_grad(), tempfile.TemporaryDirectory() as scratch:
        photos = sorted(arguments.photos.iterdir())
        worst = check(arguments.program, photos, arguments.weights, Path(scratch))
    sys.exit(0 if worst < TOLERANCE else f"an error of {worst:.1e} is past {TOLERANCE}")


if __name__ == "__main__":
    main()
