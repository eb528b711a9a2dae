"""The built-in model's card, and `rb-trainer auto` on the SAAO frames."""

import csv
import io
import subprocess
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import accuracy
import numpy as np
import numpy.typing as npt
from astropy.io import fits
from programs import Programs
from sklearn.metrics import roc_auc_score, roc_curve

Floats = npt.NDArray[np.float64]
SNR_EDGES = (0, 7, 10, 20, 50, 200, 1000, np.inf)
# From the stamp's middle: the first and the last row or column that goes.
CUTS = {
    "none": (1, 0),
    "edge at 2": (2, 99),
    "edge at 5": (5, 99),
    "edge at 10": (10, 99),
    "1 line at 1": (1, 1),
    "3 lines at 2": (2, 4),
}


@dataclass(frozen=True)
class Scorer:
    programs: Programs
    address: str
    work: Path

    def files(self, *arguments: object) -> Floats:
        """A row that gets no score has -1."""
        command = [self.programs.folder / "rb-client", "score", "--server", self.address]
        done = subprocess.run(
            list(map(str, [*command, *arguments])), capture_output=True, text=True, check=False
        )
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        return np.array([float(r["score"] or -1) for r in csv.DictReader(io.StringIO(done.stdout))])

    def stamps(self, stamps: npt.NDArray[np.float32]) -> Floats:
        np.save(self.work / "stamps.npy", stamps)
        return self.files(self.work / "stamps.npy")


def column(path: Path, name: str) -> list[str]:
    with path.open(newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def print_figures(name: str, real: npt.NDArray[np.bool_], scores: Floats, threshold: float) -> None:
    false_positives, found, _ = roc_curve(real, scores, drop_intermediate=False)
    called = scores >= threshold
    print(
        f"{name:<34}AUC {roc_auc_score(real, scores):.4f}"
        f"  missed at 1%: {1 - found[false_positives <= 0.01].max():6.1%}"
        f"  called real: {called[real].mean():6.1%} of real, {called[~real].mean():5.1%} of bogus"
    )


def print_by_snr(name: str, snr: Floats, scores: Floats, threshold: float) -> None:
    for low, high in pairwise(SNR_EDGES):
        own = scores[(snr >= low) & (snr < high)]
        if len(own) > 0:
            print(
                f"{name}, S/N {low} to {high}: {len(own)} rows, median score "
                f"{np.median(own):.3f}, {np.mean(own >= threshold):.1%} called real"
            )


def print_cuts(name: str, bogus: npt.NDArray[np.float32], scorer: Scorer, threshold: float) -> None:
    """Even rows lose columns and odd ones lose rows."""
    middle = bogus.shape[-1] // 2
    for cut, (first, last) in CUTS.items():
        stamps = bogus.copy()
        stamps[::2, :, :, middle + first : middle + last + 1] = np.nan
        stamps[1::2, :, middle + first : middle + last + 1] = np.nan
        scores = scorer.stamps(stamps).clip(0)
        print(
            f"{name} bogus, missing {cut:<13} mean score {scores.mean():.3f}, "
            f"{np.mean(scores >= threshold):.1%} called real"
        )


def simulated(programs: Programs, scorer: Scorer, threshold: float) -> None:
    path, table = scorer.work / "simulated.fits", scorer.work / "simulated.csv"
    programs.run("rb-trainer", "simulate", "--set", path, "--count", 300)
    programs.run("rb-trainer", "evaluate", path, "--scores", table)
    rows = fits.getdata(path, "ROWS")
    scores = np.array([float(score or -1) for score in column(table, "generic@1")])
    real = rows["LABEL"] == 1
    print_figures("300 other simulated telescopes", real, scores, threshold)
    print_by_snr("simulated", rows["SNR"][real], scores[real], threshold)
    for kind in np.unique(rows["ORIGIN"]):
        print(f"{kind:<14}{np.mean(scores[rows['ORIGIN'] == kind] >= threshold):6.1%} called real")
    print_cuts("simulated", fits.getdata(path)[~real].astype(np.float32), scorer, threshold)


def labelled(name: str, stamps: Path, labels: Path, scorer: Scorer, threshold: float) -> None:
    triplets = np.load(stamps).astype(np.float32)
    real = np.array(column(labels, "label")) == "1"
    scores = scorer.stamps(triplets)
    print_figures(name, real, scores, threshold)
    print_figures(f"{name}, difference alone", real, scorer.stamps(triplets[:, 2]), threshold)
    if name == "SAAO":
        snr = np.array(column(labels, "snr"))[real].astype(float)
        print_by_snr(name, snr, scores[real], threshold)
    print_cuts(name, triplets[~real], scorer, threshold)


def card(programs: Programs, data: Path, work: Path) -> None:
    with programs.server(None) as server:
        scorer = Scorer(programs, server.address, work)
        models = programs.table("rb-client", "models", "--server", server.address)
        threshold = float(models[0]["threshold"])
        simulated(programs, scorer, threshold)
        if not data.is_dir():
            return
        kinds = [
            scorer.files(data / "ztf" / k) for k in ("likely-bogus", "asteroid", "likely-real")
        ]
        scores = np.concatenate(kinds)
        print_figures("ZTF", np.arange(len(scores)) >= len(kinds[0]), scores, threshold)
        print(f"ZTF's asteroids: {np.mean(kinds[1] >= threshold):.0%} called real")
        saao, xingming = data / "saao", data / "xingming"
        labelled("SAAO", saao / "test_triplets.npy", saao / "test_labels.csv", scorer, threshold)
        labelled("Xingming", xingming / "triplets.npy", xingming / "labels.csv", scorer, threshold)


def auto(programs: Programs, saao: Path, work: Path) -> None:
    accuracy.import_test_set(programs, saao, work)
    frames = sorted((saao / "science").iterdir())
    print(f"\n{'SAAO':<26}" + "".join(f"{name:>14}" for name in (*accuracy.COLUMNS[:5], "seconds")))
    for name in ("auto-62", "auto-3"):
        for seed in accuracy.SEEDS:
            # Each seed gets another three.
            science = frames if name == "auto-62" else frames[7 * seed - 7 :: 21][:3]
            given = ["--science", *science, "--reference", saao / "reference.fits.fz"]
            publish = ["--registry", work / "registry", "--name", name, "--seed", seed]
            start = time.perf_counter()
            programs.run("rb-trainer", "auto", *given, *publish)
            seconds = time.perf_counter() - start
            figures = [*accuracy.measure(programs, f"{name}@{seed}", saao, work), seconds]
            cells = "".join(f"{value:>14.4g}" for value in figures)
            print(f"{f'{name} seed {seed}':<26}{cells}", flush=True)
