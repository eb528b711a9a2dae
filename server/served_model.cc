#include "server/served_model.h"

#include <algorithm>
#include <cmath>

#include "common/base/clock.h"
#include "common/registry/probes.h"

namespace rbserve {
namespace {

// Each slice outweighs the one before it by this much.
constexpr double kForgetting = 0.95;

size_t RowsIn(double seconds, double seconds_per_row) {
  return std::clamp<double>(std::ceil(seconds / seconds_per_row), 1, kScoringChunk);
}

}  // namespace

void Pace::Observe(double seconds, size_t rows) {
  const std::scoped_lock lock(mutex_);
  seconds_ = kForgetting * seconds_ + seconds;
  rows_ = kForgetting * rows_ + rows;
}

double Pace::SecondsPerRow() const {
  const std::scoped_lock lock(mutex_);
  return std::max(seconds_ / rows_, 1e-9);
}

ServedModel::ServedModel(VersionId id, std::string fingerprint, float threshold,
                         std::unique_ptr<const Model> model)
    : id_(std::move(id)),
      fingerprint_(std::move(fingerprint)),
      threshold_(threshold),
      model_(std::move(model)),
      scores_({0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999}) {
  const std::vector<Candidate> probes = ReadProbes(model_->input(), MakeProbes(model_->input()));
  // The first run pays for what a library sets up for a new size of batch.
  const auto seconds_for = [&](size_t rows) {
    Clock::time_point start;
    for (int run = 0; run < 2; ++run) {
      start = Clock::now();
      ScoreCandidates(*model_, rows, [&](size_t i) { return probes[i % probes.size()]; });
    }
    return SecondsSince(start);
  };
  const double one_row_seconds = seconds_for(1);
  // On a GPU one row takes as long as many, so a slice must outlast a few single rows.
  slice_seconds_ = std::max(kSliceSeconds, 4 * one_row_seconds);
  size_t rows = RowsIn(kSliceSeconds, one_row_seconds);
  double seconds = rows > 1 ? seconds_for(rows) : one_row_seconds;
  // A very large forest is several times faster in whole chunks, however long they take.
  if (rows < kScoringChunk && kScoringChunk * seconds / rows < 0.5) {
    if (const double whole = seconds_for(kScoringChunk);
        whole / kScoringChunk < seconds / rows / 2) {
      slice_seconds_ = std::max(slice_seconds_, 2 * whole);
      rows = kScoringChunk;
      seconds = whole;
    }
  }
  for (const Lane lane : kLanes) {
    pace(lane, false).Observe(seconds, rows);
    pace(lane, true).Observe(kOrientations * seconds, rows);
  }
}

void ServedModel::Count(const absl::StatusOr<Prediction>& scored) const {
  if (!scored.ok()) {
    ++candidate_errors_;
    return;
  }
  scores_.Observe(scored->score);
  real_verdicts_ += scored->score >= threshold_;
}

std::pair<size_t, size_t> ServedModel::SliceRows(Lane lane, bool with_uncertainty) const {
  const double per_row = pace(lane, with_uncertainty).SecondsPerRow();
  return {RowsIn(slice_seconds_ / 8, per_row), RowsIn(slice_seconds_, per_row)};
}

}  // namespace rbserve
