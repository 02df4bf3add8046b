"""Everything that has been measured, kept on disk as it arrives."""

import json
import sys
import threading
import time
from pathlib import Path
from typing import Any

OURS = "sceneloom"

# What is known of one mode: any of `ms`, `error`, `peak_mib` and `failure`.
Facts = dict[str, Any]


class Results:
    def __init__(self, path: Path, *, resume: bool) -> None:
        earlier = json.loads(path.read_text()) if resume and path.exists() else {}
        self.devices: dict[str, str] = earlier.get("devices", {})
        # By workload, then implementation, then mode.
        self.workloads: dict[str, dict[str, dict[str, Facts]]] = earlier.get("workloads", {})
        self.path, self.lock, self.start = path, threading.Lock(), time.monotonic()

    def note(self, text: str) -> None:
        print(f"{time.monotonic() - self.start:5.0f} s  {text}", file=sys.stderr, flush=True)

    def set_device(self, peer: str, device: str) -> None:
        with self.lock:
            self.devices[peer] = device

    def facts(self, peer: str, case: str) -> Facts:
        workload, mode = case.split(":")
        return self.workloads.setdefault(workload, {}).setdefault(peer, {}).setdefault(mode, {})

    def forget(self, peer: str, case: str) -> None:
        with self.lock:
            self.facts(peer, case).clear()

    def has(self, peer: str, case: str, goal: str) -> bool:
        """Whether the case has reached `goal`, or failed."""
        with self.lock:
            return bool(self.facts(peer, case).keys() & {goal, "failure"})

    def update(self, peer: str, case: str, facts: Facts) -> None:
        with self.lock:
            self.facts(peer, case).update(facts)
            draft = self.path.with_suffix(".part")
            draft.write_text(json.dumps({"devices": self.devices, "workloads": self.workloads}))
            draft.replace(self.path)
        if "failure" in facts:
            self.note(f"{peer} {case} failed: {facts['failure'][:300]}")
