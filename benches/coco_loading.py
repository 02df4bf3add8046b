"""Times loading a COCO-Stuff of full size, by sceneloom and by pycocotools.

    pip install pycocotools pillow
    cargo build --release
    python benches/coco_loading.py COCO SCRATCH

COCO is a folder in the official layout. The annotations of its first 100 training images are
repeated under new ids, with blank photos, to fill SCRATCH with about 2 GB. Both loaders then do the
same job on all cores: read both files, apply sg2im's filters, and paint a 128x128 layout of each
kept scene and one of all objects of each image. Their counts must agree. Linux only.
"""

import argparse
import collections
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pycocotools.coco import COCO

FULL_SIZE = 118_287
SAMPLE_IMAGES = 100
SIDE = 128
KINDS = ["instances", "stuff"]
FIRST_STUFF, OTHER = 92, 183
SCENELOOM = Path(__file__).parent.parent / "target/release/sceneloom"

Layout: TypeAlias = NDArray[np.uint8]

# The things and the stuff, where forked workers find them.
apis: list[COCO] = []


def annotation_file(folder: Path, kind: str) -> Path:
    return folder / f"annotations/{kind}_train2017.json"


def generate(source: Path, folder: Path, count: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for part in ["annotations", "train2017"]:
        (folder / part).mkdir(parents=True)
    files = {kind: json.loads(annotation_file(source, kind).read_text()) for kind in KINDS}
    samples = files["instances"]["images"][:SAMPLE_IMAGES]
    originals = [samples[k % len(samples)] for k in range(count)]
    images = [{**image, "id": k, "file_name": f"{k:012}.jpg"} for k, image in enumerate(originals)]

    for k, image in enumerate(images):
        photo = folder / "train2017" / image["file_name"]
        if k < len(samples):
            Image.new("RGB", (image["width"], image["height"])).save(photo)
        else:
            photo.hardlink_to(photo.with_name(images[k % len(samples)]["file_name"]))

    for kind, file in files.items():
        own = collections.defaultdict(list)
        for annotation in file["annotations"]:
            own[annotation["image_id"]].append(annotation)
        copies = [(k, a) for k, image in enumerate(originals) for a in own[image["id"]]]
        if kind == "instances":
            # As in the real file, an image's annotations are scattered.
            copies.sort(key=lambda copy: copy[1]["category_id"])
        annotations = [{**a, "id": n, "image_id": k} for n, (k, a) in enumerate(copies)]
        text = json.dumps({**file, "images": images, "annotations": annotations})
        annotation_file(folder, kind).write_text(text)


def paint(annotations: list[dict[str, Any]], masks: dict[int, NDArray[np.bool_]]) -> Layout:
    layout = np.zeros((SIDE, SIDE), np.uint8)
    order = sorted(annotations, key=lambda a: (a["category_id"] < FIRST_STUFF, -a["area"]))
    for owner, annotation in enumerate(order[:255], 1):
        layout[masks[id(annotation)]] = owner
    return layout


def load_image(image_id: int) -> tuple[Layout, tuple[Layout, int] | None]:
    things, stuff = apis
    image = things.imgs[image_id]
    width, height = image["width"], image["height"]
    centres = [(2 * np.arange(SIDE) + 1) * side // (2 * SIDE) for side in (height, width)]
    annotations = things.imgToAnns[image_id] + stuff.imgToAnns[image_id]
    annotations = [a for a in annotations if a["category_id"] != OTHER]
    masks = {id(a): things.annToMask(a)[:, centres[1]][centres[0]] > 0 for a in annotations}
    kept = [a for a in annotations if a["bbox"][2] * a["bbox"][3] / (width * height) > 0.02]
    is_scene = stuff.imgToAnns[image_id] and 3 <= len(kept) <= 8
    return paint(annotations, masks), (paint(kept, masks), len(kept)) if is_scene else None


def load_with_pycocotools(folder: Path) -> None:
    apis.extend(COCO(annotation_file(folder, kind)) for kind in KINDS)
    with multiprocessing.get_context("fork").Pool() as pool:
        loaded = pool.map(load_image, list(apis[0].imgs), chunksize=64)
    scenes = [scene for _, scene in loaded if scene]
    objects = sum(count for _, count in scenes)
    pictures = sum(2 * np.count_nonzero(layout) >= layout.size for layout, _ in loaded)
    print(json.dumps({"pictures": int(pictures), "scenes": len(scenes), "objects": objects}))


def measure(name: str, *command: str | Path) -> list[int]:
    """Runs a loader, prints what it cost, and returns the counts that it printed."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{name} failed"
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss * 1024 / 1e6
    print(f"  {name:18} {wall:7.2f} s {cpu:7.1f} s of CPU {megabytes:6.0f} MB", flush=True)
    counts = json.loads(output[output.index("{") :])
    return [counts[key] for key in ["pictures", "scenes", "objects"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("coco", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--images", type=int, nargs="+", default=[FULL_SIZE // 10, FULL_SIZE])
    arguments = parser.parse_args()
    for count in arguments.images:
        folder = arguments.scratch / f"coco-{count}"
        # In a process of its own, since a child's peak memory starts at its parent's.
        generator = multiprocessing.Process(target=generate, args=(arguments.coco, folder, count))
        generator.start()
        generator.join()
        size = sum(annotation_file(folder, kind).stat().st_size for kind in KINDS)
        print(f"{count} images, {size / 1e6:.0f} MB of JSON", flush=True)
        inspect: list[str | Path]
        inspect = [SCENELOOM, "inspect", folder, "--json", "--cache", folder / ".cache"]
        first = measure("sceneloom", *inspect)
        cached = measure("sceneloom, cached", *inspect)
        reference = measure("pycocotools", sys.executable, __file__, "--pycocotools", folder)
        assert first == cached == reference, (first, cached, reference)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--pycocotools"]:
        load_with_pycocotools(Path(sys.argv[2]))
    else:
        main()
