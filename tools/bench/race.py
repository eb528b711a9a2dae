"""Ours and a peer's, in turns, as one row of the table in docs/performance.md."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

HEADER = "| work | unit | rbserve | the peer | ratio | accuracy |"


def spread(values: list[float]) -> str:
    form = ",.0f" if median(values) >= 100 else ".2f"
    return f"{median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@contextmanager
def first_core() -> Iterator[None]:
    """For this process and those that it starts. It is the core of Programs.on(0)."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def race(
    work: str,
    unit: str,
    ours: Callable[[], float],
    peer: Callable[[], float],
    accuracy: Callable[[], str],
    turns: int = 7,
) -> None:
    """Each side returns seconds, or a rate in any other `unit`."""
    own, other = map(list, zip(*[(ours(), peer()) for _ in range(turns)], strict=True))
    ratio = median(other) / median(own) if unit == "seconds" else median(own) / median(other)
    cells = (work, unit, spread(own), spread(other), f"{ratio:.2f}", accuracy())
    print(f"| {' | '.join(cells)} |", flush=True)
