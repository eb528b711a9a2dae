// The built-in model, as a new user meets it. The real sets are only ever measured on.

#include <nlohmann/json.hpp>

#include "common/model/score.h"
#include "common/registry/built_in.h"
#include "tests/support/programs.h"
#include "tests/support/sky.h"
#include "trainer/learn/metrics.h"
#include "trainer/learn/stored_model.h"
#include "trainer/simulate/labelled_stamps.h"

namespace rbserve {
namespace {

constexpr const char* kModels = SOURCE_DIR "/models";

StoredModel Generic() { return Must(StoredModel::Find(kModels, kBuiltInModel, Device::kCpu)); }

absl::StatusOr<Prediction> Predict(const StoredModel& stored, const Candidate& candidate) {
  return ScoreCandidates(*stored.model, 1, [&](size_t) { return candidate; })[0];
}

// A new star on empty sky, whose noise is 10. It saturates at 60,000.
Candidate NewStar(double flux, double fwhm, uint64_t seed) {
  Candidate stamps{{NoisySky(41, 41, 100, seed), NoisySky(41, 41, 0, seed + 1000)}};
  for (float& pixel : stamps[Plane::kReference].pixels()) pixel /= 3;
  Image star(41, 41);
  AddSource(star, {21.2, 20.7}, flux, {.fwhm = fwhm});
  Random random = MakeRandom(seed);
  AddNoise(star, 1, 1, random);
  stamps[Plane::kDifference] = star;
  for (size_t i = 0; i < star.pixels().size(); ++i) {
    float& pixel = stamps[Plane::kScience].pixels()[i];
    pixel = std::min(pixel + star.pixels()[i], 60000.0F);
    stamps[Plane::kDifference].pixels()[i] = pixel - stamps[Plane::kReference].pixels()[i];
  }
  return stamps;
}

TEST(BuiltInModel, IsSmallAndHasSeenOnlySimulations) {
  size_t bytes = 0;
  for (const auto& entry : fs::recursive_directory_iterator(kModels)) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  EXPECT_LT(bytes, 2'000'000);
  const StoredModel generic = Generic();
  ASSERT_EQ(generic.manifest.provenance().sets_size(), 1);
  EXPECT_EQ(generic.manifest.provenance().sets(0).path(), "simulated");
}

TEST(BuiltInModel, CallsAStarRealAtAnySeeingHoweverBrightItIs) {
  const StoredModel generic = Generic();
  uint64_t seed = 0;
  for (const double fwhm : {1.7, 2.5, 4.0, 7.0}) {
    for (const double snr : {15, 100, 1000, 10'000}) {
      Candidate stamps = NewStar(snr * 18 * fwhm, fwhm, ++seed);
      EXPECT_GE(Must(Predict(generic, stamps)).score, generic.manifest.threshold().value())
          << fwhm << " " << snr;
    }
  }
}

TEST(BuiltInModel, NeedsOnlyTheDifferenceAndSaysWhatItWentWithout) {
  const StoredModel generic = Generic();
  const Candidate whole = NewStar(2000, 3, 1);
  EXPECT_THAT(Must(Predict(generic, whole)).flags, IsEmpty());

  Candidate alone = whole;
  alone[Plane::kScience] = alone[Plane::kReference] = {};
  const Prediction without = Must(Predict(generic, alone));
  EXPECT_THAT(without.flags, testing::ElementsAre("no_science", "no_reference"));
  EXPECT_GT(without.score, 0.9);

  Candidate blank = whole;
  blank[Plane::kScience] = Image(41, 41, kMissing);
  blank[Plane::kReference] = Image(41, 41, 7);
  EXPECT_EQ(Must(Predict(generic, blank)).score, without.score);
  EXPECT_EQ(Must(Predict(generic, blank)).flags, without.flags);

  blank[Plane::kReference] = Image(31, 31);
  EXPECT_THAT(ErrorOf(Predict(generic, blank)), HasSubstr("31×31 but the difference stamp is"));
  blank[Plane::kDifference] = {};
  EXPECT_THAT(ErrorOf(Predict(generic, blank)), HasSubstr("needs a difference"));
}

TEST(BuiltInModel, TellsAHoleInTheReferenceFromANewStarByTheOtherPlanes) {
  const StoredModel generic = Generic();
  Candidate hole = NewStar(2000, 3, 1);
  hole[Plane::kScience] = NoisySky(41, 41, 100, 1);
  AddSource(hole[Plane::kReference], {21.2, 20.7}, -2000, {});
  EXPECT_LT(Must(Predict(generic, hole)).score, 0.1);
}

TEST(BuiltInModel, MissingRowsOrColumnsDoNotRaiseTheScoresOfBogusStamps) {
  const StoredModel generic = Generic();
  std::vector<Candidate> bogus;
  for (uint64_t seed = 1; seed <= 25; ++seed) {
    for (const auto& [row, stamps] : Must(SimulateStamps(seed, 29))) {
      if (!row.real) bogus.push_back(stamps);
    }
  }
  const auto mean_without = [&](int first, int end, bool rows) {
    double sum = 0;
    const auto fetch = [&](size_t i) {
      Candidate cut = bogus[i];
      for (Image& plane : cut.stamps) {
        for (int at = 29 * first; at < 29 * end; ++at) {
          (rows ? plane(at % 29, at / 29) : plane(at / 29, at % 29)) = kMissing;
        }
      }
      return cut;
    };
    for (const auto& one : ScoreCandidates(*generic.model, bogus.size(), fetch)) {
      sum += one.value_or(Prediction()).score;
    }
    return sum / bogus.size();
  };
  const double whole = mean_without(0, 0, false);
  for (const auto& [first, end] : {std::pair(16, 29), {0, 10}, {15, 16}, {10, 13}}) {
    EXPECT_LT(mean_without(first, end, first % 2 == 0), whole + 0.002) << first << " " << end;
  }
}

using FirstRun = ProgramTest;

TEST_F(FirstRun, TheServerNeedsNoOptionsAndFindsTheTransients) {
  MustRun("rb-trainer simulate --out sky --count 1 --transients 5 --seed 2");
  StartServer("rb-server");
  const Row model = ParseCsv(Client("models").out).at(0);
  EXPECT_EQ(model.at("model"), "generic");
  EXPECT_EQ(model.at("optional_planes"), "science reference");
  const std::vector<Row> truth = ParseCsv(MustRun("cat sky/truth.csv"));
  for (const std::string other :
       {"--reference sky/reference.fits", "--difference sky/difference/*"}) {
    const std::vector<Row> rows = ParseCsv(Client("scan --science sky/science/* " + other).out);
    for (const Row& row : absl::MakeSpan(rows).first(4)) {
      EXPECT_EQ(row.at("verdict"), "real");
      EXPECT_TRUE(std::ranges::any_of(truth, [&](const Row& one) {
        return std::hypot(std::stod(one.at("x")) - std::stod(row.at("x")),
                          std::stod(one.at("y")) - std::stod(row.at("y"))) < 1;
      })) << other;
    }
  }
}

TEST_F(FirstRun, AnInstallServesItAndALoneProgramSaysWhereItLooked) {
  MustRun(CMAKE_PROGRAM " --install " BIN_DIR "/.. --prefix usr; ln -s usr/bin/rb-server link");
  MustRun("cd usr/share/rbserve/proto; protoc -o /dev/null rbserve/v1/{scorer,manifest}.proto");
  StartServer("./link");
  EXPECT_EQ(ParseCsv(Client("models").out).at(0).at("model"), "generic");
  const Ran lone = Run("rm -r usr/share; usr/bin/rb-server --listen 127.0.0.1:0");
  EXPECT_EQ(lone.status, 2);
  EXPECT_THAT(lone.err, HasSubstr("usr/share/rbserve/models"));
  // As from a variable that was never set.
  EXPECT_EQ(Run("rb-server --listen 127.0.0.1:0 --registry ''").status, 2);
}

TEST_F(FirstRun, PretrainingRepeatsWithItsSeed) {
  const std::string pretrain =
      "rb-trainer pretrain --telescopes 10 --epochs 1 --registry r --name g";
  MustRun(pretrain + " --threads 1; " + pretrain +
          " --threads 2; cmp r/g/{1,2}/network.safetensors");
  EXPECT_EQ(MustRun("ls -A r r/g/1 | tr '\\n' ' '"),
            "r: _default g  r/g/1: manifest.json network.safetensors probes.bin ");
}

class GenericOnRealData : public ProgramTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SAMPLES();
    fs::create_directory_symlink(Sample(""), Path("data"));
  }
  nlohmann::json Figures(const std::string& stamps, const std::string& labels) {
    return nlohmann::json::parse(
        MustRun("rb-trainer import-set data/" + stamps + " --labels data/" + labels +
                " --out set.fits >&2; rb-trainer evaluate set.fits --format json --resamples 40"));
  }
};

TEST_F(GenericOnRealData, Ztf) {
  StartServer("rb-server");
  ScoresByClass scores;
  std::map<std::string, double> called_real;
  for (const std::string kind : {"asteroid", "likely-real", "likely-bogus"}) {
    const std::vector<Row> rows = ParseCsv(Client("score data/ztf/" + kind).out);
    for (const Row& row : rows) {
      scores.Add(kind != "likely-bogus", std::stof(row.at("score")));
      called_real[kind] += row.at("verdict") == "real";
    }
    called_real[kind] /= rows.size();
  }
  EXPECT_GE(Auc(scores), 0.95);
  EXPECT_GE(called_real["asteroid"], 0.95);
  EXPECT_LE(called_real["likely-bogus"], 0.25);
}

TEST_F(GenericOnRealData, SaaoTestSet) {
  EXPECT_LE(Figures("saao/test_triplets.npy",
                    "saao/test_labels.csv")["missed_at_1_percent_false_positives"]["value"],
            0.15);
}

TEST_F(GenericOnRealData, XingmingSet) {
  EXPECT_GE(Figures("xingming/triplets.npy", "xingming/labels.csv")["auc"]["value"], 0.92);
}

TEST_F(GenericOnRealData, TheTwoEventsComeFirst) {
  StartServer("rb-server");
  for (const auto& [frames, event] : std::vector<std::pair<std::string, Position>>{
           {"saao/event.fits.fz --reference data/saao/reference.fits.fz", {288.7, 216.1}},
           {"saao/event.fits.fz --difference data/saao/event_difference.fits.fz", {288.7, 216.1}},
           {"decam/science.fits --reference data/decam/reference.fits", {129.6, 128.6}},
           {"decam/science.fits --difference data/decam/difference.fits", {129.6, 128.6}}}) {
    const Row best = ParseCsv(Client("scan --science data/" + frames).out).at(0);
    EXPECT_LT(Distance({std::stod(best.at("x")), std::stod(best.at("y"))}, event), 0.5) << frames;
    EXPECT_EQ(best.at("verdict"), "real");
  }
}

}  // namespace
}  // namespace rbserve
