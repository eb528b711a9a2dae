#include <set>

#include "absl/strings/str_replace.h"
#include "tests/support/files.h"
#include "trainer/watch/intake.h"
#include "trainer/watch/trial.h"

namespace rbserve {
namespace {

using testing::UnorderedElementsAre;

class Incoming : public FileTest {
 protected:
  void Put(const std::string& name, std::string_view bytes = "x") const {
    fs::create_directories(fs::path(Path(name)).parent_path());
    Write(name, bytes);
  }
  // Such as "a.fits-reference.fits".
  std::vector<std::string> Ready(Inbox& inbox) {
    last = inbox.Look();
    std::vector<std::string> names;
    for (const Arrival& frame : last.ready) {
      const FrameFiles& files = frame.files;
      names.push_back(absl::StrReplaceAll(files.science + "-" + files.reference + files.mask,
                                          {{Path(""), ""}}));
    }
    return names;
  }
  Ledger Open(const std::string& settings = "") const {
    return Must(Ledger::Open(Path(".ledger"), settings));
  }

  Inbox::Listing last;
};

TEST_F(Incoming, AFrameIsReadyOnceItAndItsReferenceHaveStoppedChanging) {
  for (const char* name : {"a.fits", "b.FIT.gz", "c.fz", "Reference.fits.fz", "d.fits.part",
                           ".e.fits", "notes.txt", ".partial/f.fits"}) {
    Put(name);
  }
  Inbox inbox(Path(""), {});
  EXPECT_THAT(Ready(inbox), IsEmpty());
  Put("a.fits", "longer");
  EXPECT_THAT(Ready(inbox),
              UnorderedElementsAre("b.FIT.gz-Reference.fits.fz", "c.fz-Reference.fits.fz"));
  Put("Reference.fits.fz", "longer");
  EXPECT_THAT(Ready(inbox), IsEmpty());
  EXPECT_EQ(Ready(inbox).size(), 3);
  EXPECT_THAT(last.faults, IsEmpty());
}

TEST_F(Incoming, EachFieldHasTheNearestReference) {
  for (const char* name : {"a.fits", "deep.fits", "reference.fits", "m31/reference.fits",
                           "m31/mask.fits", "m31/night 2/b.fits", "m33/c.fits", "twice/d.fits",
                           "twice/reference.fits", "twice/reference.fits.fz"}) {
    Put(name);
  }
  Inbox given(Path("") + "/", {.reference = Path("./deep.fits")});
  given.Look();
  EXPECT_THAT(Ready(given),
              UnorderedElementsAre("a.fits-./deep.fits", "m33/c.fits-./deep.fits",
                                   "m31/night 2/b.fits-m31/reference.fitsm31/mask.fits"));
  EXPECT_THAT(last.faults, ElementsAre(HasSubstr("are rivals")));

  fs::remove(Path("reference.fits"));
  Inbox alone(Path(""), {});
  alone.Look();
  EXPECT_EQ(Ready(alone).size(), 1);
  EXPECT_THAT(last.faults, testing::Contains(HasSubstr("m33: its frames have no reference")));
}

TEST_F(Incoming, TheLedgerOutlastsARestartAndGivesAnUnfitFrameAnotherChance) {
  for (const char* name : {"a.fits", "b.fits", "reference.fits"}) Put(name);
  Inbox inbox(Path(""), {});
  inbox.Look();
  Ready(inbox);
  Ledger ledger = Open();
  ledger.Set(last.ready[0], Role::kHeldOut);
  ledger.Set(last.ready[1], Role::kUnfit);
  Must(ledger.Save());
  const auto roles = [&](const Ledger& one) {
    return std::vector{one.RoleOf(last.ready[0]), one.RoleOf(last.ready[1])};
  };
  EXPECT_THAT(roles(Open()), ElementsAre(Role::kHeldOut, Role::kUnfit));
  EXPECT_THAT(roles(Open("another gain")), ElementsAre(Role::kHeldOut, Role::kUnknown));
  Put("reference.fits", "a better one");
  ledger.KeepOnly(inbox.Look());
  Ready(inbox);
  EXPECT_THAT(roles(ledger), ElementsAre(Role::kHeldOut, Role::kUnknown));
  ledger.Set(last.ready[1], Role::kTrains);
  ledger.KeepOnly({});
  EXPECT_THAT(roles(ledger), ElementsAre(Role::kHeldOut, Role::kUnknown));
}

TEST_F(Incoming, CopiesOfAnExposureCountOnceAndShareItsRole) {
  const std::vector<Arrival> frames = {
      {.identity = "a"}, {.identity = "copy"}, {.identity = "moved"}};
  Ledger ledger = Open();
  EXPECT_TRUE(ledger.Identify(frames[0], 7, Role::kNew));
  EXPECT_FALSE(ledger.Identify(frames[1], 7, Role::kNew));
  EXPECT_THAT(ledger.WithRole(frames, Role::kNew), ElementsAre(frames.data()));
  ledger.Set(frames[0], Role::kHeldOut);
  ledger.KeepOnly({});
  Must(ledger.Save());
  ledger = Open();
  EXPECT_FALSE(ledger.Identify(frames[2], 7, Role::kNew));
  for (const Arrival& frame : frames) EXPECT_EQ(ledger.RoleOf(frame), Role::kHeldOut);
}

TEST_F(Incoming, NoOtherFileStandsInForAFieldsOwnReferenceOrMask) {
  for (const char* name : {"reference.fits", "f/a.fits", "g/b.fits", "h/c.fits", "h/reference.fits",
                           "h/i/reference.fits", "h/i/d.fits"})
    Put(name);
  fs::create_symlink("gone", Path("f/reference.fits"));
  fs::create_symlink("gone", Path("g/mask.fits"));
  Inbox inbox(Path(""), {.reference = Path("h/i/reference.fits")});
  inbox.Look();
  EXPECT_THAT(Ready(inbox),
              UnorderedElementsAre("h/c.fits-h/reference.fits", "h/i/d.fits-h/i/reference.fits"));
  EXPECT_EQ(last.lacking, 2);
}

// Stored ledgers depend on this.
TEST_F(Incoming, TheLedgersFormat) {
  const Arrival frame{.identity = "abc"};
  Write(".ledger", "rbserve ledger 1\nba7816bf8f01cfea 0123456789abcdef h\n");
  EXPECT_EQ(Open().RoleOf(frame), Role::kHeldOut);
  Write(".ledger", "rubbish");
  EXPECT_EQ(Open().RoleOf(frame), Role::kUnknown);
  Write(".ledger", "rbserve ledger 2\n");
  EXPECT_THAT(ErrorOf(Ledger::Open(Path(".ledger"), "")), HasSubstr("its format is 2"));
}

TEST_F(Incoming, NoFrameEverChangesSidesAndARoundKeepsToItsSize) {
  Random random = MakeRandom(1);
  for (const size_t most : {2, 3, 8, 60}) {
    Ledger ledger = Open();
    std::vector<Arrival> frames;
    std::set<std::string> trained;
    std::set<std::string> held_out;
    for (int night = 0; night < 20; ++night) {
      for (size_t count = 2 + Pick(random, 30); count > 0; --count) {
        const std::string name = std::to_string(frames.size());
        frames.insert(frames.begin(), {.files = {.science = name}, .identity = name});
        ledger.Set(frames[0], Role::kNew);
      }
      const Round round = PlanRound(frames, most, ledger);
      EXPECT_EQ(round.training.size() + round.held_out.size(), std::min(most, frames.size()));
      EXPECT_EQ(round.training.at(0).science, frames[0].identity);
      EXPECT_EQ(round.held_out.at(0).science, frames[1].identity);
      EXPECT_THAT(ledger.WithRole(frames, Role::kNew), IsEmpty());
      for (const FrameFiles& files : round.training) trained.insert(files.science);
      for (const FrameFiles& files : round.held_out) held_out.insert(files.science);
    }
    for (const std::string& name : held_out) EXPECT_FALSE(trained.contains(name)) << name;
  }
}

TEST(Trial, AChallengerMustRankNoWorseAndHaveASoundThreshold) {
  const TrainOptions asked{.fpr = 0.01, .most_missed = 0.02};
  const Showing stable{0.05, 0.02, 0.01};
  const auto why = [&](Showing one, Showing other) {
    return ErrorOf(CheckNoWorse(one, other, asked));
  };
  EXPECT_EQ(why(stable, stable), "(no error)");
  EXPECT_EQ(why({0.04, 0.01, 0.025}, stable), "(no error)");
  EXPECT_THAT(why({0.051, 0, 0}, stable), HasSubstr("misses more"));
  EXPECT_THAT(why({0.01, 0.02, 0.011}, stable), HasSubstr("misses no fewer"));
  EXPECT_THAT(why({0.01, 0.021, 0.01}, stable), HasSubstr("passes no fewer"));
  EXPECT_THAT(why({0.01, 0.07, 0}, stable), HasSubstr("misses too many"));
  EXPECT_THAT(why({0.01, 0, 0.04}, stable), HasSubstr("passes too many"));
  EXPECT_EQ(why({0.01, 0.07, 0.04}, {0.05, 0.08, 0.05}), "(no error)");
}

}  // namespace
}  // namespace rbserve
