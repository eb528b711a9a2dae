"""Reads forest.bin, from docs/formats.md alone, into ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper

Floats = NDArray[np.float32]
SUBTREE = 2


def bin_features(inputs: Floats) -> Floats:
    return np.clip(np.floor(inputs * np.float32(95) + np.float32(128.5)), 0, 255).astype(np.float32)


def unpack_tree(words: list[int]) -> list[tuple[int, int, int, int]]:
    """Feature, threshold and children of each node, root first. Leaves are -1 and -2 (real)."""
    nodes: list[tuple[int, int, int, int]] = []
    finished: list[int] = []
    for index, word in enumerate(words):
        right, left = (
            finished.pop() if kind == SUBTREE else -1 - kind
            for kind in (word >> 28, word >> 24 & 15)
        )
        nodes.append((word & 0xFFFF, word >> 16 & 0xFF, left, right))
        finished.append(len(words) - 1 - index)
    return nodes[::-1]


def load(forest_file: Path) -> Callable[[Floats], Floats]:
    """Returns a function from binned features to scores that runs on one thread."""
    words: list[int] = np.fromfile(forest_file, dtype="<u4").tolist()
    _, features, trees = words[:3]
    nodes: list[tuple[int, int, str, int, float, int, int]] = []
    votes: list[tuple[int, int, float]] = []
    at = 3
    for tree in range(trees):
        branches = unpack_tree(words[at + 1 : at + 1 + words[at]])
        at += 1 + words[at]
        leaves: list[float] = []
        for number, (feature, threshold, *children) in enumerate(branches):
            for side, child in enumerate(children):
                if child < 0:
                    children[side] = len(branches) + len(leaves)
                    leaves.append(-1.0 - child)
            nodes.append(
                (tree, number, "BRANCH_LEQ", feature, threshold + 0.5, children[0], children[1])
            )
        for number, vote in enumerate(leaves, start=len(branches)):
            nodes.append((tree, number, "LEAF", 0, 0.0, 0, 0))
            votes.append((tree, number, vote))

    node_fields = (
        "treeids",
        "nodeids",
        "modes",
        "featureids",
        "values",
        "truenodeids",
        "falsenodeids",
    )
    ensemble = helper.make_node("TreeEnsembleRegressor", ["bins"], ["score"], domain="ai.onnx.ml")
    attributes: dict[str, object] = {
        "n_targets": 1,
        "aggregate_function": "AVERAGE",
        "target_ids": [0] * len(votes),
    }
    for name, column in zip(node_fields, zip(*nodes, strict=True), strict=True):
        attributes[f"nodes_{name}"] = column
    for name, column in zip(
        ("treeids", "nodeids", "weights"), zip(*votes, strict=True), strict=True
    ):
        attributes[f"target_{name}"] = column
    ensemble.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
    graph = helper.make_graph(
        [ensemble],
        "forest",
        [helper.make_tensor_value_info("bins", TensorProto.FLOAT, [None, features])],
        [helper.make_tensor_value_info("score", TensorProto.FLOAT, [None, 1])],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda bins: np.ravel(session.run(None, {"bins": bins})[0])
