"""Our forest against ONNX Runtime: the same trees and stamps, in turns, on the same core."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import numpy as np
import onnx_forest
from onnx_forest import Floats
from programs import Programs

ROUNDS = 7
FEATURES = 21 * 21


def time_peer(score: Callable[[Floats], Floats], bins: Floats, size: int) -> float:
    start = time.perf_counter()
    for first in range(0, len(bins), size):
        score(bins[first : first + size])
    return len(bins) / (time.perf_counter() - start)


def spread(rates: list[float]) -> str:
    return f"{median(rates):,.0f} ({min(rates):,.0f} to {max(rates):,.0f})"


def report(programs: Programs, version: Path, stamps: Path, work: Path) -> None:
    # Our timer inherits this.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peer = onnx_forest.load(version / "forest.bin")
    command = [programs.folder / "rb-time-model", version, stamps, work]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as ours:
        assert ours.stdin is not None and ours.stdout is not None
        target = ours.stdout.readline().strip()
        inputs = np.fromfile(work / "inputs.f32", dtype=np.float32).reshape(-1, FEATURES)
        # The peer gets its features binned. Our time includes the binning.
        bins = onnx_forest.bin_features(inputs)
        expected = peer(bins)
        best = max((128, 512, len(bins)), key=lambda size: time_peer(peer, bins, size))
        print(f"\nstamps a second on one core ({target}), median and range of {ROUNDS} turns")
        print(f"{'':<15}{'rbserve':>32}{'ONNX Runtime':>28}{'ratio':>8}{'largest score gap':>20}")
        for name, our_size, peer_size in (("batches", 512, best), ("one at a time", 1, 1)):
            our_rates, peer_rates = [], []
            for _ in range(ROUNDS):
                print(our_size, file=ours.stdin, flush=True)
                our_rates.append(float(ours.stdout.readline()))
                peer_rates.append(time_peer(peer, bins, peer_size))
            gap = np.abs(np.fromfile(work / "scores.f32", dtype=np.float32) - expected).max()
            ratio = median(our_rates) / median(peer_rates)
            print(
                f"{name:<15}{spread(our_rates):>32}{spread(peer_rates):>28}{ratio:>7.1f}x{gap:>20.1g}"
            )
            if gap > 1e-6:
                raise RuntimeError("our scores are not ONNX Runtime's")
