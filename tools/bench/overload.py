"""Offers a one-core server ten times what it can score. docs/serving.md gives the method."""

import argparse
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from programs import Programs, Server, peak_mebibytes

ROUNDS = 3
SECONDS = 8
LEAST_SHARE = 0.8
MOST_MEBIBYTES = 1024
SERVING = b"\x08\x01"


def check_health(server: Server) -> float:
    """Seconds for one check on a new connection, as a probe makes it."""
    start = time.perf_counter()
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        if channel.unary_unary("/grpc.health.v1.Health/Check")(b"", timeout=1) != SERVING:
            raise RuntimeError("the server is not SERVING")
    return time.perf_counter() - start


def flood(client: Programs, server: Server, options: list[object]) -> dict[str, float]:
    with ThreadPoolExecutor(1) as pool:
        figures = pool.submit(client.load, server, "--seconds", SECONDS, *options)
        checks = []
        while not figures.done():
            checks.append(check_health(server))
            time.sleep(0.5)
    return {**figures.result(), "health_ms": 1000 * max(checks)}


def recovery(client: Programs, server: Server, options: list[object]) -> float:
    """Seconds from the death of a flood to the end of a short run that has no refusal."""
    command = client.command("rb-client", "load", "--server", server.address, *options)
    with subprocess.Popen(command) as process:
        time.sleep(4)
        process.kill()
    start = time.perf_counter()
    while client.load(server, "--seconds", 0.01, "--in-flight", 1, *options[:2])["refused"]:
        pass
    return time.perf_counter() - start


def measure(programs: Programs, batch: int, in_flight: int, at_rate: bool) -> bool:
    client = programs.on(1)
    shares, floods, peaks = [], [], []
    with programs.on(0).server(None) as server:

        def peak() -> float:
            calm = client.load(server, "--batch", batch, "--in-flight", in_flight, "--seconds", 3)
            return calm["stamps_per_second"]

        peaks.append(peak())
        for _ in range(ROUNDS):
            pressure = ["--rate", 10 * peaks[-1] / batch] if at_rate else ["--in-flight", 2000]
            options: list[object] = ["--batch", batch, *pressure]
            floods.append(flood(client, server, options))
            peaks.append(peak())
            # A shared machine's speed drifts, so each flood is held to the runs on either side.
            shares.append(floods[-1]["stamps_per_second"] / statistics.mean(peaks[-2:]))
        seconds = recovery(client, server, options)
        memory = peak_mebibytes(server.pid)

    def median(name: str) -> float:
        return statistics.median(one[name] or 0 for one in floods)

    share = statistics.median(shares)
    capacity = statistics.median(peaks)
    print(
        f"| {batch} | {'at random' if at_rate else '2,000 that never pause'} | {capacity:,.0f} "
        f"| {median('calls') * batch / SECONDS / capacity:.1f} "
        f"| {share:.0%} ({min(shares):.0%} to {max(shares):.0%}) | {median('refusal_p99_ms'):.0f} "
        f"| {max(one['health_ms'] for one in floods):.0f} | {memory:.0f} | {seconds:.2f} |",
        flush=True,
    )
    failed = sum(one["failed"] + one["late"] for one in floods)
    return share >= LEAST_SHARE and memory <= MOST_MEBIBYTES and seconds < 1 and not failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the programs")
    programs = Programs(parser.parse_args().bin)
    print(
        "| stamps a call | callers | peak, stamps a second | offered, times the peak "
        "| throughput, of the peak | refusals' p99, ms | slowest health check, ms "
        "| peak memory, MiB | recovery, s |"
    )
    cases = [(1000, 4, True), (100, 8, True), (100, 8, False), (10, 64, True), (1, 256, True)]
    if not all([measure(programs, *case) for case in cases]):
        sys.exit("a row misses its floor, or a call failed")


if __name__ == "__main__":
    main()
