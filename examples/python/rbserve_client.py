"""Scores NumPy arrays and alert packets with an rb-server. Copy it into your pipeline.

docs/pipelines.md says how to generate the `rbserve.v1` modules that it imports.
"""

import gzip
import io
import json
import math
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import fastavro
import grpc
import numpy as np
import numpy.typing as npt
from rbserve.v1 import scorer_pb2, scorer_pb2_grpc

Record = Mapping[str, Any]
Schema = dict[str, Any]  # As fastavro parses it.

CUTOUTS = {
    "science": "cutoutScience",
    "reference": "cutoutTemplate",
    "difference": "cutoutDifference",
}

# Far below the server's limits, so that one call is quick and a retry is cheap.
BATCH_ROWS = 1000
BATCH_BYTES = 4 << 20

# Scoring changes nothing, so it is safe to repeat. waitForReady sits out a server's restart.
SERVICE_CONFIG = {
    "methodConfig": [
        {
            "name": [{"service": "rbserve.v1.Scorer"}],
            "waitForReady": True,
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.1s",
                "maxBackoff": "2s",
                "backoffMultiplier": 3,
                "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED"],
            },
        }
    ]
}


@dataclass(frozen=True)
class Result:
    """Has either a score and a verdict, or an error."""

    id: str
    score: float | None = None
    real: bool | None = None
    flags: tuple[str, ...] = ()
    model: str = ""  # NAME@VERSION.
    error: str | None = None


class Client:
    """Make one and keep it. Threads may share it."""

    def __init__(self, address: str, model: str = "", deadline: float = 30.0) -> None:
        self._channel = grpc.insecure_channel(
            address,
            options=[
                ("grpc.service_config", json.dumps(SERVICE_CONFIG)),
                ("grpc.per_rpc_retry_buffer_size", 4 * BATCH_BYTES),
                ("grpc.max_reconnect_backoff_ms", 2000),
                ("grpc.enable_http_proxy", 0),
            ],
        )
        self._stub = scorer_pb2_grpc.ScorerStub(self._channel)
        self._model = model
        self._deadline = deadline

    def close(self) -> None:
        self._channel.close()

    def score(self, candidates: Iterable[scorer_pb2.Candidate]) -> Iterator[Result]:
        """Yields a result for each, in order.

        Raises grpc.RpcError if a call still fails after its retries, or at its deadline.
        """
        for batch in _batches(candidates):
            request = scorer_pb2.ScoreBatchRequest(model=self._model, candidates=batch)
            response = self._stub.ScoreBatch(request, timeout=self._deadline)
            model = f"{response.model}@{response.version}"
            for one in response.results:
                # An absent prediction would read as a score of 0.
                if one.HasField("prediction"):
                    found = one.prediction
                    yield Result(one.id, found.score, found.real, tuple(found.flags), model)
                else:
                    yield Result(one.id, model=model, error=one.error)


def array_candidate(
    candidate_id: str,
    *,
    position: tuple[float, float] | None = None,
    difference_is_dip: bool = False,
    **planes: npt.ArrayLike,
) -> scorer_pb2.Candidate:
    """From raw `science`, `reference` and `difference` arrays, as the model needs.

    `position` is in FITS pixels: array[row, column] is at (column + 1, row + 1).
    """
    candidate = scorer_pb2.Candidate(id=candidate_id, difference_is_dip=difference_is_dip)
    for plane, array in planes.items():
        values = np.ma.filled(np.ma.asarray(array, dtype="<f4"), np.nan)
        pixels = getattr(candidate, plane).pixels
        pixels.height, pixels.width = values.shape
        pixels.data = values.tobytes()
    if position is not None:
        candidate.position.x, candidate.position.y = position
    return candidate


