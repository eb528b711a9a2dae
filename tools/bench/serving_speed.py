"""Networks through gRPC against braai in ONNX Runtime, and the latency of Score."""

import json
from functools import partial
from pathlib import Path

import alerts
import numpy as np
import onnx
import onnxruntime
from programs import Programs, Server
from race import first_core, race, seconds, spread


def one_thread(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def braai_rate(session: onnxruntime.InferenceSession, size: int) -> float:
    given = session.get_inputs()[0]
    batch = np.random.default_rng(1).normal(0, 1 / 63, (size, *given.shape[1:])).astype(np.float32)
    calls = range(4096 // size)
    with first_core():
        return 4096 / seconds(lambda: [session.run(None, {given.name: batch}) for _ in calls])


def throughput(client: Programs, server: Server, *options: object) -> float:
    return client.load(server, "--seconds", 2, *options)["stamps_per_second"]


def against_braai(programs: Programs, data: Path, work: Path) -> None:
    session = one_thread((data / "braai/braai_d6_m9.onnx").read_bytes())
    best = max((1, 4, 16, 128), key=partial(braai_rate, session))
    peer = partial(braai_rate, session, best)
    client = programs.on(1)

    def missed() -> str:
        printed = programs.run("rb-trainer", "evaluate", work / "test.fits", "--format", "json")
        share = json.loads(printed)["missed_at_1_percent_false_positives"]["value"]
        return f"misses {share:.1%} on SAAO"

    with programs.on(0).server(None) as server:
        ours = partial(throughput, client, server, "--batch", 100)
        race("`generic` through gRPC", "stamps a second", ours, peer, missed)
    with programs.on(0).server(alerts.import_braai(programs, data, work)) as server:
        ours = partial(throughput, client, server, "--batch", 20)
        gap = f"within {alerts.largest_gap(programs, server, data):.0e} of braai's own"
        race("braai through gRPC", "stamps a second", ours, peer, lambda: gap)


def arithmetic_limit() -> None:
    """A large matrix product is as near to a core's peak as any program comes."""
    side = 384
    weights = onnx.numpy_helper.from_array(np.ones((side, side), np.float32), "w")
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        product (float[{side}, {side}] x) => (float[{side}, {side}] y) {{ y = MatMul(x, w) }}"""
    )
    model.graph.initializer.append(weights)
    session = one_thread(model.SerializeToString())
    given = {"x": np.ones((side, side), np.float32)}
    source, target = np.ones(1 << 26, np.uint8), np.ones(1 << 26, np.uint8)
    with first_core():
        product = min(seconds(lambda: session.run(None, given)) for _ in range(500))
        copy = min(seconds(lambda: np.copyto(target, source)) for _ in range(10))
    print(
        f"\none core's best: {side**3 / product / 1e9:.0f} billion multiply-adds a second", end=""
    )
    print(f", and {1000 * copy:.1f} ms to copy a 4096×4096 frame")


def latency(programs: Programs) -> None:
    print("\n| server's cores | ScoreBatch | Score | half of that: median ms | 99th percentile |")
    for cores in ((0,), (0, 1)):
        client = programs.on(1) if len(cores) == 1 else programs.on(0, 1)
        with programs.on(*cores).server(None) as server:
            batches = [throughput(client, server, "--batch", 100) for _ in range(3)]
            singles = [throughput(client, server, "--in-flight", 256) for _ in range(3)]
            half = [client.load(server, "--seconds", 3, "--rate", rate / 2) for rate in singles]
        columns = batches, singles, [r["median_ms"] for r in half], [r["p99_ms"] for r in half]
        print(f"| {len(cores)} | {' | '.join(map(spread, columns))} |", flush=True)
