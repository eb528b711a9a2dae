"""Times a healthy batch beside callers that stall. docs/serving.md gives the method."""

import argparse
import socket
import struct
import sys
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import grpc
import numpy as np
from programs import Programs, Server, peak_mebibytes

METHOD = "/rbserve.v1.Scorer/ScoreBatch"
MOST_SECONDS = 0.3
MOST_MEBIBYTES = 1024
TRIALS = 20

Trouble = Callable[[ExitStack, Server], None]


def field(number: int, payload: bytes) -> bytes:
    """A length-delimited Protobuf field."""
    length, encoded = len(payload), b""
    while length >= 128:
        length, encoded = length >> 7, encoded + bytes([length & 127 | 128])
    return bytes([number << 3 | 2]) + encoded + bytes([length]) + payload


def batch(rows: int) -> bytes:
    pixels = np.random.default_rng(1).normal(size=(29, 29)).astype("<f4").tobytes()
    return rows * field(2, field(4, field(1, b"\x08\x1d\x10\x1d" + field(3, pixels))))


def channel(address: str, *options: tuple[str, int]) -> grpc.Channel:
    own = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1), *options]
    return grpc.insecure_channel(address, own)


def connect(address: str) -> socket.socket:
    host, port = address.rsplit(":", 1)
    return socket.create_connection((host, int(port)))


def send_nothing(callers: int, stack: ExitStack, server: Server) -> None:
    done = threading.Event()

    def never() -> Iterator[bytes]:
        done.wait()
        yield from ()

    for _ in range(callers):
        call = stack.enter_context(channel(server.address)).stream_unary(METHOD).future(never())
        stack.callback(call.cancel)
    stack.callback(done.set)


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def open_call(connection: socket.socket, stream: int) -> None:
    """HTTP/2 by hand, since a gRPC client would neither trickle nor leave its socket unread."""
    headers = {":method": "POST", ":scheme": "http", ":path": METHOD, ":authority": "localhost"}
    headers |= {"content-type": "application/grpc", "te": "trailers"}
    block = b"".join(
        bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode()
        for name, value in headers.items()
    )
    if stream == 1:
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0) + frame(4, 1, 0))
    connection.sendall(frame(1, 4, stream, block))


def send_slowly(callers: int, stack: ExitStack, server: Server) -> None:
    request = batch(600)
    message = struct.pack(">BI", 0, len(request)) + request
    connections = [stack.enter_context(connect(server.address)) for _ in range(callers)]
    done = threading.Event()

    def trickle() -> None:
        for start in range(0, len(message), 10_000):
            for connection in connections:
                connection.sendall(frame(0, 0, 1, message[start : start + 10_000]))
            if done.wait(0.1):
                return

    for connection in connections:
        open_call(connection, 1)
    thread = threading.Thread(target=trickle)
    thread.start()
    stack.callback(thread.join)
    stack.callback(done.set)


def never_read(calls: int, stack: ExitStack, server: Server) -> None:
    """Each answer has 10 MB of ids, and the caller's window takes 64 KiB of them."""
    request = 10_000 * field(2, field(1, 1000 * b"x"))
    message = struct.pack(">BI", 0, len(request)) + request
    for _ in range(calls):
        connection = stack.enter_context(connect(server.address))
        open_call(connection, 1)
        allowed = 60_000
        for start in range(0, len(message), 10_000):
            while start + 10_000 > allowed:
                header = connection.recv(9, socket.MSG_WAITALL)
                payload = connection.recv(int.from_bytes(header[:3]), socket.MSG_WAITALL)
                if header[3] == 8 and header[8] == 1:  # The stream's WINDOW_UPDATE.
                    allowed += int.from_bytes(payload)
            last = start + 10_000 >= len(message)
            connection.sendall(frame(0, last, 1, message[start : start + 10_000]))


def hold_metrics_port(sockets: int, stack: ExitStack, server: Server) -> None:
    for _ in range(sockets):
        stack.enter_context(connect(server.metrics))


@contextmanager
def timed(seconds: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - start)


def measure(programs: Programs, name: str, trouble: Trouble) -> bool:
    batches: list[float] = []
    scrapes: list[float] = []
    request = batch(100)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with programs.server(None) as server, ExitStack() as stack:
        trouble(stack, server)
        for _ in range(TRIALS):
            with timed(batches), channel(server.address) as own:
                own.unary_unary(METHOD)(request, timeout=15)
            with timed(scrapes), direct.open(f"http://{server.metrics}/metrics") as page:
                page.read()
            time.sleep(0.1)
        memory = peak_mebibytes(server.pid)
    print(f"| {name} | {1000 * max(batches):.0f} | {1000 * max(scrapes):.0f} | {memory:.0f} |")
    return max(batches + scrapes) <= MOST_SECONDS and memory <= MOST_MEBIBYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the programs")
    programs = Programs(parser.parse_args().bin)
    print("| beside | slowest batch, ms | slowest scrape, ms | peak memory, MiB |")
    cases: dict[str, Trouble] = {
        "24 callers that send nothing": partial(send_nothing, 24),
        "300 of those": partial(send_nothing, 300),
        "12 that send 100 kB a second": partial(send_slowly, 12),
        "200 that never read answers of 10 MB": partial(never_read, 200),
        "200 silent sockets on the metrics port": partial(hold_metrics_port, 200),
    }
    if not all([measure(programs, *case) for case in cases.items()]):
        sys.exit("a row misses its floor")


if __name__ == "__main__":
    main()
