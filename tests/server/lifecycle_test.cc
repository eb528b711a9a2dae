// A real server under too much load, and as it stops.

#include <csignal>
#include <future>

#include "common/base/parallel.h"
#include "tests/server/real_server.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

class Lifecycle : public ServerTest {
 protected:
  // Seconds of work for the built-in model, in few bytes.
  static v1::ScoreBatchRequest Heavy(int rows) {
    v1::ScoreBatchRequest request = Stars(rows);
    request.set_with_uncertainty(true);
    return request;
  }
  std::future<absl::StatusOr<v1::ScoreBatchResponse>> StartHeavy(int rows, double seconds = 600) {
    return std::async(std::launch::async,
                      [=, this] { return ScoreBatch(Heavy(rows), GRPC_COMPRESS_NONE, seconds); });
  }
  void AwaitWork() const {
    Await("the work", [&] { return Metric("rbserve_queue_work_seconds") > 0; });
  }
  void WriteStamps(int count) const {
    std::string rows;
    for (int i = 0; i < count; ++i) rows += AsBytes(StarStamp(29, 29, {15, 15}, i % 50).pixels());
    Write("a.npy", Npy("<f4", absl::StrCat(count, ", 29, 29"), rows));
  }
};

TEST_F(Lifecycle, UnderOverloadItRefusesStaysHealthyAndRecovers) {
  WriteStamps(300);
  Connect("--max-wait 0.1 --max-queue 8");
  const std::string calm = Client("score a.npy").out;
  Process load(Path(""),
               "exec rb-client load --seconds 3 --batch 50 --in-flight 100 --server " + address());
  const std::string refusals = R"(rbserve_errors_total{code="RESOURCE_EXHAUSTED")";
  Await("a refusal", [&] { return Metric(refusals) > 0; });
  EXPECT_LE(Metric("rbserve_queue_bytes"), 8 << 20);
  EXPECT_EQ(Health(address()), "SERVING");
  Must(Score(Star()));
  // rb-client backs off and gets there.
  EXPECT_TRUE(Client("score a.npy").out == calm);

  const Ran ran = load.Wait();
  EXPECT_THAT(ran.err, HasSubstr("the server is busy"));
  Row row = ParseCsv(ran.out).at(0);
  EXPECT_GT(std::stoi(row["refused"]), 0);
  EXPECT_GT(std::stoi(row["calls"]), std::stoi(row["refused"]));
  EXPECT_EQ(row["failed"] + row["late"], "00");
  Must(ScoreBatch(Stars(50)));
  Await("an empty queue", [&] { return Metric("rbserve_queue") == 0; });
}

