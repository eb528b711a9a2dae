"""Models trained on the SAAO frames in each way, measured on the SAAO test set."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import metrics_check
import numpy as np
from programs import Programs

SEEDS = (1, 2, 3)
EVENT = (288.7, 216.1)
COLUMNS = ("AUC", "% missed", "own % missed", "own % FP", "event's rank", "set, s", "train, s")


@dataclass(frozen=True)
class Method:
    name: str
    builder: str
    subtracts: bool
    size: int = 21
    kind: str = "forest"

    def recipe(self) -> list[object]:
        return ["--recipe", self.kind, "--size", self.size]

    def frames(self, saao: Path) -> list[object]:
        science = ["--science", *sorted((saao / "science").iterdir())]
        if self.subtracts:
            return [*science, "--reference", saao / "reference.fits.fz"]
        return [*science, "--difference", *sorted((saao / "difference").iterdir())]


NETWORKS = (Method("cnn", "inject", subtracts=True, size=29, kind="cnn"),)
FORESTS = (
    Method("injection", "inject", subtracts=True),
    Method("quick-build", "quick-build", subtracts=True),
    Method("quick-build-15", "quick-build", subtracts=True, size=15),
    Method("quick-build-7", "quick-build", subtracts=True, size=7),
    Method("given-differences", "quick-build", subtracts=False),
)


def event_rank(programs: Programs, address: str, model: str, saao: Path) -> float:
    frames = ["--science", saao / "event.fits.fz", "--reference", saao / "reference.fits.fz"]
    scan = programs.table("rb-client", "scan", "--server", address, "--model", model, *frames)
    distances = [math.dist((float(row["x"]), float(row["y"])), EVENT) for row in scan]
    return 1 + distances.index(min(distances)) if min(distances) < 2 else math.nan


def import_test_set(programs: Programs, saao: Path, work: Path) -> None:
    test = [saao / "test_triplets.npy", "--labels", saao / "test_labels.csv"]
    programs.run("rb-trainer", "import-set", *test, "--out", work / "test.fits", "--overwrite")


def measure(programs: Programs, model: str, saao: Path, work: Path) -> list[float]:
    scores = work / f"{model}.csv"
    options = ["--registry", work / "registry", "--model", model, "--scores", scores]
    figures = json.loads(
        programs.run("rb-trainer", "evaluate", work / "test.fits", *options, "--format", "json")
    )
    metrics_check.compare(figures, scores)
    with programs.server(work / "registry") as server:
        rank = event_rank(programs, server.address, model, saao)
    return [
        figures["auc"]["value"],
        100 * figures["missed_at_1_percent_false_positives"]["value"],
        100 * (1 - figures["real_recall"]["value"]),
        100 * (1 - figures["bogus_recall"]["value"]),
        rank,
    ]


def report(programs: Programs, methods: tuple[Method, ...], saao: Path, work: Path) -> None:
    """Leaves version N of each method's model in work/registry, for seed N."""
    import_test_set(programs, saao, work)
    print(f"\n{'SAAO':<26}" + "".join(f"{name:>14}" for name in COLUMNS))
    for method in methods:
        rows = {}
        for seed in SEEDS:
            build = [method.builder, *method.frames(saao)]
            seconds = programs.train(build, method.recipe(), work, method.name, seed)
            figures = measure(programs, f"{method.name}@{seed}", saao, work)
            rows[f"seed {seed}"] = [*figures, *seconds]
        rows["median"] = np.median(list(rows.values()), axis=0).tolist()
        for name, values in rows.items():
            cells = "".join(f"{value:>14.4g}" for value in values)
            print(f"{method.name + ' ' + name:<26}{cells}", flush=True)
    print("every figure of evaluate equals scikit-learn's")
