#include "tests/support/programs.h"

namespace rbserve {
namespace {

using CommandLine = ProgramTest;

TEST_F(CommandLine, EveryCommandHasHelpWithAnExample) {
  for (const std::string command : {"rb-server",
                                    "rb-trainer quick-build",
                                    "rb-trainer inject",
                                    "rb-trainer known-objects",
                                    "rb-trainer import-set",
                                    "rb-trainer subtract",
                                    "rb-trainer evaluate",
                                    "rb-trainer train",
                                    "rb-trainer ensemble",
                                    "rb-trainer study",
                                    "rb-trainer label",
                                    "rb-trainer simulate",
                                    "rb-trainer auto",
                                    "rb-trainer calibrate",
                                    "rb-trainer pretrain",
                                    "rb-client score",
                                    "rb-client scan",
                                    "rb-client models",
                                    "rb-client load",
                                    "rb-trainer list"}) {
    EXPECT_THAT(MustRun(command + " --help"), HasSubstr("Example:\n  " + command));
  }
}

TEST_F(CommandLine, MistakesExitWithTwoAndSayWhy) {
  const std::string train = "rb-trainer train set.fits --registry r --recipe forest ";
  for (const auto& [command, cause] : std::vector<std::pair<std::string, std::string>>{
           {"rb-trainer", "give a command"},
           {"rb-client fly", "fly"},
           {"rb-client score a.npy --threshold nan", "not a number from 0 to 1"},
           {"rb-client score a.npy --planes sky", "not a plane"},
           {"rb-client models --timeout 1 --server unix:absent.sock",
            "no server answers at unix:absent.sock"},
           {train + "--name m --trees 0", "--trees"},
           {train + "--name m --size 8", "not an odd number"},
           {"rb-client scan --science a.fits", "give --reference or --difference"},
           {"rb-trainer inject --science a.fits --out b", "give --reference"},
           {"rb-trainer import-set a.npy --out b", "--labels"},
           {train + "--name ../m", "cannot name a model"},
           {train + "--name m", "set.fits: No such file"}}) {
    const Ran ran = Run(command);
    EXPECT_EQ(ran.status, 2) << command;
    EXPECT_THAT(ran.err, HasSubstr(cause));
    EXPECT_THAT(ran.out, IsEmpty());
  }
  EXPECT_TRUE(fs::is_empty(Path("")));
}

TEST_F(CommandLine, TheTrainerReportsWhatItDid) {
  TrainSmallModel();
  const std::string build =
      "rb-trainer quick-build --science sky/science/* sky/truth.csv --difference sky/difference/* "
      "--out set.fits";
  EXPECT_THAT(Run(build).err, HasSubstr("--overwrite"));
  const Ran built = Run(build + " --overwrite");
  EXPECT_EQ(built.status, 1);
  EXPECT_THAT(built.err, HasSubstr("left out sky/truth.csv: this is not a FITS file"));
  EXPECT_THAT(built.out, AllOf(HasSubstr("in 6 science frames"), HasSubstr("not point-like")));

  const std::string train =
      "rb-trainer train set.fits --recipe forest --trees 5 --registry registry --name small";
  const Ran second = Run(train);
  EXPECT_THAT(second.out, AllOf(HasSubstr("figure of merit"), HasSubstr("small@2\n")));
  EXPECT_THAT(second.err, HasSubstr("stable is still version 1"));
  EXPECT_THAT(Run(train + " --promote").out, HasSubstr("small@3, labelled stable"));
}

TEST_F(CommandLine, AFailedWriteLeavesNothingBehind) {
  TrainSmallModel();
  const std::string listing = MustRun("find . -type f | sort | xargs sha256sum");
  for (const std::string command :
       {"quick-build --science sky/science/* --difference sky/difference/* --out set.fits "
        "--overwrite",
        "train set.fits --recipe forest --trees 5 --registry registry --name small",
        "simulate --out sky --overwrite"}) {
    const Ran ran = Run("trap '' XFSZ; ulimit -f 8; rb-trainer " + command);
    EXPECT_EQ(ran.status, 2) << ran.err;
  }
  EXPECT_EQ(MustRun("find . -type f | sort | xargs sha256sum"), listing);
}

TEST_F(CommandLine, SimulateRepeatsItselfAndKeepsItsTruthWhole) {
  const std::string simulate = "rb-trainer simulate --size 64 --count 3 --out ";
  MustRun(simulate + "a --threads 1; " + simulate + "b --threads 3; diff -r a b");
  EXPECT_EQ(ParseCsv(Must(ReadFile(Path("a/truth.csv")))).size(), 3);
  EXPECT_THAT(Run(simulate + "a").err, HasSubstr("--overwrite"));
  EXPECT_THAT(Run("rb-trainer simulate --count 2 --out a --overwrite").err,
              HasSubstr("a longer run"));
}

TEST_F(CommandLine, TheDemoFindsItsTransients) {
  EXPECT_THAT(MustRun("'" SOURCE_DIR "/tools/demo' '" BIN_DIR "'"),
              testing::ContainsRegex("called real: [45] of the 5 transients, and [0-3] other"));
}

}  // namespace
}  // namespace rbserve
