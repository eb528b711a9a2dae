"""Measures the forest's accuracy and speed. docs/performance.md gives the method."""

import argparse
import re
import tempfile
from pathlib import Path

import accuracy
import forest_speed
from programs import Programs


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the programs")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the sample data")
    options = parser.parse_args()
    programs = Programs(options.bin)
    saao = options.data / "saao"
    print(*re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[:1])
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if saao.is_dir():
            accuracy.report(programs, saao, work)
            stamps = saao / "test_triplets.npy"
        else:
            print(f"{saao} is absent: no accuracy figures, and the forest is of a simulated sky")
            programs.run("rb-trainer", "simulate", "--out", work / "sky", "--count", 40)
            method = accuracy.METHODS[-1]
            programs.train([method.builder, *method.frames(work / "sky")], work, method.name, 1)
            stamps = work / "set.fits"
        forest_speed.report(programs, work / "registry/given-differences/1", stamps, work)


if __name__ == "__main__":
    main()
