"""Measures the models' accuracy and speed. docs/performance.md gives the method."""

import argparse
import re
import tempfile
from pathlib import Path

import accuracy
import alerts
import forest_speed
import generic
import xingming
from programs import Programs

PARTS = ("generic", "auto", "forests", "cnn", "xingming", "alerts")


def forests(programs: Programs, saao: Path, work: Path) -> None:
    if saao.is_dir():
        accuracy.report(programs, accuracy.FORESTS, saao, work)
        stamps = saao / "test_triplets.npy"
    else:
        print(f"{saao} is absent: no accuracy figures, and the forest is of a simulated sky")
        programs.run("rb-trainer", "simulate", "--out", work / "sky", "--count", 40)
        method = accuracy.FORESTS[-1]
        build = [method.builder, *method.frames(work / "sky")]
        programs.train(build, method.recipe(), work, method.name, 1)
        stamps = work / "set.fits"
    forest_speed.report(programs, work / "registry/given-differences/1", stamps, work)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the programs")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the sample data")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    options = parser.parse_args()
    programs = Programs(options.bin)
    saao = options.data / "saao"
    print(*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if "generic" in options.only:
            generic.card(programs, options.data, work)
        if "forests" in options.only:
            forests(programs, saao, work)
        if not options.data.is_dir():
            print(f"{options.data} is absent, so the networks are not measured")
            return
        if "auto" in options.only:
            generic.auto(programs, saao, work)
        if "cnn" in options.only:
            accuracy.report(programs, accuracy.NETWORKS, saao, work)
        if "xingming" in options.only:
            xingming.report(programs, options.data / "xingming", work)
        if "alerts" in options.only:
            alerts.report(programs, options.data, work)


if __name__ == "__main__":
    main()
