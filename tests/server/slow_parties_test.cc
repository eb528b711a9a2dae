// One slow caller or replica does not stop the others. tools/dev soak times these.

#include <csignal>
#include <deque>
#include <functional>

#include "absl/strings/str_replace.h"
#include "grpcpp/generic/generic_stub.h"
#include "tests/server/real_server.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

// A ScoreBatch call that goes only as far as the test takes it.
class OpenCall {
 public:
  explicit OpenCall(const std::string& address) {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    // Otherwise gRPC would take in the answer that we do not read.
    arguments.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    stream_ = grpc::GenericStub(
                  grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments))
                  .PrepareCall(&context_, "/rbserve.v1.Scorer/ScoreBatch", &queue_);
    stream_->StartCall(this);
    Wait();
  }
  ~OpenCall() {
    context_.TryCancel();
    grpc::Status ignored;
    stream_->Finish(&ignored, this);
    Wait();
  }

  void Send(const v1::ScoreBatchRequest& request) {
    const grpc::Slice slice(request.SerializeAsString());
    stream_->WriteLast(grpc::ByteBuffer(&slice, 1), {}, this);
    Wait();
  }
  bool Read() {
    grpc::ByteBuffer answer;
    stream_->Read(&answer, this);
    return Wait();
  }

 private:
  bool Wait() {
    void* tag = nullptr;
    bool ok = false;
    return queue_.Next(&tag, &ok) && ok;
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
};

class SlowParties : public ServerTest {
 protected:
  SlowParties() {
    std::string rows;
    for (int i = 0; i < 30'000; ++i) rows += stamps_[i % stamps_.size()];
    Write("a.npy", Npy("<f4", "30000, 21, 21", rows));
  }

  // Returns the table. Nothing reads it until `meanwhile` has run, so that comes in mid-run.
  std::string ScoreAll(
      const std::string& server, const std::string& options,
      const std::function<void()>& meanwhile = [] {}) {
    Process client(
        Path(""),
        "set -o pipefail; rm -f go; mkfifo go; rb-client score a.npy --in-flight 2 --server " +
            server + " " + options +
            " | { dd bs=1 count=1 status=none; echo started >&2; cat go -; }");
    client.AwaitLine("started");
    meanwhile();
    MustRun(": >go");
    const Ran ran = client.Wait();
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.out;
  }

 private:
  std::array<std::string, 2> stamps_ = {std::string(AsBytes(StarStamp(21, 21, {11, 11}).pixels())),
                                        std::string(AsBytes(NoisySky(21, 21).pixels()))};
};

TEST_F(SlowParties, CallersThatSendNothingHoldUpNoBatchAndMayStillSend) {
  Connect("");
  std::deque<OpenCall> stalled;
  for (int i = 0; i < 60; ++i) stalled.emplace_back(address());
  Must(ScoreBatch(Stars(100), GRPC_COMPRESS_NONE, 15));
  stalled.front().Send(Stars(100));
  EXPECT_TRUE(stalled.front().Read());
}

TEST_F(SlowParties, AnswersThatNobodyReadsHoldUpNoBatchAndTheOldestAreDropped) {
  Connect("--max-queue 8");
  v1::ScoreBatchRequest long_ids;
  for (int i = 0; i < 1000; ++i) long_ids.add_candidates()->set_id(std::string(1000, 'x'));
  std::deque<OpenCall> deaf;
  for (int i = 1; i <= 12; ++i) {
    deaf.emplace_back(address()).Send(long_ids);
    Await("its rows", [&] { return Metric("rbserve_candidate_errors_total") == 1000 * i; });
  }
  Must(ScoreBatch(Stars(100), GRPC_COMPRESS_NONE, 15));
  Await("the oldest", [&] { return Metric(R"(rbserve_errors_total{code="CANCELLED")") >= 8; });
  EXPECT_TRUE(deaf.back().Read());
}

TEST_F(SlowParties, SilentSocketsHoldUpNoScrape) {
  Connect("");
  const std::string port = "/dev/tcp/" + absl::StrReplaceAll(metrics_address(), {{":", "/"}});
  EXPECT_THAT(MustRun("for i in $(seq 100); do exec {silent}<>" + port + "; done; exec 3<>" + port +
                      R"(; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; timeout 8 cat <&3)"),
              HasSubstr("rbserve_ready 1"));
}

TEST_F(SlowParties, AReplicaThatIsAVersionBehindOrHasAnotherModelFailsNoRow) {
  MustRun(TrainTiny(1) + "; cp -r registry behind;" + TrainTiny(2) + "; cp -r behind differs;" +
          absl::StrReplaceAll(TrainTiny(3), {{"--registry registry", "--registry differs"}}));
  Connect();
  for (const std::string registry : {"behind", "differs"}) {
    Process other(Path(""), "exec rb-server --listen 127.0.0.1:0 --registry " + registry);
    const std::string at = other.AwaitLine("listening on ");
    const std::string scores = ScoreAll("ipv4:" + at + "," + address(), "--model m@2");
    // All from one of the two, whichever answered first.
    EXPECT_TRUE(scores == ScoreAll(address(), "--model m@2") ||
                scores == ScoreAll(at, "--model m@2"));
  }
}

TEST_F(SlowParties, AReplicaThatFreezesFailsNoRowThoughTheTimeoutIsShort) {
  MustRun(TrainTiny(1));
  Connect();
  Process other(Path(""), "exec rb-server --listen 127.0.0.1:0 --registry registry");
  const std::string both = "ipv4:" + other.AwaitLine("listening on ") + "," + address();
  EXPECT_TRUE(ScoreAll(both, "--timeout 6", [&] { kill(other.pid(), SIGSTOP); }) ==
              ScoreAll(address(), ""));
}

}  // namespace
}  // namespace rbserve
