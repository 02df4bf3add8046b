"""Which modes each peer runs, and which cases share a process."""

import itertools

CONVOLUTIONS = [
    f"conv-{shape}-{direction}"
    for shape in [
        "3x3-128-128",
        "3x3-32-32",
        "3x3-8-8",
        "4x4s2-16-32",
        "transposed-32-16",
        "dense-384-512",
    ]
    for direction in ["forward", "input-gradient", "weight-gradient"]
]
STREAMING = [
    "copy",
    "batch-norm",
    "batch-norm-gradient",
    "spade-norm",
    "l1-loss",
    "hinge-loss-gradient",
    "average-pool",
    "pair-mean",
    "softmax",
    "adam",
]
TRAINING = ["layout-step-32", "layout-step-128", "layout-paper-step-32", "renderer-step-128"]
INFERENCE = ["generate-color", "spade-256-batch-1", "spade-256-batch-16"]
WORKLOADS = CONVOLUTIONS + STREAMING + TRAINING + INFERENCE

FORMS = ["exact", "paper"]


def cases(workloads: list[str], *choices: list[str]) -> list[str]:
    modes = ["/".join(parts) for parts in itertools.product(*choices)]
    return [f"{workload}:{mode}" for workload in workloads for mode in modes]


def pytorch_processes(*, gpu: bool) -> list[list[str]]:
    """A failed capture or a slow compilation costs only the cases of its own process."""
    if not gpu:
        kernels = CONVOLUTIONS + STREAMING
        return [
            cases(kernels, ["exact"], ["eager"], ["f32"]),
            *(cases([model], FORMS, ["eager"], ["f32"]) for model in TRAINING + INFERENCE),
        ]
    processes = []
    # bf16 trains without loss scaling. f16 is as fast, and closer, for inference.
    for models, half in [(TRAINING, "bf16"), (INFERENCE, "f16")]:
        for model in models:
            processes += [cases([model], [form], ["compiled"], [half]) for form in FORMS]
            processes.append(cases([model], FORMS, ["graphed"], ["tf32", half]))
            processes += [cases([model], FORMS, ["eager"], p) for p in (["f32"], ["tf32", half])]
    return [
        *processes,
        cases(CONVOLUTIONS, ["exact"], ["eager"], ["f32", "f16"]),
        cases(CONVOLUTIONS, ["exact"], ["graphed"], ["f32", "tf32", "f16"]),
        # These measure bandwidth, so both sides move the same bytes.
        *(cases(STREAMING, ["exact"], [how], ["f32"]) for how in ["eager", "graphed", "compiled"]),
    ]


def burn_processes(*, gpu: bool) -> list[list[str]]:
    """A process has one precision. Tuning is slow, so each holds little."""
    shapes = [CONVOLUTIONS[first : first + 3] for first in range(0, len(CONVOLUTIONS), 3)]
    launches, precisions = (["eager", "graphed"], ["f32", "f16"]) if gpu else (["eager"], ["f32"])
    # Burn's Adam makes new tensors, so it cannot be replayed.
    processes = [
        cases([name for name in STREAMING if name != "adam"], ["exact"], launches, ["f32"])
    ]
    processes.append(cases(["adam"], ["exact"], ["eager"], ["f32"]))
    for precision in precisions:
        replayable = shapes + [[model] for model in INFERENCE]
        processes += [cases(group, ["exact"], launches, [precision]) for group in replayable]
        # With fusion, Burn's training steps have failed their check.
        for how in ["eager", "unfused"]:
            processes += [cases([model], ["exact"], [how], [precision]) for model in TRAINING]
    return processes
