"""A peer's process.

It is given cases, each `WORKLOAD:MODE`, and prints a JSON object on each line:

- `device` names what it runs on.
- `case` comes with what has been learnt of it: its `error` against the fixture, `peak_mib`, `ms`,
  or a `failure`.
- `ready` says that all are checked and warm. It then waits for a line of input before it times
  them, and ends without timing if its input is closed.
"""

import contextlib
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from results import Results

UNFUSED = Path(__file__).resolve().parent / "burn/unfused"


class Worker:
    def __init__(
        self,
        peer: str,
        command: list[str],
        cases: list[str],
        environment: Mapping[str, str],
        log: Path,
        results: Results,
    ) -> None:
        self.peer, self.cases, self.log, self.results = peer, cases, log, results
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [*command, *cases],
                cwd=UNFUSED if "/unfused/" in cases[0] else None,
                env={**os.environ, **environment},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                # A group of its own, so that its compilers end with it.
                start_new_session=True,
            )
        self.settled = threading.Event()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self) -> None:
        for line in self.process.stdout or []:
            # Libraries print too.
            message = json.loads(line) if line.startswith('{"') else {}
            if "device" in message:
                self.results.set_device(self.peer, message["device"])
            if "case" in message:
                self.results.update(self.peer, message.pop("case"), message)
            if "ready" in message:
                self.settled.set()
        self.settled.set()

    def await_warm_up(self, deadline: float) -> None:
        if not self.settled.wait(max(deadline - time.monotonic(), 0)):
            self.stop("it was not warm in time")

    def time(self, seconds: float) -> None:
        """Lets it time its cases. It has left the device when this returns."""
        if self.process.stdin and self.reader.is_alive():
            with contextlib.suppress(BrokenPipeError):
                print(file=self.process.stdin, flush=True)
        deadline = time.monotonic() + seconds
        # PyTorch takes longer to exit than to time its cases.
        while self.reader.is_alive() and self.unfinished("ms") and time.monotonic() < deadline:
            self.reader.join(0.02)
        self.stop("it ran out of time" if self.reader.is_alive() else f"it crashed; see {self.log}")

    def unfinished(self, goal: str) -> list[str]:
        return [case for case in self.cases if not self.results.has(self.peer, case, goal)]

    def stop(self, reason: str, goal: str = "ms") -> None:
        """Ends it, and blames `reason` for each case that has not reached `goal`."""
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.reader.join(1)
        for case in self.unfinished(goal):
            self.results.update(self.peer, case, {"failure": reason})
