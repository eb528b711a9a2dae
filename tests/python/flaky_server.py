"""A Scorer that fails each request twice as rb-server may, and never answers for model slow."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import grpc
from grpc import StatusCode as Code
from rbserve.v1 import scorer_pb2, scorer_pb2_grpc


class Flaky(scorer_pb2_grpc.ScorerServicer):
    fails = cycle(
        [Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED, None, Code.CANCELLED, Code.UNAVAILABLE, None]
    )

    def ScoreBatch(self, request, context):
        if request.model == "slow":
            ended = threading.Event()
            context.add_callback(ended.set)
            ended.wait(60)
        elif code := next(self.fails):
            context.abort(code, "try again")
        results = [{"id": one.id, "prediction": {"score": 0.25}} for one in request.candidates]
        return scorer_pb2.ScoreBatchResponse(results=results)


if __name__ == "__main__":
    limit = [("grpc.max_receive_message_length", 128 << 20)]
    server = grpc.server(ThreadPoolExecutor(4), options=limit)
    scorer_pb2_grpc.add_ScorerServicer_to_server(Flaky(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"listening on 127.0.0.1:{port}", file=sys.stderr, flush=True)
    server.wait_for_termination(300)