TEST_F(Lifecycle, ItDropsWorkPastItsDeadline) {
  Connect("");
  EXPECT_TRUE(absl::IsDeadlineExceeded(StartHeavy(10'000, 0.2).get().status()));
  Await("an empty queue", [&] { return Metric("rbserve_queue") == 0; });
  EXPECT_LT(Metric("rbserve_score_count"), 10'000);
}

TEST_F(Lifecycle, SigtermUnderLoadLosesNoAcceptedCall) {
  for (int round = 0; round < (Soaking() ? 20 : 1); ++round) {
    Connect("--max-wait 1000");
    auto heavy = StartHeavy(6000);
    AwaitWork();
    std::atomic<int> scored = 0;
    const auto callers = std::async(std::launch::async, [&] {
      ParallelFor(8, 8, [&](size_t i) {
        absl::Status status;
        for (; status.ok(); scored += status.ok()) {
          status = i % 2 ? Score(Star()).status() : ScoreBatch(Stars(20)).status();
        }
        EXPECT_TRUE(absl::IsUnavailable(status) || absl::IsCancelled(status)) << status;
      });
    });
    Await("the load", [&] { return scored > 10 + round; });
    kill(server().pid(), SIGTERM);
    server().AwaitLine("stopping");
    kill(server().pid(), SIGTERM);
    const Ran ran = AwaitServer();
    callers.wait();
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(Must(heavy.get()).results_size(), 6000);
    // The server's own count of the calls that it accepted.
    EXPECT_THAT(ran.err, HasSubstr(absl::StrCat("stopped after ", scored + 1, " scoring calls")));
  }
}

TEST_F(Lifecycle, ItReportsNotReadyFirstAndServesThroughTheDelay) {
  Connect("--stop-delay 1000");
  kill(server().pid(), SIGTERM);
  server().AwaitLine("stopping");
  for (const std::string& port : {address(), health_address()}) {
    EXPECT_EQ(Health(port), "NOT_SERVING");
    EXPECT_EQ(Health(port, "live"), "SERVING");
  }
  kill(server().pid(), SIGTERM);
  Must(Score(Star()));
  kill(server().pid(), SIGINT);
  EXPECT_EQ(AwaitServer().status, 0);
}

TEST_F(Lifecycle, AnInterruptEndsTheDrain) {
  Connect("");
  auto heavy = StartHeavy(10'000);
  AwaitWork();
  kill(server().pid(), SIGTERM);
  server().AwaitLine("stopping");
  kill(server().pid(), SIGINT);
  const Ran ran = AwaitServer();
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("calls unanswered"));
  EXPECT_TRUE(absl::IsUnavailable(heavy.get().status()));
}

TEST_F(Lifecycle, AConnectionIsRetiredWithNoCallLost) {
  Connect("--max-connection-age 0.1");
  auto heavy = StartHeavy(5000);
  for (int retired = 0; retired < 3; ++retired) {
    Must(Score(Star()));
    Await("the connection's end", [&] { return channel().GetState(false) == GRPC_CHANNEL_IDLE; });
  }
  Must(heavy.get());
  EXPECT_EQ(Client("load --seconds 1 --batch 5").status, 0);
}

TEST_F(Lifecycle, TheClientOutlastsACrashAndNamesAServerThatStaysAway) {
  WriteStamps(5000);
  Connect("");
  const std::string score = "exec rb-client score a.npy --uncertainty --server " + address();
  Process patient(Path(""), score);
  Await("a score", [&] { return Metric("rbserve_score_count") > 0; });
  kill(server().pid(), SIGKILL);
  AwaitServer();
  const Ran gone = Run(score + " --timeout 0.5");
  EXPECT_EQ(gone.status, 2);
  EXPECT_THAT(gone.err, HasSubstr("no server answers at " + address()));

  const Process second(Path(""), "exec rb-server --listen " + address());
  const Ran ran = patient.Wait();
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_EQ(ParseCsv(ran.out).size(), 5000);
}

TEST_F(Lifecycle, AClientOfTwoServersOutlastsOneThatStopsOrFreezes) {
  WriteStamps(5000);
  // A frozen one takes some twenty seconds to be found out.
  for (const int signal : Soaking() ? std::vector{SIGTERM, SIGSTOP} : std::vector{SIGTERM}) {
    Process other(Path(""), "exec rb-server --listen 127.0.0.1:0");
    const std::string at = other.AwaitLine("listening on ");
    Connect("");
    Process client(
        Path(""), "exec rb-client score a.npy --uncertainty --server ipv4:" + at + "," + address());
    Await("a share of the calls", [&] { return Metric("rbserve_score_count") > 0; });
    kill(server().pid(), signal);
    const Ran ran = client.Wait();
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_EQ(ParseCsv(ran.out).size(), 5000);
    kill(server().pid(), SIGKILL);
    AwaitServer();
  }
}

TEST_F(Lifecycle, NoKindOfModelComputesOnThreadsOfItsOwn) {
  for (const std::string fixture : {"networks", "onnx"}) {
    MustRun(absl::StrCat("mkdir -p registry; cp -r '" SOURCE_DIR "/tests/fixtures/format-1-",
                         fixture, "/registry/tiny' registry/", fixture));
  }
  Process server(Path(""),
                 "OMP_NUM_THREADS=8 MKL_NUM_THREADS=8 exec rb-server --threads 2 "
                 "--registry registry --listen 127.0.0.1:0");
  const std::string at = server.AwaitLine("listening on ");
  for (const std::string model : {"networks", "onnx"}) {
    MustRun(
        absl::StrCat("rb-client load --seconds 0.3 --batch 200 --server ", at, " --model ", model));
  }
  // gRPC names its threads. Ours are the two workers, the main one, the admission's and the model
  // table's two.
  EXPECT_EQ(MustRun(absl::StrCat("cat /proc/", server.pid(), "/task/*/comm | grep -c rb-server")),
            "6\n");
}

}  // namespace
}  // namespace rbserve
