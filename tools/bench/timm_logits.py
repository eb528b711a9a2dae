"""Prints tests/fixtures/timm_logits.json: what timm gives for the nine backbones.

The test rebuilds the same weights and pictures from their names, so none is stored.
"""

import hashlib
import json
import math

import numpy as np
import timm
import torch
from numpy.typing import NDArray

TIMM_NAMES = {
    "densenet121": "densenet121",
    "inception_v3": "inception_v3",
    "mobilenet": "mobilenetv1_100",
    "mobilenet_v2": "mobilenetv2_100",
    "resnet50": "resnet50",
    "resnet101": "resnet101",
    "vgg16": "vgg16",
    "vgg19": "vgg19",
    "xception": "legacy_xception",
}
STRIDE = 40


def uniform(name: str, count: int) -> NDArray[np.float32]:
    """From 0 to 1, by Vigna's SplitMix64."""
    seed = int(hashlib.sha256(name.encode()).hexdigest()[:8], 16)
    z = np.arange(seed, seed + count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (z >> np.uint64(40)).astype(np.float32) / np.float32(2**24)


def seed_weights(model: torch.nn.Module, gain: float) -> None:
    for name, tensor in model.state_dict().items():
        if not tensor.is_floating_point():
            continue
        drawn = torch.from_numpy(uniform(name, tensor.numel())).view_as(tensor)
        if tensor.ndim > 1:
            tensor.copy_((2 * drawn - 1) * gain * math.sqrt(3 / tensor[0].numel()))
        elif name.endswith(("weight", "running_var")):
            tensor.copy_(0.5 + drawn)
        else:
            tensor.copy_(0.4 * (drawn - 0.5))


def logits(model: torch.nn.Module) -> list[float]:
    pictures = torch.from_numpy(uniform("pictures", 2 * 3 * 224 * 224)).view(2, 3, 224, 224)
    pictures[1] = 6 * pictures[1] - 3
    with torch.no_grad():
        both = model.eval()(pictures)[:, ::STRIDE]
    return [round(value, 5) for value in both.flatten().tolist()]


def main() -> None:
    cases: dict[str, object] = {"made_by": f"timm {timm.__version__}"}
    for name, timm_name in TIMM_NAMES.items():
        model = timm.create_model(timm_name)
        # Too high a gain lets a deep network's values explode, and too low a one hides its input.
        for gain in (1.4, 1.25, 1.1, 1.0, 0.9, 0.8, 0.7, 0.6):
            seed_weights(model, gain)
            values = logits(model)
            if max(map(abs, values)) < 20:
                break
        cases[name] = {"gain": gain, "logits": values}
    cases["pretrained resnet50"] = logits(timm.create_model("resnet50.a1_in1k", pretrained=True))
    lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in cases.items())
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
