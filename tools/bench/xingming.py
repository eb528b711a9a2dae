"""Every kind of model on the labelled stamps of the Xingming supernova search."""

from pathlib import Path

from programs import Programs


def report(programs: Programs, data: Path, work: Path) -> None:
    stamps = work / "xingming.fits"
    labelled = [data / "triplets.npy", "--labels", data / "labels.csv"]
    programs.run("rb-trainer", "import-set", *labelled, "--out", stamps)
    publish = ["--registry", work / "registry", "--name", "xingming"]
    for seed in (1, 2, 3):
        print(f"\nxingming, cnn, seed {seed}")
        print(programs.run("rb-trainer", "train", stamps, "--seed", seed, *publish), flush=True)
    beside = ["--beside", "forest,ann,cnn,resnet50", "--input-size", 64]
    print(programs.run("rb-trainer", "study", stamps, *beside, *publish))
