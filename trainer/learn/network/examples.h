// What a network trains on: a set's rows, augmented and oversampled.
#pragma once

#include <compare>
#include <vector>

#include "common/image/input.h"
#include "trainer/learn/augmentation.h"
#include "trainer/learn/dataset.h"
#include "trainer/learn/network/descent.h"
#include "trainer/learn/network/standard_augmentation.h"

namespace rbserve {

struct Example {
  auto operator<=>(const Example&) const = default;

  uint32_t row = 0;
  uint32_t draw = 0;   // 0 is the stamp as it is. Each other number is one augmentation of it.
  uint32_t other = 0;  // The training row that the standard augmentation borrows from.
};

// From 1 for a small set, which needs more help against overfitting, to 0.3 for a large one.
double Scarcity(const SetIndex& set);

// Keeps the stamps in memory. Safe to call from many threads.
class Examples {
 public:
  struct Options {
    InputSpec input;
    Augmentation augmentation = Augmentation::kNone;
    bool oversample = true;
    uint64_t seed = 1;
    bool simulated = false;  // Such stamps are augmented lightly.
    // Simulated stamps that fill out each epoch, so that fine-tuning forgets no kind of source or
    // artefact that the set lacks. May be null.
    const Dataset* rehearsal = nullptr;
  };

  static absl::StatusOr<Examples> Load(const Dataset& data, const Options& options, int threads);

  const std::vector<uint8_t>& usable() const { return usable_; }

  // Made from `rows` alone. The rare class is repeated until it matches the other, and both have
  // the same share augmented, or augmentation would give the label away. A `round` repeats.
  std::vector<Example> Epoch(const RowList& rows, int round) const;

  // Scaled by the code that serves.
  LabelledRows Make(absl::Span<const Example> examples) const;

 private:
  absl::StatusOr<std::vector<uint8_t>> Append(const Dataset& data, int threads);

  Options options_;
  std::vector<TrainingStamp> stamps_;  // The set's, and then the rehearsal's.
  RowList rehearsed_;
  std::vector<uint8_t> usable_;
  StandardAugmentation standard_;
  StandardAugmentation light_ = StandardAugmentation::Light();
};

}  // namespace rbserve
