// A real server and real trainers on one registry.

#include <future>

#include "absl/cleanup/cleanup.h"
#include "client/batch_stream.h"
#include "common/base/random.h"
#include "common/base/statistics.h"
#include "common/kinds/kinds.h"
#include "common/model/score.h"
#include "common/registry/version.h"
#include "common/wire/wire.h"
#include "tests/server/real_server.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

using Reload = ServerTest;

TEST_F(Reload, PublishesAndLabelFlipsUnderLoadFailNoCall) {
  const int versions = Soaking() ? 101 : 6;
  // Networks in the long form, as they are large enough for a leak to show.
  const auto publish = [&](int seed) {
    MustRun(Soaking() && seed % 4 != 0
                ? absl::StrCat("rb-trainer train set.fits ",
                               "--from generic --epochs 1 --learning-rate 0.001 --promote ",
                               "--registry registry --name m --seed ", seed)
                : TrainTiny(seed, "--promote"));
  };
  if (Soaking()) MustRun("rb-trainer simulate --set set.fits --count 2");
  publish(1);
  Connect("--registry registry --poll 0.05");
  v1::ScoreBatchRequest stamps;
  for (int i = 0; i < 24; ++i) {
    *stamps.add_candidates() = Wire(StarStamp(29, 29, {15 + i / 6.0, 15}, i));
  }

  // For each version and stamp, every score that was given.
  using Answers = std::map<std::pair<int, int>, std::set<float>>;
  std::atomic<bool> done = false;
  std::atomic<size_t> calls = 0;
  const auto load = [&](const std::string& model, bool single) {
    Answers answers;
    v1::ScoreBatchRequest request = stamps;
    request.set_model(model);
    for (int i = 0; !done; i = (i + 1) % stamps.candidates_size(), ++calls) {
      if (single) {
        const v1::ScoreResponse one = Must(Score(stamps.candidates(i), model));
        answers[{one.version(), i}].insert(one.result().prediction().score());
        continue;
      }
      const v1::ScoreBatchResponse all = Must(ScoreBatch(request));
      for (int row = 0; row < all.results_size(); ++row) {
        answers[{all.version(), row}].insert(all.results(row).prediction().score());
      }
      std::this_thread::sleep_for(Seconds(0.01));
    }
    return answers;
  };
  std::vector<std::future<Answers>> callers;
  const absl::Cleanup stop = [&] { done = true; };
  for (const auto& [model, single] :
       {std::pair("", true), {"m", false}, {"m@latest", false}, {"m@1", false}}) {
    callers.push_back(std::async(std::launch::async, load, model, single));
  }

  Random random = MakeRandom(1);
  std::vector<float> memory;
  for (int version = 2; version <= versions; ++version) {
    publish(version);
    const auto follow = [&](int wanted) {
      Await("the label", [&] { return std::cmp_equal(Must(Score(Star())).version(), wanted); });
    };
    follow(version);
    const int older = 1 + Pick(random, version - 1);
    MustRun(absl::StrCat("rb-trainer label m@", older, " stable --registry registry"));
    follow(older);
    // Three have a route or a caller, four are spare, and a few were busy a moment ago.
    EXPECT_LE(Metric("rbserve_loaded_version"), 10);
    memory.push_back(Metric("process_resident_memory_bytes") / (1 << 20));
  }
  done = true;

  Answers answers;
  for (auto& caller : callers) {
    for (auto& [key, scores] : caller.get()) answers[key].merge(scores);
  }
  std::map<int, LoadedVersion> loaded;
  for (const auto& [key, scores] : answers) {
    const auto [version, row] = key;
    LoadedVersion& one = loaded[version];
    if (!one.model)
      one = Must(LoadVersion(Path(absl::StrCat("registry/m/", version)), DecodeModel));
    const float expected =
        Must(ScoreCandidates(
                 *one.model, 1,
                 [&](size_t) { return CandidateFromWire(stamps.candidates(row), kAllPlanes); })[0])
            .score;
    EXPECT_THAT(scores, testing::Each(testing::FloatNear(expected, 1e-5))) << version;
  }
  EXPECT_GT(loaded.size(), versions / 2);
  EXPECT_EQ(Metric("rbserve_errors_total") + Metric("rbserve_load_failures_total"), 0);
  if (!Soaking()) return;
  const double early = Median({memory.begin() + 20, memory.begin() + 40});
  const double late = Median({memory.end() - 20, memory.end()});
  std::cout << calls << " calls met " << loaded.size() << " versions; memory went from " << early
            << " to " << late << " MiB\n";
  // The networks between the two come to 38 MiB.
  EXPECT_LT(late, early + 10);
}

TEST_F(Reload, WaitsForAModelAndKeepsItThroughABadCopyAndALostVolume) {
  MustRun(TrainTiny(1) + "; " + TrainTiny(2, "--promote") + "; mkdir served");
  Connect("--registry served --poll 0.02");
  for (const std::string& port : {address(), health_address()}) {
    EXPECT_EQ(Health(port), "NOT_SERVING");
    EXPECT_EQ(Health(port, "rbserve.v1.Scorer"), "NOT_SERVING");
    EXPECT_EQ(Health(port, "live"), "SERVING");
  }
  EXPECT_TRUE(absl::IsUnavailable(Score(Star()).status()));
  EXPECT_THAT(Client("load --timeout 0.3").err, HasSubstr(address() + ": the server has no model"));

  MustRun("mkdir -p new/m; cp -r registry/m/1 new/m; mv new/m served");
  Await("readiness", [&] { return Health(address()) == "SERVING"; });
  EXPECT_EQ(Health(health_address()), "SERVING");

  MustRun(
      "cp -r registry/m/2 new; truncate -s 99 new/2/forest.bin; mv new/2 served/m;"
      "cp -r registry/m/labels new; mv new/labels served/m");
  EXPECT_THAT(server().AwaitLine("cannot serve m@2: "), HasSubstr("forest.bin: its checksum"));
  Await("the metric", [&] { return Metric("rbserve_broken_labels") == 1; });
  EXPECT_EQ(Metric(R"(rbserve_load_failures_total{model="m"})"), 1);
  EXPECT_EQ(Must(Score(Star())).version(), 1);
  MustRun("cp registry/m/2/forest.bin served/m/2");
  Await("version 2", [&] { return Must(Score(Star())).version() == 2; });

  MustRun("mv served away");
  server().AwaitLine("the registry is away");
  EXPECT_EQ(Must(Score(Star())).version(), 2);
  EXPECT_EQ(Health(address()), "SERVING");
}

