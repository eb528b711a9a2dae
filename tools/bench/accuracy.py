"""Forests trained on the SAAO frames, measured on the SAAO test set through the server."""

import csv
import math
from pathlib import Path

import numpy as np
from programs import Programs
from sklearn.metrics import roc_auc_score, roc_curve

SEEDS = (1, 2, 3)
EVENT = (288.7, 216.1)
COLUMNS = (
    "AUC",
    "% missed at 1% FP",
    "% missed at own threshold",
    "% FP at own threshold",
    "event's rank",
    "quick-build, s",
    "train, s",
)


def measure(programs: Programs, address: str, model: str, saao: Path) -> list[float]:
    with (saao / "test_labels.csv").open() as file:
        real = np.array([row["label"] == "1" for row in csv.DictReader(file)])
    client = ["--server", address, "--model", model]
    rows = programs.table("rb-client", "score", *client, saao / "test_triplets.npy")
    scores = np.array([float(row["score"]) for row in rows])
    called_real = np.array([row["verdict"] == "real" for row in rows])
    false_positive_rate, true_positive_rate, _ = roc_curve(real, scores, drop_intermediate=False)

    frames = [
        "--science",
        saao / "event.fits.fz",
        "--difference",
        saao / "event_difference.fits.fz",
    ]
    scan = programs.table("rb-client", "scan", *client, *frames)
    distances = [math.dist((float(row["x"]), float(row["y"])), EVENT) for row in scan]
    return [
        roc_auc_score(real, scores),
        100 * (1 - true_positive_rate[false_positive_rate <= 0.01].max()),
        100 * (1 - called_real[real].mean()),
        100 * called_real[~real].mean(),
        1 + distances.index(min(distances)) if min(distances) < 2 else math.nan,
    ]


def report(programs: Programs, saao: Path, work: Path) -> None:
    seconds = [programs.train(saao, work, seed) for seed in SEEDS]
    with programs.server(work / "registry") as address:
        figures = [measure(programs, address, f"seed{seed}", saao) for seed in SEEDS]
    table = np.hstack([figures, seconds])
    print(f"\n{'SAAO':<27}" + "".join(f"{f'seed {seed}':>9}" for seed in SEEDS) + f"{'median':>9}")
    for name, values in zip(COLUMNS, table.T, strict=True):
        digits = 4 if name == "AUC" else 3
        print(f"{name:<27}" + "".join(f"{v:>9.{digits}g}" for v in [*values, np.median(values)]))
