#include "trainer/learn/network/examples.h"

#include <algorithm>

#include "common/base/status.h"
#include "trainer/learn/learner.h"

namespace rbserve {

namespace {

constexpr size_t kRowsForEachRehearsed = 5;

}  // namespace

double Scarcity(const SetIndex& set) { return std::clamp(2500.0 / set.rows.size(), 0.3, 1.0); }

absl::StatusOr<std::vector<uint8_t>> Examples::Append(const Dataset& data, int threads) {
  const std::vector<SetRow>& rows = data.index().rows;
  const std::vector<Plane>& planes = options_.input.planes;
  const size_t first = stamps_.size();
  stamps_.resize(first + rows.size());
  return ReadViews(data, options_.input, threads, [&](size_t row, View view) {
    TrainingStamp& stamp = stamps_[first + row];
    stamp.real = rows[row].real;
    for (size_t i = 0; i < planes.size(); ++i) {
      const auto [level, sigma] = SkyOf(view.planes[i]);
      for (float& pixel : view.planes[i].pixels()) {
        pixel = std::clamp((pixel - level) / sigma, -1e9, 1e9);
      }
      stamp[planes[i]] = std::move(view.planes[i]);
    }
  });
}

absl::StatusOr<Examples> Examples::Load(const Dataset& data, const Options& options, int threads) {
  const std::vector<SetRow>& rows = data.index().rows;
  Examples examples;
  examples.options_ = options;
  RB_ASSIGN_OR_RETURN(examples.usable_, examples.Append(data, threads));
  if (options.rehearsal != nullptr) {
    examples.standard_ = StandardAugmentation::Light();
    examples.standard_.neighbours = 0.2;
    RB_ASSIGN_OR_RETURN(const auto usable, examples.Append(*options.rehearsal, threads));
    for (size_t i = 0; i < usable.size(); ++i) {
      if (usable[i] != 0) examples.rehearsed_.push_back(rows.size() + i);
    }
  }
  // Whoever labelled imported stamps may have had other views on a fading star.
  const auto imported = [](const SetRow& row) { return std::isnan(row.position.x); };
  examples.standard_.fading =
      options.input.planes.size() == kAllPlanes.size() && std::ranges::none_of(rows, imported);
  examples.standard_.spoiled *= Scarcity(data.index());
  examples.standard_.masked = examples.light_.masked = options.input.IsMasked();
  return examples;
}

std::vector<Example> Examples::Epoch(const RowList& rows, int round) const {
  const Augmentation augmentation = options_.augmentation;
  const bool standard = augmentation == Augmentation::kStandard;

  const bool flip = augmentation == Augmentation::kHflip || augmentation == Augmentation::kVflip;
  Random random = MakeRandom(options_.seed, round);
  std::array<RowList, 2> classes;
  for (const uint32_t row : rows) classes[stamps_[row].real].push_back(row);
  const size_t most = std::max(classes[0].size(), classes[1].size());

  std::vector<Example> examples;
  for (RowList& own : classes) {
    std::ranges::shuffle(own, random);
    for (size_t i = 0; i < (options_.oversample ? most : own.size()); ++i) {
      const uint32_t row = own[i % own.size()];
      const uint32_t draw = flip ? 1 : 1 + i / own.size() + (uint32_t{1} << 20) * round;
      if (!standard) examples.push_back({row});
      if (IsPaired(augmentation)) examples.push_back({row, draw});
      if (standard) examples.push_back({row, draw, rows[Pick(random, rows.size())]});
    }
  }
  for (size_t i = rehearsed_.empty() ? 0 : examples.size() / kRowsForEachRehearsed; i > 0; --i) {
    const uint32_t row = rehearsed_[Pick(random, rehearsed_.size())];
    examples.push_back({row, static_cast<uint32_t>(1 + Pick(random, 1 << 30)), row});
  }
  return examples;
}

LabelledRows Examples::Make(absl::Span<const Example> examples) const {
  Batch batch(options_.input.RowSize());
  LabelledRows made;
  for (const auto [row, draw, other] : examples) {
    TrainingStamp stamp = stamps_[row];
    if (draw > 0) {
      // MakeRandom would take a tenth of the training time.
      Random random((options_.seed * 0x9e37'79b9'7f4a'7c15) ^ (uint64_t{row} << 32 | draw));
      if (row >= usable_.size()) {
        Augment(light_, stamp, stamp, random);
      } else if (options_.augmentation == Augmentation::kStandard) {
        Augment(options_.simulated ? light_ : standard_, stamp, stamps_[other], random);
      } else {
        Perturb(options_.augmentation, absl::MakeSpan(stamp.planes), random);
      }
    }
    View view;
    for (const Plane plane : options_.input.planes) view.planes.push_back(std::move(stamp[plane]));
    AppendInput(view, options_.input, batch);
    made.labels.push_back(stamp.real);
  }
  made.inputs = batch.values();
  return made;
}

}  // namespace rbserve
