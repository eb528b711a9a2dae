#include <iostream>

#include "client/commands.h"
#include "client/load_run.h"
#include "client/options.h"
#include "common/base/random.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/image/limits.h"
#include "common/wire/wire.h"

namespace rbserve {
namespace {

// So that the server does not meet the same stamps in its caches.
constexpr int kDistinctStamps = 256;

struct Options {
  ClientOptions client;
  LoadPlan plan;
  int batch = 1;
  std::optional<int> stamp_size;
};

// A point source of any brightness and width, on noise.
Candidate MakeCandidate(int side, Random& random) {
  const double peak = LogUniform(random, 1, 100);
  const double sigma = Uniform(random, 0.4, 2.5);
  const int centre = side / 2;
  Candidate candidate;
  for (const Plane plane : kAllPlanes) {
    Image& stamp = candidate[plane] = Image(side, side);
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const double source =
            peak * std::exp(-std::pow(std::hypot(x - centre, y - centre) / sigma, 2) / 2);
        stamp(x, y) = Normal(random, 1) + (plane == Plane::kReference ? 0 : source);
      }
    }
  }
  return candidate;
}

absl::StatusOr<std::vector<std::string>> MakeRequests(const Options& options,
                                                      const v1::ModelInfo& model) {
  RB_ASSIGN_OR_RETURN(const std::vector<Plane> planes,
                      ParsePlanes({model.planes().begin(), model.planes().end()}));
  const int side = options.stamp_size.value_or(model.size());
  const size_t bytes = options.batch * planes.size() * (sizeof(float) * side * side + 20);
  if (bytes > kMaxRequestBytes) {
    return Invalid("a request would have ", bytes, " bytes but the limit is ", kMaxRequestBytes);
  }
  Random random = MakeRandom(options.plan.seed, 1);
  std::vector<std::string> requests;
  for (int made = 0; made < kDistinctStamps; made += options.batch) {
    v1::ScoreBatchRequest batch;
    batch.set_model(options.client.model);
    batch.set_synthetic(true);
    for (int i = 0; i < options.batch; ++i) {
      *batch.add_candidates() = CandidateToWire(MakeCandidate(side, random), planes);
    }
    // A batch of one is a ScoreRequest too, byte for byte.
    requests.push_back(batch.SerializeAsString());
  }
  return requests;
}

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(const Connection connection, Connection::Open(options.client.connection));
  RB_ASSIGN_OR_RETURN(const auto version, connection.Describe(options.client.model));
  const v1::ModelInfo& model = version.info;
  RB_ASSIGN_OR_RETURN(const std::vector<std::string> requests, MakeRequests(options, model));
  v1::ScoreBatchRequest trial;
  trial.ParseFromString(requests[0]);
  trial.mutable_candidates()->DeleteSubrange(1, options.batch - 1);
  RB_ASSIGN_OR_RETURN(const v1::ScoreBatchResponse answer, connection.ScoreBatch(trial));
  for (const v1::Result& result : answer.results()) {
    if (result.has_error()) return Invalid("the model scores no such stamp: ", result.error());
  }

  LoadResult result =
      RunLoad(connection, options.batch == 1 ? "Score" : "ScoreBatch", requests, options.plan);
  int64_t calls = 0;
  for (const auto& [code, latencies] : result.latencies) calls += latencies.size();
  if (calls == 0) return Invalid("no call fell due; give a higher --rate or more --seconds");
  const std::vector<float>& scored = result.latencies[absl::StatusCode::kOk];
  const std::vector<float>& refused = result.latencies[absl::StatusCode::kResourceExhausted];
  const int64_t late = std::ssize(result.latencies[absl::StatusCode::kDeadlineExceeded]);
  const int64_t failed = calls - std::ssize(scored) - std::ssize(refused) - late;
  const auto milliseconds = [](const std::vector<float>& latencies, double fraction) {
    return latencies.empty() ? Cell() : Rounded(1000 * Quantile(latencies, fraction), 3);
  };
  Table(std::cout, options.client.format,
        {"model", "batch", "calls", "refused", "late", "failed", "stamps_per_second", "median_ms",
         "p99_ms", "refusal_p99_ms"})
      .Print({model.name(), int64_t{options.batch}, calls, std::ssize(refused), late, failed,
              Rounded(result.answered_in_time * options.batch / options.plan.seconds, 1),
              milliseconds(scored, 0.5), milliseconds(scored, 0.99), milliseconds(refused, 0.99)});
  if (result.unsent > 0) {
    Say(absl::StrCat("this client fell behind the --rate, and did not send ", result.unsent,
                     " calls"));
  }
  if (result.first_error.ok()) return Outcome::kAllDone;
  Say(absl::StrCat("the first error was: ", result.first_error.message()));
  return Outcome::kSomeFailed;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  AddServerOptions(app, options->client);
  AddModelOption(app, options->client);
  app.add_option("--seconds", options->plan.seconds, "How long to go on")
      ->check(Between(0.01, 3600))
      ->capture_default_str();
  app.add_option("--batch", options->batch, "Stamps a call: 1 calls Score, and more ScoreBatch")
      ->check(Between(1, kMaxCandidates))
      ->capture_default_str();
  app.add_option("--stamp-size", options->stamp_size, "Their side; by default, the model's")
      ->check(Between(1, kMaxStampSide));
  CLI::Option* rate =
      app.add_option("--rate", options->plan.rate, "Calls a second, whatever the server does")
          ->check(Between(0.01, 1e7));
  app.add_option("--in-flight", options->plan.in_flight, "Or keep this many calls going")
      ->check(Between(1, 10'000))
      ->excludes(rate)
      ->capture_default_str();
  AddSeedOption(app, options->plan.seed);
  return [options] { return Run(*options); };
}

}  // namespace

Command LoadCommand() {
  return {"load", "Send synthetic stamps to your own server, and measure its speed and latency.",
          "rb-client load --batch 100 --seconds 10", Define};
}

}  // namespace rbserve
