"""Detection, and the whole of scan, on a large frame against SExtractor's detection."""

import csv
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from programs import Programs
from race import race, seconds
from sklearn.neighbors import KDTree

# What our own detection measures.
COLUMNS = ("X_IMAGE", "Y_IMAGE", "FLUX_AUTO", "FLUXERR_AUTO", "FWHM_IMAGE", "CLASS_STAR", "FLAGS")


def sextractor(frame: Path, work: Path) -> list[str]:
    share = Path(sys.prefix) / "share/sextractor"
    (work / "columns").write_text("\n".join(COLUMNS))
    settings = {
        "c": share / "default.sex",
        "FILTER_NAME": share / "default.conv",
        "STARNNW_NAME": share / "default.nnw",
        "PARAMETERS_NAME": work / "columns",
        "CATALOG_NAME": work / "catalogue",
        "DETECT_THRESH": 2,
        "ANALYSIS_THRESH": 2,
        "VERBOSE_TYPE": "QUIET",
    }
    options = [str(word) for name, value in settings.items() for word in (f"-{name}", value)]
    return [str(Path(sys.prefix) / "bin/sex"), str(frame), *options]


def count_found(wanted: list[list[float]], found: list[list[float]]) -> str:
    distances, _ = KDTree(np.array(found)[:, :2]).query(np.array(wanted)[:, :2])
    return f"{np.count_nonzero(distances < 2):,} of {len(wanted):,}"


def report(programs: Programs, work: Path) -> None:
    sky = work / "large"
    size = ["--count", 1, "--size", 4096, "--transients", 50]
    programs.run("rb-trainer", "simulate", "--out", sky, *size)
    frame = sky / "science/0001.fits"
    one_core = programs.on(0)
    command = ["taskset", "--cpu-list", str(one_core.cpus[0]), *sextractor(frame, work)]
    peer = partial(seconds, lambda: subprocess.run(command, check=True, capture_output=True))
    detect = partial(one_core.run, "rb-time-detection", frame)

    def agreement() -> str:
        theirs = np.loadtxt(work / "catalogue")
        clear = theirs[(theirs[:, 6] == 0) & (theirs[:, 2] > 5 * theirs[:, 3])]
        ours = np.loadtxt(detect().splitlines())
        return f"finds {count_found(clear.tolist(), ours.tolist())} of its clear sources"

    race("detection", "seconds", partial(seconds, detect), peer, agreement)
    with programs.on(0, 1).server(None) as server:
        frames = ["--science", frame, "--reference", sky / "reference.fits"]
        scan = partial(programs.on(0, 1).table, "rb-client", "scan", "--server", server.address)

        def recovered() -> str:
            with (sky / "truth.csv").open() as table:
                truth = [[float(row["x"]), float(row["y"])] for row in csv.DictReader(table)]
            rows = [row for row in scan(*frames) if row["verdict"] == "real"]
            real = [[float(row["x"]), float(row["y"])] for row in rows]
            return f"{count_found(truth, real)} transients, among {len(real)} called real"

        ours = partial(seconds, lambda: scan(*frames))
        race("`scan --reference`, two cores", "seconds", ours, peer, recovered)