TEST_F(Reload, ARunDoesNotGoOnWithAnotherModelOfTheSameNumber) {
  MustRun(TrainTiny(1) + "; mv registry first;" + TrainTiny(2) + "; ln -s first served");
  Connect("--registry served --poll 0.02");
  const Connection connection = Must(Connection::Open({address()}));
  BatchStream stream(connection, Stars(0, "m@1"), Must(connection.Describe("m")).fingerprint, 1);
  std::vector<std::string> errors;
  const auto score = [&] {
    const auto sink = [&](const v1::Result& result) { errors.push_back(result.error()); };
    stream.Add("star", Star(), sink);
    stream.Flush(sink);
  };
  score();
  score();
  MustRun("ln -sfn registry served");
  server().AwaitLine("loaded m@1 again");
  Await("the swap", [&] { return Metric("rbserve_score_count") == 0; });
  score();
  // That call's failure is not the next one's.
  MustRun("ln -sfn first served");
  Await("the swap back", [&] { return Metric("rbserve_score_count") == 0; });
  score();
  EXPECT_THAT(errors, ElementsAre("", "", HasSubstr("m@1 is now another model"), ""));
}

TEST_F(Reload, WithStableLostNothingChoosesAVersionButAPerson) {
  MustRun(TrainTiny(1) + ";" + TrainTiny(2) + "; rm registry/m/labels/stable");
  EXPECT_THAT(Run(TrainTiny(3)).err, HasSubstr("no version is labelled stable"));
  for (const std::string model : {"m", "m@stable"}) {
    EXPECT_EQ(Run("rb-trainer label " + model + " stable --registry registry").status, 2);
  }
  EXPECT_EQ(Run("rb-trainer list --registry registry").status, 1);
  Connect("--registry registry --poll 0.02");
  EXPECT_THAT(ErrorOf(Score(Star())), HasSubstr("none of the versions 1, 2, 3 is labelled stable"));
  EXPECT_EQ(Health(address()), "NOT_SERVING");
  EXPECT_EQ(Metric("rbserve_broken_labels"), 1);
  EXPECT_THAT(server().Log(),
              testing::ContainsRegex("W[0-9]{4} [0-9:.]{15} .*] the label m@stable is gone"));
  MustRun("rb-trainer label m@1 stable --registry registry");
  EXPECT_EQ(Must(Score(Star())).version(), 1);
}

TEST_F(Reload, ACallWithNoNameGetsTheRegistrysDefault) {
  MustRun(TrainTiny(1) + "; cp -r registry/m registry/m.bak");
  Connect("--registry registry --poll 0.02");
  EXPECT_EQ(Must(Score(Star())).model(), "m");
  EXPECT_EQ(Run("rb-trainer default absent --registry registry").status, 2);
  MustRun("rb-trainer default m.bak --registry registry");
  Await("the new default", [&] { return Must(Score(Star())).model() == "m.bak"; });
  const std::vector<Row> rows = ParseCsv(MustRun("rb-trainer list --registry registry"));
  EXPECT_EQ(rows.at(0).at("default") + "|" + rows.at(1).at("default"), "|yes");
}

TEST_F(Reload, TheTrainerListsVersionsWithTheirFiguresAndFaults) {
  MustRun(TrainTiny(1) + "; " + TrainTiny(2) +
          "; cp -r '" SOURCE_DIR "/tests/fixtures/format-1-onnx/registry/tiny' registry");
  EXPECT_THAT(Run("rb-trainer label m@2 stable --registry registry").err,
              HasSubstr("was version 1"));
  std::vector<Row> rows = ParseCsv(MustRun("rb-trainer list --registry registry"));
  ASSERT_EQ(rows.size(), 3);
  const v1::Manifest manifest = Must(LoadVersion(Path("registry/m/2"), DecodeModel)).manifest;
  EXPECT_EQ(rows[0]["labels"] + "|" + rows[1]["labels"], "|stable");
  EXPECT_NEAR(std::stod(rows[1]["auc"]), manifest.test().auc(), 1e-4);
  EXPECT_EQ(std::stof(rows[1]["threshold"]), manifest.threshold().value());
  EXPECT_EQ(rows[2]["kind"] + rows[2]["auc"], "onnx");

  MustRun("echo >>registry/m/1/forest.bin; echo 9 >registry/m/labels/canary");
  const Ran verified = Run("rb-trainer list --registry registry --verify");
  EXPECT_EQ(verified.status, 1);
  EXPECT_THAT(verified.err, HasSubstr("m@canary points at no version"));
  rows = ParseCsv(verified.out);
  EXPECT_THAT(rows.at(0)["error"], HasSubstr("checksum"));
  EXPECT_EQ(rows.at(1)["error"], "");
  EXPECT_EQ(Run("rb-trainer list --registry absent").status, 2);
}

}  // namespace
}  // namespace rbserve
