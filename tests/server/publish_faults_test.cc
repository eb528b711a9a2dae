// Real trainers that are killed, run out of disk or race, while a real server watches.

#include <csignal>

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/kinds/kinds.h"
#include "common/registry/index.h"
#include "common/registry/version.h"
#include "tests/server/real_server.h"

namespace rbserve {
namespace {

class PublishFaults : public ServerTest {
 protected:
  void SetUp() override {
    MustRun(TrainTiny(1));
    Connect("--registry registry --poll 0.01");
  }

  // Checks that every version is whole, and that the server met no other. Returns their seeds.
  std::multiset<int> Seeds() {
    std::multiset<int> seeds;
    const ModelIndex model = Must(ReadModelIndex(Path("registry/m")));
    for (const int version : model.versions) {
      const std::string folder = Path(absl::StrCat("registry/m/", version));
      seeds.insert(Must(LoadVersion(folder, DecodeModel)).manifest.provenance().seed());
    }
    EXPECT_TRUE(model.versions.contains(model.labels.at("stable")));
    Must(Score(Star(), absl::StrCat("m@", *model.versions.rbegin())));
    EXPECT_THAT(server().Log(), Not(testing::ContainsRegex("cannot|no version|again")));
    return seeds;
  }

  size_t Entries() const {
    return std::distance(fs::directory_iterator(Path("registry/m")), fs::directory_iterator());
  }
};

TEST_F(PublishFaults, ATrainerKilledAtAnyMomentShowsNothingBrokenAndLosesNothing) {
  Random random = MakeRandom(1);
  std::multiset<int> visible = {1};
  int killed = 0;
  const int rounds = Soaking() ? 300 : 10;
  for (int seed = 2; seed < 2 + rounds; ++seed) {
    const size_t entries = Entries();
    Process trainer(Path(""), "exec " + TrainTiny(seed, "--promote"));
    // Publishing is the last few milliseconds of a run, so most kills are aimed there.
    const bool aimed = seed % 5 != 0;
    for (const auto start = Clock::now(); aimed && Entries() == entries;) {
      ASSERT_LT(SecondsSince(start), 120) << trainer.Log();
    }
    std::this_thread::sleep_for(
        Seconds(aimed ? LogUniform(random, 1e-4, 0.05) : Uniform(random, 0, 0.3)));
    kill(trainer.pid(), SIGKILL);
    const bool finished = trainer.Wait().status == 0;
    killed += !finished;
    if (finished || Seeds().contains(seed)) visible.insert(seed);
    ASSERT_EQ(Seeds(), visible);
  }
  EXPECT_GT(killed, 0);
  MustRun(TrainTiny(0));
  EXPECT_EQ(MustRun("find registry/m -maxdepth 1 -name '.staging-*'"), "");
  EXPECT_EQ(Seeds().size(), visible.size() + 1);
  std::cout << killed << " of " << rounds << " were killed; " << visible.size() - 1
            << " published\n";
}

TEST_F(PublishFaults, EightTrainersAtOnceEachGetAVersion) {
  const int trainers = Soaking() ? 160 : 8;
  ParallelFor(trainers, 8, [&](size_t i) { MustRun(TrainTiny(2 + i, i % 2 ? "--promote" : "")); });
  std::multiset<int> all;
  for (int seed = 1; seed <= trainers + 1; ++seed) all.insert(seed);
  EXPECT_EQ(Seeds(), all);
}

TEST_F(PublishFaults, AWriteThatFailsLeavesNothingBehind) {
  const size_t entries = Entries();
  for (const int kibibytes : {1, 4, 12}) {
    const Ran ran = Run(absl::StrCat("set -o pipefail; (trap '' XFSZ; ulimit -f ", kibibytes, "; ",
                                     TrainTiny(2), ") 2>&1 | cat"));
    EXPECT_EQ(ran.status, 2);
    EXPECT_THAT(ran.out, HasSubstr("File too large"));
    EXPECT_EQ(Entries(), entries);
  }
  MustRun(TrainTiny(3));
  EXPECT_THAT(Seeds(), ElementsAre(1, 3));
}

// A disk of its own needs a mount namespace, which not every machine allows.
TEST_F(PublishFaults, ARollbackWorksOnAFullDisk) {
  if (Run("unshare --map-root-user --mount true").status != 0) GTEST_SKIP() << "no namespaces";
  MustRun(TrainTiny(2) +
          "; mv registry/m/{2,10}; mkdir disk\n"
          "rb-trainer label m@10 stable --hand-to-watch --registry registry");
  Write("roll", R"sh(
    mount -t tmpfs -o size=1m none disk
    cp -r registry disk
    ! cat /dev/zero >disk/filler
    # Also the block that the record gives up.
    ln disk/registry/m/labels/.stable.set_by disk/record
    rb-trainer label m@1 stable --registry disk/registry >&2
    rb-trainer list --registry disk/registry)sh");
  const Row first = ParseCsv(MustRun("unshare --map-root-user --mount bash -e roll")).at(0);
  EXPECT_EQ(first.at("labels") + " " + first.at("stable_set_by"), "stable person");
}

TEST_F(PublishFaults, ADiskThatFillsAtAnyBlockShowsNothingBroken) {
  if (!Soaking()) GTEST_SKIP() << "tools/dev soak runs this";
  Write("fill", R"sh(
    for blocks in $(seq 1 24); do
      mount -t tmpfs -o size=1m none disk
      cp -r registry disk
      room=$(df --output=avail -B1 disk | tail -1)
      head -c $((room - 4096 * blocks)) /dev/zero >disk/filler
      status=0
      (cd disk && eval "$1") >/dev/null 2>said || status=$?
      rb-trainer list --verify --registry disk/registry >listed
      echo $status $(grep -c ^m, listed) $(cat disk/registry/m/labels/stable) \
           $(grep -c 'No space' said) $(grep -c 'is published' said)
      rm disk/filler
      (cd disk && eval "$1") >/dev/null 2>&1
      umount disk
    done)sh");
  const std::string out = MustRun("set -o pipefail; mkdir disk; unshare --map-root-user --mount " +
                                  ("bash -e fill \"" + TrainTiny(2, "--promote") + "\" | sort -u"));
  // It is done; or nothing is; or the version is whole, and the trainer says that it has no label.
  EXPECT_THAT(out, testing::AnyOf("0 2 2 0 0\n2 1 1 1 0\n", "0 2 2 0 0\n2 1 1 1 0\n2 2 1 1 1\n"));
}

}  // namespace
}  // namespace rbserve