def score_packet(client: Client, packet: bytes, schema: Schema | None = None) -> list[Result]:
    """Scores one Kafka message: ZTF's, or Rubin's with its fastavro `schema`.

    A packet or an alert that is no use gives a result with an error, since it will be no better
    next time. grpc.RpcError means that it may be, so do not commit the message's offset then.
    """
    try:
        alerts = _decode(packet, schema)
    except Exception as error:  # fastavro has no type of its own for damage.
        return [Result("", error=f"the packet cannot be read: {error!r}")]
    results = []
    for alert in alerts:
        try:
            candidate = alert_candidate(alert)
        except (KeyError, TypeError, ValueError, EOFError, OSError, zlib.error) as error:
            results.append(Result(_alert_id(alert), error=f"the alert cannot be read: {error!r}"))
        else:
            results.extend(client.score([candidate]))
    return results


def alert_candidate(alert: Record) -> scorer_pb2.Candidate:
    """Forwards a decoded alert's cutouts untouched, with the source's position and sign."""
    candidate = scorer_pb2.Candidate(id=_alert_id(alert))
    for plane, field in CUTOUTS.items():
        cutout = alert.get(field)
        data = cutout["stampData"] if isinstance(cutout, dict) else cutout
        if data:
            getattr(candidate, plane).fits = data
        elif plane == "difference":  # The model may do without the others.
            raise ValueError(f"{field} is null")
    header = _header(candidate.difference.fits)
    if "diaSource" in alert:
        source = alert["diaSource"]
        candidate.position.x = float(header["CRPIX1"])
        candidate.position.y = float(header["CRPIX2"])
        negative = source.get("isNegative")  # Early schemas lack it.
        candidate.difference_is_dip = (
            (source.get("psfFlux") or 0) < 0 if negative is None else negative
        )
    else:
        # ZTF has flipped a negative difference already, so isdiffpos must not set the sign.
        x, y = alert["candidate"]["xpos"], alert["candidate"]["ypos"]
        width, height = int(header["NAXIS1"]), int(header["NAXIS2"])
        # A square that no edge of the chip has cut has its source in the middle, at any size.
        if width != height or (width < 63 and not (32 <= x <= 3040 and 32 <= y <= 3040)):
            candidate.position.x = _ztf_place(x, width)
            candidate.position.y = _ztf_place(y, height)
    return candidate


def _ztf_place(on_chip: float | None, length: int) -> int:
    """The source is at pixel 32 of 63, unless the chip's low edge has cut some off before it."""
    if length == 63:
        return 32
    if length > 63 or on_chip is None or math.isnan(on_chip):
        raise ValueError(f"the source cannot be found in a cutout of {length} pixels")
    return length - 31 if on_chip < 32 else 32


def _alert_id(alert: Record) -> str:
    ztf, rubin = alert.get("candidate") or {}, alert.get("diaSource") or {}
    return str(ztf.get("candid", rubin.get("diaSourceId", "")))


def _decode(packet: bytes, schema: Schema | None) -> list[Any]:
    stream = io.BytesIO(packet)
    if not packet.startswith(b"\0"):
        alerts: list[Any] = list(fastavro.reader(stream))
    elif schema is None:
        raise ValueError(f"it needs schema {int.from_bytes(packet[1:5], 'big')}")
    else:
        stream.seek(5)
        alerts = [fastavro.schemaless_reader(stream, schema)]
        if stream.read(1):
            raise ValueError("it has another schema")
    if not alerts or not all(isinstance(alert, dict) for alert in alerts):
        raise ValueError("it holds no alerts")
    return alerts


def _header(cutout: bytes) -> dict[str, str]:
    """The first header's values, without inflating the pixels."""
    stream = io.BytesIO(cutout)
    with gzip.open(stream) if cutout.startswith(b"\x1f\x8b") else stream as fits:
        text = fits.read(4 * 2880).decode("latin-1")
    values = {}
    for card in (text[at : at + 80] for at in range(0, len(text), 80)):
        if card.rstrip() == "END":
            break
        values[card[:8].strip()] = card[9:].partition("/")[0]
    return values


def _batches(candidates: Iterable[scorer_pb2.Candidate]) -> Iterator[list[scorer_pb2.Candidate]]:
    batch, size = [], 0
    for candidate in candidates:
        batch.append(candidate)
        size += candidate.ByteSize()
        if len(batch) == BATCH_ROWS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
