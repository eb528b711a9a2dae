"""Runs the real programs, as a user would."""

import csv
import io
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Programs:
    folder: Path

    def run(self, name: str, *arguments: object) -> str:
        command = [str(self.folder / name), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{name} exited with {done.returncode}: {done.stderr}")
        return done.stdout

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

    @contextmanager
    def server(self, registry: Path | None) -> Iterator[str]:
        """Yields the address of a server on a free loopback port."""
        command = [self.folder / "rb-server", "--listen", "127.0.0.1:0"]
        if registry:
            command += ["--registry", registry]
        with subprocess.Popen(
            list(map(str, command)), stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                assert process.stderr is not None
                for line in process.stderr:
                    if line.startswith("listening on "):
                        yield line.split()[-1]
                        return
                raise RuntimeError("rb-server did not start")
            finally:
                process.terminate()
