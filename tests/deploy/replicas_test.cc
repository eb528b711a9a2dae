#include <csignal>

#include "tests/server/real_server.h"

namespace rbserve {
namespace {

using Replicas = ServerTest;

TEST_F(Replicas, ShareALoadFollowAPromotionAndLoseNothingWhenOneStops) {
  MustRun(TrainTiny(1) + "; " + TrainTiny(2) + R"(
    python -c 'import numpy; numpy.save("a", numpy.random.default_rng(1).normal(size=(30000, 21, 21)).astype("f4"))')");
  Process other(Path(""), "exec rb-server --registry registry --listen 127.0.0.1:0 --poll 0.05");
  const std::string others = other.AwaitLine("listening on ");
  Connect("--registry registry --poll 0.05");
  const std::string both = " --server ipv4:" + others + "," + address();

  MustRun("rb-client score a.npy" + both + " >shared.csv");
  EXPECT_THAT(Metric("rbserve_score_count"), AllOf(testing::Gt(5000), testing::Lt(25000)));
  MustRun("rb-client score a.npy --server " + others + " | cmp - shared.csv");

  MustRun("rb-trainer label m@2 stable --registry registry");
  for (const std::string& at : {others, address()}) {
    Await("the promotion", [&] {
      return MustRun("rb-client score " SOURCE_DIR "/tests/fixtures/format-1/set.fits --server " +
                     at)
                 .find(",m,2,") != std::string::npos;
    });
  }
  MustRun("rb-client score a.npy --server " + others +
          " >alone.csv; ! cmp -s alone.csv shared.csv");

  // Its output is not read until the server has gone, so the stop comes in the middle of the run.
  Process client(
      Path(""),
      "set -o pipefail; mkfifo go; rb-client score a.npy --in-flight 2" + both +
          " | { dd bs=1 count=1 status=none; echo started >&2; cat go -; } >outlasted.csv");
  client.AwaitLine("started");
  kill(server().pid(), SIGTERM);
  EXPECT_EQ(AwaitServer().status, 0);
  MustRun(": >go");
  EXPECT_EQ(client.Wait().status, 0);
  MustRun("cmp alone.csv outlasted.csv");
}

}  // namespace
}  // namespace rbserve
