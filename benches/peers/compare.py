#!/usr/bin/env python3
"""Times sceneloom against its peers on this machine, and prints the ratios."""

import argparse
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import plan
import table
from results import OURS, Results
from worker import Worker

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("only", nargs="*", metavar="PATTERN", help="only workloads that match one of these")
    add("--skip", metavar="PATTERN", help="leave out the cases, WORKLOAD:MODE, that match")
    add("--peers", nargs="+", choices=["pytorch", "burn"], help="default: all that can run here")
    add("--sceneloom", type=Path, metavar="BINARY", help="use this instead of building one")
    add("--burn", type=Path, metavar="BINARY", help="use this instead of building one")
    add("--out", type=Path, default=ROOT / "out/peers", help="the folder for results and logs")
    add("--resume", action="store_true", help="add to the results that are in that folder")
    add("--check", action="store_true", help="only compare outputs")
    add("--jobs", type=int, help="the processes that warm up at once (default: all on a GPU)")
    add("--warm-up", type=float, default=3600, metavar="SECONDS", help="when to stop waiting")
    add("--timing", type=float, default=3600, metavar="SECONDS", help="the most for one process")
    return parser.parse_args()


def build(folder: Path, name: str, *options: str) -> Path:
    subprocess.run(["cargo", "build", "--release", *options], cwd=folder, check=True)
    return folder / "target/release" / name


class Sceneloom:
    def __init__(self, binary: Path, results: Results) -> None:
        self.binary, self.results = binary.resolve(), results
        self.workloads = self.bench("--list").split()
        self.adapter = json.loads(self.bench("fma-ceiling", "--json"))["adapter"]
        results.set_device(OURS, "{name} ({backend}, {driver})".format(**self.adapter))

    def bench(self, *arguments: str) -> str:
        run = subprocess.run([self.binary, "bench", *arguments], capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(run.stderr.strip().rpartition("\n")[2])
        return run.stdout

    def export(self, workloads: list[str], fixtures: Path) -> None:
        try:
            self.bench(*workloads, "--fixtures", str(fixtures))
        except RuntimeError as error:
            self.results.note(f"no fixture for {workloads[0]}: {error}")

    def time(self, workloads: list[str], precision: str) -> None:
        try:
            rows = json.loads(self.bench(*workloads, "--precision", precision, "--json"))
        except RuntimeError as error:
            rows = {"workloads": [{"name": name, "failure": str(error)} for name in workloads]}
        for row in rows["workloads"]:
            if (name := row.pop("name")) in workloads:
                self.results.forget(OURS, f"{name}:{precision}")
                self.results.update(OURS, f"{name}:{precision}", row)

    def groups(self, chosen: list[str]) -> list[list[str]]:
        """The chosen workloads that it has, grouped so that one's failure spares the others."""
        groups = [plan.CONVOLUTIONS, plan.STREAMING, *([m] for m in plan.TRAINING + plan.INFERENCE)]
        groups = [[w for w in group if w in chosen and w in self.workloads] for group in groups]
        return [group for group in groups if group]


def peer_commands(arguments: argparse.Namespace) -> dict[str, list[str]]:
    possible = {
        "pytorch": importlib.util.find_spec("torch"),
        "burn": arguments.burn or shutil.which("cargo"),
    }
    peers = arguments.peers or [peer for peer, found in possible.items() if found]
    commands = {}
    if "pytorch" in peers:
        commands["pytorch"] = [sys.executable, "-m", "torch_peer"]
    if "burn" in peers:
        burn = arguments.burn or build(HERE / "burn", "examples/burn-peer", "--examples")
        commands["burn"] = [str(burn.resolve())]
    return commands


def run_peers(arguments: argparse.Namespace, ours: Sceneloom, chosen: list[str]) -> None:
    results, gpu = ours.results, not ours.adapter["software"]
    commands = peer_commands(arguments)
    deadline = time.monotonic() + arguments.warm_up
    environment = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(HERE), os.getenv("PYTHONPATH")])),
        "TORCHINDUCTOR_COMPILE_THREADS": os.getenv("TORCHINDUCTOR_COMPILE_THREADS", "4"),
        "PEER_SOFTWARE": str(int(not gpu)),
    }

    def wanted(case: str) -> bool:
        skipped = arguments.skip and re.search(arguments.skip, case)
        return case.split(":")[0] in chosen and not skipped

    processes = {"pytorch": plan.pytorch_processes, "burn": plan.burn_processes}
    queue = [(peer, list(filter(wanted, c))) for peer in commands for c in processes[peer](gpu=gpu)]
    queue = [(peer, cases) for peer, cases in queue if cases]
    jobs = arguments.jobs or (max(len(queue), 1) if gpu else 1)
    with tempfile.TemporaryDirectory() as fixtures:
        with ThreadPoolExecutor(os.cpu_count() if gpu else 1) as pool:
            list(pool.map(lambda group: ours.export(group, Path(fixtures)), ours.groups(chosen)))
        results.note(f"fixtures written; {len(queue)} processes to run")
        for first in range(0, len(queue), jobs):
            workers = []
            try:
                for peer, cases in queue[first : first + jobs]:
                    for case in cases:
                        results.forget(peer, case)
                    log = arguments.out / f"{peer}-{re.sub('[:/]', '-', cases[0])}.log"
                    command = [*commands[peer], fixtures]
                    workers.append(Worker(peer, command, cases, environment, log, results))
                warm_then_time(workers, deadline, arguments, results)
            finally:
                for worker in workers:
                    worker.stop("it was interrupted", "error" if arguments.check else "ms")


def warm_then_time(
    workers: list[Worker], deadline: float, arguments: argparse.Namespace, results: Results
) -> None:
    """Nothing is timed until all are idle, and then one at a time."""
    for worker in workers:
        worker.await_warm_up(deadline)
    results.note(f"{len(workers)} warm")
    for worker in workers:
        if arguments.check:
            worker.stop(f"it crashed; see {worker.log}", "error")
        else:
            worker.time(arguments.timing)


def main() -> int:
    arguments = parse_arguments()
    chosen = [w for w in plan.WORKLOADS if any(re.search(p, w) for p in arguments.only or [""])]
    if not chosen:
        sys.exit(f"no workload has such a name; there are: {', '.join(plan.WORKLOADS)}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    results = Results(arguments.out / "results.json", resume=arguments.resume)
    ours = Sceneloom(arguments.sceneloom or build(ROOT, "sceneloom"), results)

    run_peers(arguments, ours, chosen)
    if not arguments.check:
        results.note("peers timed")
        for group in ours.groups(chosen):
            ours.time(group, "full" if ours.adapter["software"] else "mixed")

    failures = table.failures(results)
    lines = [f"- {peer}: {device}" for peer, device in results.devices.items()]
    lines += ["", table.agreement(results) if arguments.check else table.ratios(results), ""]
    lines += [f"{len(failures)} cases failed. Every mode is in {results.path}."]
    print("\n".join(lines))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
