"""Our forest against ONNX Runtime's on the same trees, and its training against oneDAL's."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import onnx_forest
from astropy.io import fits
from onnx_forest import Floats
from programs import Programs
from race import first_core, race, seconds
from sklearn.metrics import roc_auc_score
from sklearnex.ensemble import RandomForestClassifier

FEATURES = 21 * 21
TREES = 100
TRAINING_ROWS = 35_000


def read_floats(path: Path) -> Floats:
    return np.fromfile(path, dtype=np.float32)


@contextmanager
def model_timer(
    programs: Programs, version: Path, stamps: Path, work: Path
) -> Iterator[Callable[[int], float]]:
    """Yields the stamps a second at a size of batch. Leaves inputs.f32 and scores.f32 in `work`."""
    command = programs.command("rb-time-model", version, stamps, work)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as timer:
        assert timer.stdout is not None
        target = timer.stdout.readline().strip()
        if not target:
            raise RuntimeError("rb-time-model failed")
        print(f"our kernels are those for {target}", file=sys.stderr)

        def rate(size: int) -> float:
            assert timer.stdout is not None
            print(size, file=timer.stdin, flush=True)
            return float(timer.stdout.readline())

        yield rate


def scoring(programs: Programs, version: Path, stamps: Path, work: Path) -> None:
    with first_core(), model_timer(programs, version, stamps, work) as ours:
        score = onnx_forest.load(version / "forest.bin")
        # The peer gets its features binned. Our time includes the binning.
        bins = onnx_forest.bin_features(read_floats(work / "inputs.f32").reshape(-1, FEATURES))
        expected = score(bins)

        def peer(size: int) -> float:
            starts = range(0, len(bins), size)
            return len(bins) / seconds(lambda: [score(bins[at : at + size]) for at in starts])

        def accuracy() -> str:
            if np.abs(read_floats(work / "scores.f32") - expected).max() > 1e-6:
                raise RuntimeError("our scores are not ONNX Runtime's")
            return "equal scores"

        best = max((128, 512, len(bins)), key=peer)
        for name, own, other in (("in batches", 512, best), ("one at a time", 1, 1)):
            sides = partial(ours, own), partial(peer, other)
            race(f"forest, {name}", "stamps a second", *sides, accuracy)


def training(programs: Programs, version: Path, work: Path) -> None:
    """`version` is any forest of 21×21 pixels, for its scaling."""
    stamps = work / "simulated.fits"
    programs.run("rb-trainer", "simulate", "--set", stamps, "--count", 330, "--overwrite")
    with model_timer(programs, version, stamps, work):
        inputs = read_floats(work / "inputs.f32").reshape(-1, FEATURES)
    usable = np.fromfile(work / "usable.u8", dtype=bool)
    labels = fits.getdata(stamps, "ROWS")["LABEL"][usable].astype(np.uint8)
    labels[:TRAINING_ROWS].tofile(work / "labels.u8")
    forest = RandomForestClassifier(TREES, max_features=25, n_jobs=2, random_state=1)

    def ours() -> float:
        options = ["--features", FEATURES, "--trees", TREES, "--threads", 2]
        return float(programs.run("rb-time-forest", work, *options))

    def peer() -> float:
        return seconds(lambda: forest.fit(inputs[:TRAINING_ROWS], labels[:TRAINING_ROWS]))

    def accuracy() -> str:
        if not hasattr(forest, "_onedal_estimator"):
            raise RuntimeError("scikit-learn did the work, and not oneDAL")
        both = read_floats(work / "scores.f32"), forest.predict_proba(inputs[TRAINING_ROWS:])[:, 1]
        own, other = (roc_auc_score(labels[TRAINING_ROWS:], scores) for scores in both)
        return f"AUC {own:.3f}, to its {other:.3f}"

    race(f"training {TREES} trees, two cores", "seconds", ours, peer, accuracy, turns=3)
