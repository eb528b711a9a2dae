"""Holds the figures of `rb-trainer evaluate` to scikit-learn's on the same scores."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics


def calibration_error(real: NDArray[np.bool_], scores: NDArray[np.float64]) -> float:
    stored = scores.astype(np.float32).astype(np.float64)
    bins = np.minimum(10 * stored, 9).astype(int)
    return float(np.abs(np.bincount(bins, stored - real)).sum() / len(real))


def compare(figures: dict[str, Any], scores_file: Path) -> None:
    with scores_file.open() as file:
        rows = list(csv.DictReader(file))
    real = np.array([row["label"] == "1" for row in rows])
    scores = np.array([float(row[figures["model"]] or -1) for row in rows])
    called = scores >= figures["threshold"]
    false_positives, found, _ = metrics.roc_curve(real, scores, drop_intermediate=False)
    expected = {
        "auc": metrics.roc_auc_score(real, scores),
        "missed_at_1_percent_false_positives": 1 - found[false_positives <= 0.01].max(),
        "false_positives_at_1_percent_missed": false_positives[found >= 0.99].min(),
        "calibration_error": calibration_error(real, np.maximum(scores, 0)),
        "accuracy": metrics.accuracy_score(real, called),
    }
    by_class = metrics.precision_recall_fscore_support(real, called, zero_division=0)
    for name, (of_bogus, of_real) in zip(("precision", "recall", "f1"), by_class[:3], strict=True):
        expected |= {f"bogus_{name}": of_bogus, f"real_{name}": of_real}
    for name, value in expected.items():
        if abs(figures[name]["value"] - value) > 1e-12:
            raise RuntimeError(f"{name} is {figures[name]['value']} but scikit-learn has {value}")
