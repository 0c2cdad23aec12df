"""Times gnnviz and a peer on the same work, in turns, and prints the ratio, spread and memory."""

import os
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

DATA = Path(os.environ.get("GNNVIZ_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
"""The folder of public graphs."""

Work = Callable[[], object]
"""Timed as a whole, unless it returns a `Seconds`."""


class Seconds(float):
    """A time that the work measured itself, to leave its set-up out."""


@dataclass
class Timing:
    samples: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    def add(self, work: Work) -> None:
        with _watching_memory(self):
            started = time.perf_counter()
            result = work()
            elapsed = time.perf_counter() - started
        self.samples.append(result if isinstance(result, Seconds) else elapsed)

    def __str__(self) -> str:
        spread = (max(self.samples) - min(self.samples)) / 2 / self.median
        shown = f"{self.median:.2f} s" if self.median >= 1 else f"{self.median * 1000:.3g} ms"
        return f"{shown} ±{spread:.0%}, +{self.peak_bytes / 1e6:,.0f} MB"


def measure(title: str, work: Work, repeats: int = 3) -> Timing:
    """Work that has no peer."""
    timing = Timing()
    for _ in range(repeats):
        timing.add(work)
    report(title, str(timing))
    return timing


def compare(
    title: str, ours: Work, peers: dict[str, Work], target: float, repeats: int = 3
) -> float:
    """`target` is how many times as fast as the fastest peer gnnviz should be. Warm up first."""
    own, others = Timing(), {name: Timing() for name in peers}
    for _ in range(repeats):
        own.add(ours)
        for name, work in peers.items():
            others[name].add(work)
    ratio = min(timing.median for timing in others.values()) / own.median
    verdict = "met" if ratio >= target else "MISSED"
    peer_text = "; ".join(f"{name} {timing}" for name, timing in others.items())
    report(title, f"gnnviz {own}; {peer_text}; {ratio:.2f}× (target {target:g}×, {verdict})")
    return ratio


def report(title: str, result: str) -> None:
    print(f"{title}: {result}", flush=True)


def run_gnnviz(arguments: Sequence[object]) -> str:
    """The whole command in a fresh process; gives its stdout."""
    command = [sys.executable, "-m", "gnnviz", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def peer_epoch_seconds(script: str, *arguments: str) -> Seconds:
    """The CPU time of an epoch, as one of the peer scripts beside the public data reports it."""
    printed = subprocess.run(
        [sys.executable, "-B", script, *arguments],
        cwd=DATA.parent / "peers",
        env={**os.environ, "PEER_SEEDS": "1"},
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    return Seconds(float(re.findall(r"cpu_ms_per_epoch=([\d.]+)", printed)[0]) / 1000)


def resident_bytes() -> int:
    """Of this process and its children, which count a share of their libraries where they can."""
    own = psutil.Process()
    # Working out a share locks a process's memory, which can hold up the work that is timed.
    total = own.memory_info().rss
    for process in own.children(recursive=True):
        try:
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)
        except psutil.Error:
            continue
    return total


@contextmanager
def _watching_memory(timing: Timing) -> Iterator[None]:
    baseline, done = resident_bytes(), threading.Event()

    def sample() -> None:
        timing.peak_bytes = max(timing.peak_bytes, resident_bytes() - baseline)

    def watch() -> None:
        while not done.wait(0.25):
            sample()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        sample()
