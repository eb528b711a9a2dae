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
    print(programs.run("rb-trainer", "study", stamps, "--beside", "forest,ann,cnn", *publish))
    # At 224 pixels and to the end of its patience, fine-tuning would take two cores hours.
    resnet = ["--recipe", "resnet50", "--augmentation", "none", "--batch-size", 32]
    cheaper = ["--input-size", 64, "--epochs", 5]
    print(programs.run("rb-trainer", "study", stamps, *resnet, *cheaper, *publish))
