"""A Scorer that fails each request twice with UNAVAILABLE, and never answers for model slow."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import grpc
from rbserve.v1 import scorer_pb2, scorer_pb2_grpc


class Flaky(scorer_pb2_grpc.ScorerServicer):
    fails = cycle([True, True, False])

    def ScoreBatch(self, request, context):
        if request.model == "slow":
            ended = threading.Event()
            context.add_callback(ended.set)
            ended.wait(60)
        elif next(self.fails):
            context.abort(grpc.StatusCode.UNAVAILABLE, "try again")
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
