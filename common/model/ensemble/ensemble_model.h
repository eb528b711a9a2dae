// Models that vote. The score is the weighted mean of theirs.
#pragma once

#include <vector>

#include "common/model/model.h"

namespace rbserve {

inline constexpr std::string_view kEnsembleKind = "ensemble";

struct EnsembleMember {
  std::string name;  // Only a record of where it came from.
  double weight = 0;
  std::string kind;
  InputSpec input;
  ModelFiles files;
};

// All the planes and pixels that any member needs, unscaled.
InputSpec EnsembleInput(const std::vector<EnsembleMember>& members);

// Holds a copy of each member. The weights sum to 1.
absl::StatusOr<ModelFiles> EncodeEnsembleModel(std::vector<EnsembleMember> members);

absl::StatusOr<std::unique_ptr<Model>> DecodeEnsembleModel(const InputSpec& input,
                                                           const ModelFiles& files,
                                                           const ModelDecoder& decode_member);

}  // namespace rbserve
