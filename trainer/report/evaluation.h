// Published models, measured on a set.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/model/forest/forest.h"
#include "common/model/network/device.h"
#include "trainer/learn/dataset.h"
#include "trainer/learn/score_rows.h"
#include "trainer/report/figures.h"

namespace rbserve {

struct Evaluation {
  bool CallsReal(size_t row) const { return scores[row] >= threshold; }

  // Fills in `roc` and `figures` from `scores` and `threshold`.
  void Measure(const SetIndex& set, const Bootstrap& bootstrap);

  std::string model;  // Such as "mine@2".
  float threshold = 0;
  InputSpec input;
  std::optional<Forest> forest;  // Where that is its kind.

  std::vector<float> scores;  // Of each row, or kNoScore.
  Roc roc;
  std::vector<Figure> figures;
  // The rows whose stamp or frame was in its training sets.
  size_t overlap = 0;
  // What a reader of the figures must know.
  std::vector<std::string> warnings;
};

std::string OverlapMessage(const Evaluation& evaluation, const SetIndex& set);

// `models` are as users name them. The set must have both classes.
absl::StatusOr<std::vector<Evaluation>> Evaluate(const Dataset& data,
                                                 const std::filesystem::path& registry,
                                                 const std::vector<std::string>& models,
                                                 std::optional<float> threshold,
                                                 const Bootstrap& bootstrap,
                                                 Device device = Device::kCpu);

}  // namespace rbserve
