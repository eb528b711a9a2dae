// What a signal or a lack of memory leaves behind.

#include <csignal>

#include "common/base/staging.h"
#include "common/frames/subtractor.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "tests/support/waiting.h"

namespace rbserve {
namespace {

class Interruptions : public ProgramTest {
 protected:
  std::string Leftovers() const { return MustRun("find . -name '.staging-*' || true"); }

  Ran StopWhileWriting(int signal) {
    Process trainer(Path(""), "exec rb-trainer simulate --set set.fits --count 9999");
    Await("its first rows", [&] { return !Run("find . -name new -size +0").out.empty(); });
    kill(trainer.pid(), signal);
    return trainer.Wait();
  }
};

TEST_F(Interruptions, ASignalLeavesNoTemporaryFile) {
  for (const int signal : {SIGINT, SIGTERM}) {
    EXPECT_EQ(StopWhileWriting(signal).status, 128 + signal);
    EXPECT_EQ(MustRun("ls -A"), "");
  }
}

TEST_F(Interruptions, ALaterRunRemovesWhatAKilledOneLeftAndNothingThatIsInUse) {
  const Staging ours(Path(""));
  const std::string in_use = Leftovers();
  StopWhileWriting(SIGKILL);
  ASSERT_NE(Leftovers(), in_use);
  // Another machine's locks may be out of sight, so only age tells there.
  MustRun("mkdir .staging-elsewhere; touch -d '2 days ago' .staging-old");
  MustRun("rb-trainer simulate --set set.fits --count 1; rmdir .staging-elsewhere");
  EXPECT_EQ(Leftovers(), in_use);
}

TEST_F(Interruptions, NoRowIsCutShortEvenByAKill) {
  std::string rows;
  for (int i = 0; i < 200; ++i) rows += AsBytes(StarStamp(29, 29, {15, 15}, i).pixels());
  Write("a.npy", Npy("<f4", "200, 29, 29", rows));
  StartServer("rb-server");
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    Write("out.csv", "");
    Process client(Path(""),
                   "exec rb-client score $(yes a.npy | head -9999) >out.csv --server " + address());
    Await("some rows", [&] { return fs::file_size(Path("out.csv")) > 10'000; });
    kill(client.pid(), signal);
    EXPECT_EQ(client.Wait().status, 128 + signal);
    EXPECT_THAT(Must(ReadFile(Path("out.csv"))),
                testing::EndsWith(",generic,1,no_science no_reference,\n"));
  }
}

TEST_F(Interruptions, AScanPrintsTheFramesThatItFinished) {
  MustRun(
      "rb-trainer simulate --out sky --count 1 --size 300; mkdir in\n"
      "for i in $(seq 100 999); do ln sky/science/0001.fits in/$i.fits; done");
  StartServer("rb-server");
  const std::string scan = "scan --reference sky/reference.fits --science ";
  const size_t each = ParseCsv(Client(scan + "in/100.fits").out).size();
  Process client(Path(""), "exec rb-client " + scan + "in/* --regions out --server " + address());
  Await("three frames", [&] { return fs::exists(Path("out/102.reg")); });
  kill(client.pid(), SIGINT);
  const int finished = std::stoi(client.AwaitLine("interrupted, with "));
  const Ran ran = client.Wait();
  EXPECT_EQ(ran.status, 130);
  EXPECT_GE(finished, 1);
  EXPECT_EQ(ParseCsv(ran.out).size(), finished * each);
  EXPECT_EQ(Leftovers(), "");
}

TEST_F(Interruptions, FewerFramesAreWorkedOnAtOnceWhereMemoryIsShort) {
  EXPECT_EQ(FramesThatFit(1'300'000'000, 4096 * 4096, 4096 * 4096, true), 1);
  EXPECT_EQ(FramesThatFit(8'000'000'000, 4096 * 4096, 4096 * 4096, true), 8);
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "a sanitizer needs more address space than any limit";
#endif
  MustRun(
      "rb-trainer simulate --out sky --count 1 --size 1500\n"
      "for i in $(seq 2 8); do cp sky/science/000{1,$i}.fits; done");
  StartServer("rb-server");
  // Eight at once would need 700 MB.
  MustRun(
      "ulimit -v 450000; rb-client scan --science sky/science/* --reference sky/reference.fits "
      "--threads 8 --server " +
      address());
}

}  // namespace
}  // namespace rbserve
