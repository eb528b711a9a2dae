"""How time and memory grow with the input, up to the quick-build paper's size."""

from pathlib import Path

from astropy.io import fits
from forest_speed import model_timer
from programs import Programs, peak_mebibytes
from race import seconds

# A simulated telescope gives about 122 stamps.
PAPER_TELESCOPES = 6700


def tenfold(programs: Programs, work: Path) -> None:
    print("\n| frames | stamps | inject | train, forest | score |")
    programs.run("rb-trainer", "simulate", "--out", work / "night", "--count", 100)
    frames = sorted((work / "night/science").iterdir())
    with programs.server(None) as server:
        for count in (10, 100):
            stamps = work / f"{count}.fits"
            sky = ["--science", *frames[:count], "--reference", work / "night/reference.fits"]
            forest = ["--recipe", "forest", "--trees", 100, "--registry", work / "grown"]
            costs = (
                programs.cost("rb-trainer", "inject", *sky, "--out", stamps),
                programs.cost("rb-trainer", "train", stamps, *forest, "--name", "forest"),
                programs.cost("rb-client", "score", "--server", server.address, stamps),
            )
            cells = " | ".join(f"{time:.1f} s, {memory} MiB" for time, memory in costs)
            print(f"| {count} | {len(fits.getdata(stamps, 'ROWS')):,} | {cells} |", flush=True)


def paper_size(programs: Programs, work: Path) -> None:
    stamps, sample, registry = work / "paper.fits", work / "sample.fits", work / "paper"
    built = programs.cost("rb-trainer", "simulate", "--set", stamps, "--count", PAPER_TELESCOPES)
    print(f"{len(fits.getdata(stamps, 'ROWS')):,} stamps in {built[0]:.0f} s", flush=True)
    forest = ["--recipe", "forest", "--registry", registry, "--name", "paper"]
    time, memory = programs.cost("rb-trainer", "train", stamps, *forest)
    size = (registry / "paper/1/forest.bin").stat().st_size
    print(f"1,000 trees in {time:.0f} s and {memory} MiB; forest.bin is {size / 1e6:.0f} MB")
    print(programs.run("rb-trainer", "list", "--registry", registry), flush=True)

    programs.run("rb-trainer", "simulate", "--set", sample, "--count", 25, "--seed", 2)
    with model_timer(programs.on(0), registry / "paper/1", sample, work) as rate:
        print(f"{rate(512):,.0f} stamps a second in batches, and {rate(1):,.0f} one at a time")

    def serve() -> None:
        with programs.on(0).server(registry) as server:
            figures = programs.on(1).load(server, "--batch", 512, "--seconds", 5)
            print(f"through gRPC {figures['stamps_per_second']:,.0f}", end=", ")
            print(f"in {peak_mebibytes(server.pid)} MiB")

    print(f"starting and stopping the server took {seconds(serve) - 5:.1f} s")
