"""ZTF's alerts from their files to braai's scores, through the client and the server."""

import csv
import re
import statistics
import subprocess
import time
from pathlib import Path

from programs import Programs


def score(programs: Programs, *arguments: object) -> tuple[float, int]:
    """Returns rb-client's seconds, and its peak memory in MiB."""
    command = [str(programs.folder / "rb-client"), "score", *map(str, arguments)]
    start = time.perf_counter()
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as client:
        # getrusage would count this process's memory from before the exec.
        while client.poll() is None:
            status = Path(f"/proc/{client.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.01)
    if client.returncode != 0:
        raise RuntimeError(f"rb-client exited with {client.returncode}")
    return time.perf_counter() - start, peak // 1024


def report(programs: Programs, data: Path, work: Path) -> None:
    registry = work / "imported"
    model = [data / "braai/braai_d6_m9.onnx", "--preprocess", "braai", "--name", "braai"]
    programs.run("rb-trainer", "import-model", *model, "--registry", registry)
    with programs.server(registry) as serving:
        server = ["--server", serving.address]
        rows = programs.table("rb-client", "score", *server, data / "ztf", data / "alerts")
        scores = {row["id"]: float(row["score"]) for row in rows}
        with (data / "braai/expected.csv").open() as table:
            expected = {row["candid"]: float(row["braai_d6_m9"]) for row in csv.DictReader(table)}
        worst = max(abs(scores[candid] - value) for candid, value in expected.items())
        print(f"braai: {len(expected)} scores, at most {worst:.1e} from the expected ones")

        files = sorted((data / "ztf").resolve().rglob("*.avro"))
        for count, in_flight in ((1200, 8), (24_000, 8), (24_000, 1)):
            night = work / f"night-{count}-{in_flight}"
            night.mkdir()
            for i in range(count):
                (night / f"{i}.avro").symlink_to(files[i % len(files)])
            runs = [score(programs, *server, "--in-flight", in_flight, night) for _ in range(3)]
            seconds, peak = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{count} files, {in_flight} in flight: {count / seconds:.0f} a second, {peak} MiB"
            )
