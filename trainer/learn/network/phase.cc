#include "trainer/learn/network/phase.h"

#include <algorithm>
#include <numbers>

#include "absl/strings/str_format.h"
#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"

namespace rbserve {
namespace {

// `done` runs from 0 to 1.
double LearningRate(const Phase& phase, double done) {
  constexpr double kWarming = 0.1;
  if (!phase.one_cycle) return phase.learning_rate;
  if (done < kWarming) return phase.learning_rate * done / kWarming;
  const double falling = (done - kWarming) / (1 - kWarming);
  return phase.learning_rate * (1 + std::cos(std::numbers::pi * falling)) / 2;
}

Checkpoint Validate(const Phase& phase, const Graph& graph, Weights weights, const Feed& feed,
                    const PhaseData& data) {
  constexpr size_t kChunk = 32;
  const absl::Span<const Example> examples = data.validation;
  const Network network(graph, weights, phase.descent.device);
  std::vector<float> log_odds(examples.size());
  std::vector<float> labels(examples.size());
  ParallelFor((examples.size() + kChunk - 1) / kChunk, phase.descent.threads, [&](size_t i) {
    const LabelledRows rows = feed.Rows(examples.subspan(i * kChunk, kChunk));
    std::ranges::copy(network.LogOdds(rows.inputs), &log_odds[i * kChunk]);
    std::ranges::copy(rows.labels, &labels[i * kChunk]);
  });
  return {std::move(weights), FitCalibration(log_odds, labels, data.balanced)};
}

// Returns the mean loss, as soon as that is not finite.
double RunEpoch(const Phase& phase, int epoch, absl::Span<const Example> examples, const Feed& feed,
                Descent& descent) {
  const size_t steps = (examples.size() + phase.batch_size - 1) / phase.batch_size;
  Progress progress(absl::StrCat(phase.name, " epoch ", epoch), steps);
  double loss = 0;
  for (size_t step = 0; step < steps && std::isfinite(loss); ++step) {
    const size_t start = step * examples.size() / steps;
    const auto fetch = [&](size_t first, size_t end) {
      return feed.Rows(examples.subspan(start + first, end - first));
    };
    const double done = (epoch - 1 + (step + 0.5) / steps) / phase.epochs;
    loss += descent.Step((step + 1) * examples.size() / steps - start, fetch,
                         LearningRate(phase, done));
    progress.Advance();
  }
  return loss / steps;
}

}  // namespace

absl::StatusOr<Checkpoint> RunPhase(const Phase& phase, const Graph& graph, const Weights& start,
                                    Feed& feed, const PhaseData& data) {
  feed.Prepare(data.validation);
  Descent descent(graph, start, phase.descent);
  Random random = MakeRandom(phase.descent.seed);
  Checkpoint best{.calibration = {.loss = HUGE_VAL}};
  if (phase.continues) best = Validate(phase, graph, descent.weights(), feed, data);
  OddsCalibration least = best.calibration;
  for (int epoch = 1; epoch <= phase.epochs; ++epoch) {
    // Frozen features are computed once, so their augmentations are drawn once.
    std::vector<Example> examples = data.epoch(feed.has_frozen_layers() ? 0 : epoch);
    feed.Prepare(examples);
    std::ranges::shuffle(examples, random);
    const double loss = RunEpoch(phase, epoch, examples, feed, descent);
    Checkpoint now = Validate(phase, graph, descent.weights(), feed, data);
    if (!std::isfinite(loss + now.calibration.loss)) {
      return Invalid("the loss is not finite in ", phase.name, " epoch ", epoch,
                     ", so nothing was published; try a lower --learning-rate");
    }
    if (data.tell_each_epoch) {
      Say(absl::StrFormat("%s epoch %d of %s%d: loss %.4f, validation loss %.4f", phase.name, epoch,
                          phase.patience ? "at most " : "", phase.epochs, loss,
                          now.calibration.loss));
    }
    now.epoch = epoch;
    const bool lowest = now.calibration.loss < least.loss;
    if (lowest) least = now.calibration;
    // A schedule is meant to run to its end, and a few validation rows can favour an early epoch by
    // chance.
    if (lowest || (phase.one_cycle && !IsClearlyWorse(now.calibration, least)))
      best = std::move(now);
    if (phase.patience && epoch - best.epoch >= *phase.patience) break;
  }
  Say(absl::StrFormat("%s: kept epoch %d, with a validation loss of %.4f", phase.name, best.epoch,
                      best.calibration.loss));
  return best;
}

}  // namespace rbserve
