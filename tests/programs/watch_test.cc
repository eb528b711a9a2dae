#include <sys/wait.h>

#include "tests/server/real_server.h"

namespace rbserve {
namespace {

class Watching : public ServerTest {
 protected:
  std::string Stable() const { return MustRun("cat registry/mine/labels/stable"); }
  std::string Versions() const { return MustRun("ls registry/mine | grep '^[0-9]' | xargs"); }

  const std::string watch = "rb-trainer watch in --registry registry --name mine --poll 0.05 ";
};

TEST_F(Watching, BadFramesAndOnesBeingWrittenMoveNothing) {
  MustRun(R"(
    rb-trainer simulate --out sky --size 200 --count 3
    rb-trainer simulate --out elsewhere --size 200 --count 3 --seed 9
    mkdir in; cp sky/reference.fits in; cp sky/science/0001.fits in/good.fits
    gzip -c in/good.fits >in/copy.fits.gz
    for i in 1 2 3; do cp elsewhere/science/000$i.fits in/wrong-field-$i.fits; done
    echo no >in/text.fits; touch in/empty.fits; mkfifo in/pipe.fits
    head -c 9000 sky/science/0002.fits >in/stalled.fits)");
  const Ran first = Run(watch + "--min-new 3 --once --publish-first");
  EXPECT_EQ(first.status, 1);
  EXPECT_EQ(first.out, "published         mine@1, labelled stable\n");
  for (const std::string name : {"wrong-field-2", "text", "empty", "pipe", "stalled"}) {
    EXPECT_THAT(first.err, HasSubstr("left out in/" + name + ".fits"));
  }

  Process again(Path(""), "exec " + watch + "--min-new 3 --publish-first");
  again.AwaitLine("waiting: 1 of the 3");
  EXPECT_THAT(Run(watch + "--once").err, HasSubstr("another watch is already training mine"));
  MustRun("tail -c +9001 sky/science/0002.fits >>in/stalled.fits");
  again.AwaitLine("waiting: 2 of the 3");
  const Ran stopped = again.Terminate();
  EXPECT_EQ(stopped.status, 0);
  EXPECT_THAT(stopped.err, Not(HasSubstr("wrong-field")));
  EXPECT_EQ(Versions(), "1\n");
  EXPECT_EQ(Stable(), "1\n");
}

TEST_F(Watching, MistakesInTheCommandAreRefusedAtOnce) {
  EXPECT_THAT(Run(watch).err, HasSubstr("in: No such file"));
  MustRun("mkdir in");
  EXPECT_THAT(Run(watch + "--reference r.fits").err, HasSubstr("r.fits: No such file"));
  EXPECT_THAT(Run(watch + "--min-new 61").err, HasSubstr("above --max-frames, 60"));
  EXPECT_EQ(Run(watch + "--keep 0").status, 2);
  EXPECT_EQ(Run("echo no >r.fits; " + watch + "--reference r.fits").status, 2);
  MustRun(watch + "--once --publish-first");
  EXPECT_THAT(Run(watch + "--from mine").err, HasSubstr("name a version, such as mine@1"));
  MustRun(watch + "--from mine@1 --once");
  const Ran lacking = Run("cp r.fits in; " + watch + "--once");
  EXPECT_EQ(lacking.status, 1);
  EXPECT_THAT(lacking.err, HasSubstr("in: its frames have no reference"));
}

TEST_F(Watching, ARoundOutlastsAKillAndKeepsStableFromAWorseModel) {
  MustRun(R"(
    for field in 1 2; do
      rb-trainer simulate --out sky$field --size 400 --count 2 --seed $field
      mkdir -p in/$field; cp sky$field/reference.fits sky$field/science/* in/$field
    done)");
  // Version 1 is the built-in model. Version 2 is watch's own, and 3 is somebody else's.
  MustRun(watch + "--once --publish-first");
  MustRun("cp -r registry/mine/{1,2}; cp -r " SOURCE_DIR "/models/generic/1 registry/mine/3");
  // A threshold that is asked to miss nothing passes far more than is allowed.
  const std::string worse = watch + "--min-new 4 --keep 1 --max-missed 0 ";
  {
    Process killed(Path(""), "exec " + worse);
    killed.AwaitLine("4 frames are new: training on 3, with 1 held out");
    Await("its files", [&] { return fs::exists(Path("registry/mine/.watch/scratch")); });
  }
  const std::string out = MustRun(worse + "--once");
  EXPECT_THAT(out, AllOf(HasSubstr("published         mine@4\n"),
                         HasSubstr("not promoted      mine@4: it")));
  EXPECT_EQ(Stable(), "1\n");
  EXPECT_EQ(Versions(), "1 3 4\n");
  EXPECT_EQ(MustRun("ls -A registry/mine/.watch/scratch"), "");
  EXPECT_THAT(Run("mv in/1 in/moved; " + worse + "--once").err, HasSubstr("waiting: 0 of the 4"));
  // Without its ledger, it knows the frames that the stable version learnt from.
  MustRun("rm registry/mine/.watch/ledger; rb-trainer label mine@4 stable --registry registry");
  EXPECT_THAT(Run(worse + "--once").err, HasSubstr("waiting: 1 of the 4"));
}

TEST_F(Watching, AFaultIsTriedAgainAndAPersonsChoiceStands) {
  MustRun(R"(
    rb-trainer simulate --out sky --size 400 --count 8
    mkdir in; cp sky/reference.fits sky/science/000[1-4].fits in
    rb-trainer inject --science in/0001.fits --reference in/reference.fits --out set.fits
    rb-trainer train set.fits --recipe forest --trees 1 --size 3 --registry registry --name mine)");
  // Any version beats that stump, but a person put stable there.
  const Ran kept = Run(watch + "--min-new 3 --once");
  EXPECT_THAT(kept.out, HasSubstr("not promoted      mine@2: a person put stable on version 1"));
  const std::string hand_back = "rb-trainer label mine@1 stable --hand-to-watch --registry ";
  EXPECT_THAT(kept.err, AllOf(HasSubstr("label mine@2 stable --registry"), HasSubstr(hand_back)));
  EXPECT_EQ(Stable(), "1\n");

  // With no privilege, the label cannot be written at first.
  MustRun(hand_back + "registry; cp sky/science/000[5-8].fits in");
  MustRun("chmod a-w registry/mine/labels");
  if (Run("unshare --user true").status != 0) GTEST_SKIP() << "root can write anywhere";
  Process trainer(Path(""), "exec unshare --user " + watch + "--min-new 4");
  trainer.AwaitLine("mine@3 is not promoted yet");
  MustRun("chmod u+w registry/mine/labels");
  Await("the promotion", [&] { return Stable() == "3\n"; });
  EXPECT_EQ(Versions(), "1 2 3\n");
}

TEST_F(Watching, MaskBitsNoneGivesAnUnfitFrameAnotherChance) {
  MustRun(R"(
    rb-trainer simulate --out sky --size 200 --count 1; mkdir in; cp sky/reference.fits in
    python -c 'import numpy; from astropy.io import fits
pixels = fits.getdata("sky/science/0001.fits")
mask = fits.ImageHDU(numpy.ones(pixels.shape, "i2"), fits.Header({"MP_BAD": 0}), name="MASK")
fits.HDUList([fits.PrimaryHDU(pixels), mask]).writeto("in/a.fits")')");
  EXPECT_THAT(Run(watch + "--once").err,
              AllOf(HasSubstr("the mask hides"), HasSubstr("waiting: 0 of")));
  EXPECT_THAT(Run(watch + "--once --mask-bits none").err, HasSubstr("waiting: 1 of"));
}

TEST_F(Watching, AFrameThatRanOutOfMemoryIsNotUnfit) {
  MustRun(R"(
    rb-trainer simulate --out sky --size 200 --count 1; mkdir in; cp sky/reference.fits in
    python -c 'import numpy; from astropy.io import fits
fits.writeto("in/a.fits", numpy.pad(fits.getdata("sky/science/0001.fits"), (0, 2800), constant_values=numpy.nan))')");
  Process trainer(
      Path(""), "exec rb-trainer watch in --registry registry --name mine --threads 1 --poll 0.3");
  trainer.AwaitLine("watching");
  const std::string limit = absl::StrCat("prlimit --pid ", trainer.pid(), " --as=");
  MustRun(absl::StrCat(limit, "$(awk '/VmSize/ {printf \"%.0f:\", ($2 + 20000) * 1024}' /proc/",
                       trainer.pid(), "/status); touch in/a.fits"));
  trainer.AwaitLine("it will be tried again");
  MustRun(limit + "unlimited:");
  trainer.AwaitLine("waiting: 1 of the 10");
}

TEST_F(Watching, SaaoFramesAFewAtATimeReachARunningServer) {
  SKIP_WITHOUT_SAMPLES();
  fs::create_directory_symlink(Sample("saao"), Path("saao"));
  MustRun("mkdir in registry");
  Connect("--registry registry --poll 0.05");
  Process trainer(Path(""), "exec " + watch + "--reference saao/reference.fits.fz --publish-first");
  Await("the first version", [&] { return Health(health_address()) == "SERVING"; });
  for (const int frames : {3, 6, 9, 10}) {
    MustRun(absl::StrCat("ls saao/science/* | head -", frames, " | xargs cp -u -t in"));
    trainer.AwaitLine(frames < 10 ? absl::StrCat("waiting: ", frames, " of") : "10 frames are new");
  }
  while (trainer.Log().rfind("waiting") < trainer.Log().find("10 frames are new")) {
    ASSERT_THAT(trainer.Log(), Not(HasSubstr("trying again")));
    ASSERT_EQ(waitpid(trainer.pid(), nullptr, WNOHANG), 0) << trainer.Log();
    std::this_thread::sleep_for(Seconds(0.1));
  }
  EXPECT_THAT(trainer.Terminate().out, HasSubstr("promoted          mine@2 is labelled stable"));
  Await("the second", [&] { return Must(Score(Star())).version() == 2; });
  const Row best =
      ParseCsv(Client("scan --science saao/event.fits.fz --reference saao/reference.fits.fz").out)
          .at(0);
  EXPECT_EQ(best.at("verdict"), "real");
  EXPECT_LT(std::hypot(std::stod(best.at("x")) - 288.7, std::stod(best.at("y")) - 216.1), 1);
}

}  // namespace
}  // namespace rbserve
