"""The table of ratios."""

import statistics

from plan import CONVOLUTIONS, WORKLOADS
from results import OURS, Facts, Results

# Each column's title, its peer, and what its modes start with.
COLUMNS = [
    ("PyTorch, as the papers", "pytorch", "paper/"),
    ("PyTorch, same savings", "pytorch", "exact/"),
    ("Burn", "burn", ""),
]


def best(modes: dict[str, Facts], prefix: str) -> tuple[float, str] | None:
    timed = [
        (facts["ms"], mode.removeprefix(prefix))
        for mode, facts in modes.items()
        if mode.startswith(prefix) and "ms" in facts
    ]
    return min(timed, default=None)


def markdown(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def ratios(results: Results) -> str:
    """A ratio is the peer's best time over sceneloom's, so above 1 sceneloom is the faster."""
    columns = [column for column in COLUMNS if column[1] in results.devices]
    rows = [["Workload", f"{OURS}, ms", *(f"{title}: ratio, ms, mode" for title, _, _ in columns)]]
    of_convolutions: list[list[float]] = [[] for _ in columns]
    for workload in filter(results.workloads.__contains__, WORKLOADS):
        peers = results.workloads[workload]
        ours = best(peers.get(OURS, {}), "")
        rows.append([workload, f"{ours[0]:10.4f} {ours[1]}" if ours else "absent"])
        for (_, peer, prefix), collected in zip(columns, of_convolutions, strict=True):
            modes = peers.get(peer, {})
            if not (theirs := best(modes, prefix)):
                tried = any(mode.startswith(prefix) for mode in modes)
                rows[-1].append("failed" if tried else "absent")
                continue
            ratio = f"{theirs[0] / ours[0]:6.2f}x" if ours else " " * 7
            rows[-1].append(f"{ratio} {theirs[0]:10.4f} {theirs[1]}")
            if ours and workload in CONVOLUTIONS:
                collected.append(theirs[0] / ours[0])
    if any(of_convolutions):
        means = [
            f"{statistics.geometric_mean(found):6.2f}x of {len(found)}" if found else ""
            for found in of_convolutions
        ]
        rows.append(["convolutions, geometric mean", "", *means])
    return markdown(rows)


def agreement(results: Results) -> str:
    rows = [["Workload", "Peer", "Mode", "Worst relative error"]]
    for workload, peers in results.workloads.items():
        for peer, modes in peers.items():
            checked = {mode: facts["error"] for mode, facts in modes.items() if "error" in facts}
            rows += [[workload, peer, mode, f"{error:.1e}"] for mode, error in checked.items()]
    return markdown(rows)


def failures(results: Results) -> list[str]:
    return [
        f"{peer} {workload}:{mode}"
        for workload, peers in results.workloads.items()
        for peer, modes in peers.items()
        for mode, facts in modes.items()
        if "failure" in facts
    ]
