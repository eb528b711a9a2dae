"""Runs the real programs, as a user would."""

import csv
import io
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


def peak_mebibytes(pid: int) -> int:
    """0 for a process that has ended."""
    peaks = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return sum(map(int, peaks)) // 1024


@dataclass(frozen=True)
class Server:
    address: str
    pid: int
    metrics: str


@dataclass(frozen=True)
class Programs:
    folder: Path
    cpus: tuple[int, ...] = ()  # Those that they may use. With none, all.

    def on(self, *cpus: int) -> "Programs":
        """The same on some of the allowed CPUs, counted from 0."""
        allowed = sorted(os.sched_getaffinity(0))
        return Programs(self.folder, tuple(allowed[cpu] for cpu in cpus))

    def command(self, name: str, *arguments: object) -> list[str]:
        pin = ["taskset", "--cpu-list", ",".join(map(str, self.cpus))] if self.cpus else []
        return [*pin, str(self.folder / name), *map(str, arguments)]

    def run(self, name: str, *arguments: object) -> str:
        done = subprocess.run(
            self.command(name, *arguments), capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{name} exited with {done.returncode}: {done.stderr}")
        return done.stdout

    def cost(self, name: str, *arguments: object) -> tuple[float, int]:
        """Returns a run's seconds, and its peak memory in MiB."""
        start = time.perf_counter()
        peak = 0
        quiet = subprocess.DEVNULL
        with subprocess.Popen(self.command(name, *arguments), stdout=quiet, stderr=quiet) as run:
            # getrusage would count this process's memory from before the exec.
            while run.poll() is None:
                peak = max(peak, peak_mebibytes(run.pid))
                time.sleep(0.01)
        if run.returncode != 0:
            raise RuntimeError(f"{name} exited with {run.returncode}")
        return time.perf_counter() - start, peak

    def table(self, name: str, *arguments: object) -> list[dict[str, str]]:
        return list(csv.DictReader(io.StringIO(self.run(name, *arguments))))

    def train(
        self, build: list[object], recipe: list[object], work: Path, name: str, seed: int
    ) -> tuple[float, float]:
        """Builds work/set.fits and publishes to work/registry. Returns the seconds of each."""
        training_set = work / "set.fits"
        publish = ["--seed", seed, "--registry", work / "registry", "--name", name]
        start = time.perf_counter()
        self.run("rb-trainer", *build, "--out", training_set, "--overwrite", "--seed", seed)
        built = time.perf_counter()
        self.run("rb-trainer", "train", training_set, *recipe, *publish)
        return built - start, time.perf_counter() - built

    def load(self, server: Server, *arguments: object) -> dict[str, float]:
        """The figures of rb-client load, refusals and all."""
        options = ["--server", server.address, "--format", "json", *arguments]
        command = self.command("rb-client", "load", *options)
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        return dict(json.loads(done.stdout))

    @contextmanager
    def server(self, registry: Path | None) -> Iterator[Server]:
        """Yields a server on a free loopback port."""
        command = self.command("rb-server", "--listen", "127.0.0.1:0")
        command += ["--metrics-listen", "127.0.0.1:0"]
        if registry:
            command += ["--registry", str(registry)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                assert process.stderr is not None
                metrics = ""
                for line in process.stderr:
                    if "] metrics on " in line:
                        metrics = line.split()[-1]
                    if "] listening on " in line:
                        yield Server(line.split()[-1], process.pid, metrics)
                        return
                raise RuntimeError("rb-server did not start")
            finally:
                process.terminate()
