#include "tests/server/real_server.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

using Scraping = ServerTest;

TEST_F(Scraping, CountsCallsAndScoresAndTakesNoLabelFromACaller) {
  Connect("");
  Image hot = NoisySky(29, 29);
  hot(14, 14) = 900;
  Must(ScoreBatch(Stars(7)));
  Must(Score(Wire(hot)));
  Await("the count", [&] { return Metric("rbserve_requests_total") == 2; });
  const size_t series = std::ranges::count(Metrics(), '\n');

  v1::Candidate named = Wire(Image(29, 29));
  named.set_id("needle");
  EXPECT_FALSE(Score(named).ok());
  for (const char* model : {"needle", "generic@needle", "x\"} 1\nneedle{a=\""}) {
    EXPECT_FALSE(Score(Star(), model).ok());
  }
  Await("the count", [&] { return Metric("rbserve_requests_total") == 6; });
  EXPECT_THAT(Metrics(), Not(HasSubstr("needle")));
  EXPECT_EQ(std::ranges::count(Metrics(), '\n'), series);

  const std::string generic = R"({model="generic",version="1")";
  for (const auto& [start, value] : std::map<std::string, double>{
           {R"(rbserve_requests_total{method="Score"})", 5},
           {R"(rbserve_errors_total{code="NOT_FOUND",method="Score"})", 3},
           {R"(rbserve_errors_total{code="INVALID_ARGUMENT",method="Score"})", 1},
           {"rbserve_request_duration_seconds_count", 2},
           {"rbserve_score_count" + generic, 8},
           {"rbserve_score_bucket" + generic + R"(,le="0.1"})", 1},
           {"rbserve_real_verdicts_total" + generic, 7},
           {"rbserve_loaded_version" + generic, 1},
           {R"(rbserve_label_version{model="generic",label="stable"})", 1},
           {"rbserve_ready", 1}}) {
    EXPECT_EQ(Metric(start), value) << start;
  }
}

TEST_F(Scraping, CountsRowsThatFailAndLeavesALoadTestOutOfTheScores) {
  Connect("");
  v1::ScoreBatchRequest request = Stars(3);
  *request.add_candidates() = Wire(Image(29, 29));
  request.mutable_candidates(0)->set_id(std::string(1024, 'x'));
  request.mutable_candidates(1)->set_id(std::string(1025, 'x'));
  const v1::ScoreBatchResponse response = Must(ScoreBatch(request));
  EXPECT_EQ(response.results(0).id().size(), 1024);
  EXPECT_EQ(response.results(1).error(), "the id has 1025 bytes but the limit is 1024");
  for (const std::string batch : {"1", "20"}) {
    EXPECT_EQ(Client("load --seconds 0.1 --batch " + batch).status, 0);
  }
  EXPECT_EQ(Metric("rbserve_candidate_errors_total"), 2);
  EXPECT_EQ(Metric("rbserve_score_count"), 2);
  EXPECT_EQ(Metric("rbserve_real_verdicts_total"), 2);
}

TEST_F(Scraping, PassesPromtoolAndIsAllInTheManual) {
  Connect("");
  Must(Score(Star()));
  Write("metrics", Metrics());
  EXPECT_EQ(MustRun("for name in $(awk '/^# TYPE (rbserve|process)/ {print $3}' metrics); do\n"
                    "  grep -q $name '" SOURCE_DIR "/docs/serving.md' || echo $name\n"
                    "done"),
            "");
  if (Run("type promtool").status != 0 && !Soaking()) GTEST_SKIP() << "promtool is not on PATH";
  EXPECT_EQ(MustRun("promtool check metrics <metrics 2>&1"), "");
}

}  // namespace
}  // namespace rbserve
