"""ZTF's alerts from their files to braai's scores, through the client and the server."""

import csv
import statistics
from pathlib import Path

from programs import Programs, Server


def import_braai(programs: Programs, data: Path, work: Path) -> Path:
    registry = work / "imported"
    model = [data / "braai/braai_d6_m9.onnx", "--preprocess", "braai", "--name", "braai"]
    programs.run("rb-trainer", "import-model", *model, "--registry", registry)
    return registry


def largest_gap(programs: Programs, server: Server, data: Path) -> float:
    """Between our scores and those of braai's own preprocessing."""
    files = data / "ztf", data / "alerts"
    rows = programs.table("rb-client", "score", "--server", server.address, *files)
    scores = {row["id"]: float(row["score"]) for row in rows}
    with (data / "braai/expected.csv").open() as table:
        expected = list(csv.DictReader(table))
    return max(abs(scores[row["candid"]] - float(row["braai_d6_m9"])) for row in expected)


def report(programs: Programs, data: Path, work: Path) -> None:
    with programs.server(import_braai(programs, data, work)) as serving:
        server = ["--server", serving.address]
        print(f"braai: at most {largest_gap(programs, serving, data):.1e} from its own scores")

        files = sorted((data / "ztf").resolve().rglob("*.avro"))
        for count, in_flight in ((1200, 8), (24_000, 8), (24_000, 1)):
            night = work / f"night-{count}-{in_flight}"
            night.mkdir()
            for i in range(count):
                (night / f"{i}.avro").symlink_to(files[i % len(files)])
            options = [*server, "--in-flight", in_flight, night]
            runs = [programs.cost("rb-client", "score", *options) for _ in range(3)]
            seconds, peak = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{count} files, {in_flight} in flight: {count / seconds:.0f} a second, {peak} MiB"
            )
