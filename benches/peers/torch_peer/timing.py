"""Warming up, capturing and timing, by the rule of `sceneloom bench`."""

import statistics
import time

import torch

from .case import Case
from .modes import ON_GPU, Mode

SAMPLES = 5
SAMPLE_SECONDS = 0.04
MOST_RUNS = 1000


def wait() -> None:
    if ON_GPU:
        torch.cuda.synchronize()


def held_bytes() -> int:
    return torch.cuda.memory_allocated() if ON_GPU else 0


class Runner:
    """A case with nothing left to tune, compile or capture."""

    def __init__(self, case: Case, mode: Mode) -> None:
        self.case, self.mode = case, mode
        self.launch, self.runs_per_launch = case.compute, 1
        self.peak_bytes = 0
        if not ON_GPU:
            self.seconds(1)
            return
        self.seconds(2 if mode.static else case.period)
        # cuDNN's search is over, and its trial workspaces should not count.
        torch.cuda.reset_peak_memory_stats()
        self.seconds(case.period)
        self.peak_bytes = torch.cuda.max_memory_allocated()
        if mode.static:
            self.capture()
        torch.cuda.empty_cache()

    def capture(self) -> None:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            for _ in range(self.case.runs_per_graph):
                self.case.compute()
        self.launch, self.runs_per_launch = graph.replay, self.case.runs_per_graph
        self.seconds(1)

    def seconds(self, launches: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(launches):
            self.case.before()
            self.launch()
            self.case.after()
        wait()
        return time.perf_counter() - start

    def milliseconds(self) -> float:
        """The median of five samples, each of enough runs to last about 40 ms."""
        self.mode.activate()
        # The allocator's cache fills again.
        self.seconds(self.case.period if ON_GPU else 0)
        launches = 1
        while launches < MOST_RUNS and self.seconds(launches) < SAMPLE_SECONDS / 2:
            launches *= 2
        seconds = statistics.median(self.seconds(launches) for _ in range(SAMPLES))
        if ON_GPU:
            torch.cuda.empty_cache()
        return 1e3 * seconds / (launches * self.runs_per_launch)
