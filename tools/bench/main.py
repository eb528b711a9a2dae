"""Measures the models' accuracy and speed. docs/models.md and performance.md give the method."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import accuracy
import alerts
import forest_speed
import frame_speed
import generic
import growth
import race
import serving_speed
import xingming
from programs import Programs

PARTS = ("speed", "growth", "generic", "auto", "forests", "cnn", "xingming", "alerts")


def speed(programs: Programs, data: Path, work: Path) -> None:
    frames = data / "saao"
    if data.is_dir():
        accuracy.import_test_set(programs, frames, work)
        stamps = frames / "test_triplets.npy"
    else:
        print(f"{data} is absent: the forest is of a simulated sky, and braai is left out")
        frames, stamps = work / "sky", work / "set.fits"
        programs.run("rb-trainer", "simulate", "--out", frames, "--count", 40)
    method = accuracy.FORESTS[-1]
    programs.train([method.builder, *method.frames(frames)], method.recipe(), work, "timed", 1)
    print(race.HEADER)
    forest_speed.scoring(programs, work / "registry/timed/1", stamps, work)
    forest_speed.training(programs, work / "registry/timed/1", work)
    if data.is_dir():
        serving_speed.against_braai(programs, data, work)
    frame_speed.report(programs, work)
    serving_speed.latency(programs)
    serving_speed.arithmetic_limit()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the programs")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the sample data")
    parser.add_argument(
        "--only", nargs="+", choices=[*PARTS, "paper-size"], default=PARTS, help="the parts to run"
    )
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from both sides")
    options = parser.parse_args()
    hider = str(options.bin.resolve() / "libas_avx2.so")
    if options.avx2 and os.environ.get("LD_AUDIT") != hider:
        # IPP runs CPUID in each of OpenCV's small transforms, and the hider makes that slow.
        changes = {"LD_AUDIT": hider, "OPENCV_IPP": "disabled"}
        os.execve(sys.executable, sys.orig_argv, os.environ | changes)
    programs = Programs(options.bin)
    saao = options.data / "saao"
    print(*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if "generic" in options.only:
            generic.card(programs, options.data, work)
        if "speed" in options.only:
            speed(programs, options.data, work)
        if "growth" in options.only:
            growth.tenfold(programs, work)
        if "paper-size" in options.only:
            growth.paper_size(programs, work)
        if not options.data.is_dir():
            print(f"{options.data} is absent, so accuracy on real frames is not measured")
            return
        if "forests" in options.only:
            accuracy.report(programs, accuracy.FORESTS, saao, work)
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
