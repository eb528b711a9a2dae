#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "common/model/score.h"
#include "common/registry/index.h"
#include "prometheus/histogram.h"
#include "server/lane.h"

namespace rbserve {

// How long a model has lately taken over a row. Safe to call from many threads.
class Pace {
 public:
  void Observe(double seconds, size_t rows);
  double SecondsPerRow() const;

 private:
  mutable std::mutex mutex_;
  double seconds_ = 0;
  double rows_ = 0;
};

// A loaded version, and what serving has learnt of it. Calls share it, so it outlives its place in
// the model table for as long as one needs it.
class ServedModel {
 public:
  // Warms the model up, and so measures its pace.
  ServedModel(VersionId id, std::string fingerprint, float threshold,
              std::unique_ptr<const Model> model);

  const VersionId& id() const { return id_; }
  const std::string& fingerprint() const { return fingerprint_; }
  float threshold() const { return threshold_; }
  const Model& model() const { return *model_; }

  Pace& pace(Lane lane, bool with_uncertainty) const { return paces_[lane][with_uncertainty]; }
  // The fewest and the most rows that are worth scoring in one go.
  std::pair<size_t, size_t> SliceRows(Lane lane, bool with_uncertainty) const;

  // Adds a candidate's outcome to the next three.
  void Count(const absl::StatusOr<Prediction>& scored) const;
  const prometheus::Histogram& scores() const { return scores_; }
  uint64_t real_verdicts() const { return real_verdicts_; }
  uint64_t candidate_errors() const { return candidate_errors_; }

  void MarkUsed() const { used_ = true; }
  // Whether it was used since this was last asked.
  bool TakeUsed() const { return used_.exchange(false); }

 private:
  VersionId id_;
  std::string fingerprint_;
  float threshold_;
  std::unique_ptr<const Model> model_;
  double slice_seconds_ = 0;
  mutable PerLane<std::array<Pace, 2>> paces_;
  mutable prometheus::Histogram scores_;
  mutable std::atomic<uint64_t> real_verdicts_ = 0;
  mutable std::atomic<uint64_t> candidate_errors_ = 0;
  mutable std::atomic<bool> used_ = false;
};

// How long a worker spends on one lane before it looks at the other.
inline constexpr double kSliceSeconds = 0.01;

}  // namespace rbserve
