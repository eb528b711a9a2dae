"""Scores N×3×H×W .npy files, and alert packets that were saved to files, as JSON Lines."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Iterable
from pathlib import Path

import fastavro.schema
import grpc
import numpy as np
from rbserve_client import Client, Result, Schema, array_candidate, score_packet


def score_file(client: Client, path: Path, schema: Schema | None) -> Iterable[Result]:
    if path.suffix != ".npy":
        return score_packet(client, path.read_bytes(), schema)
    triplets = np.load(path, mmap_mode="r")
    if triplets.ndim != 4 or triplets.shape[1] != 3:
        return [Result(str(path), error=f"its shape is {triplets.shape}, and not N×3×H×W")]
    return client.score(
        array_candidate(f"{path}:{row}", science=new, reference=old, difference=change)
        for row, (new, old, change) in enumerate(triplets)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--server", default="127.0.0.1:50051")
    parser.add_argument("--model", default="")
    parser.add_argument("--deadline", type=float, default=30, help="seconds for each call")
    parser.add_argument("--schema", help="the .avsc of Rubin's live packets")
    options = parser.parse_args()

    schema = fastavro.schema.load_schema(options.schema) if options.schema else None
    client = Client(options.server, options.model, options.deadline)
    failed = False
    try:
        for path in options.files:
            for result in score_file(client, path, schema):
                print(json.dumps(dataclasses.asdict(result)))
                failed |= result.error is not None
    except grpc.RpcError as error:
        print(f"{error.code().name}: {error.details()}", file=sys.stderr)
        return 2
    finally:
        client.close()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
