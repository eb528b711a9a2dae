// Synthetic stamps that are stored with a version, beside their scores. A release or a processor
// that scores them differently must not serve that version.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/model/model.h"

namespace rbserve {

inline constexpr const char* kProbesFile = "probes.bin";

// Raw float32 stamps in the planes and size of `spec`: stars, a dipole, a trail and a hot pixel.
std::string MakeProbes(const InputSpec& spec);

std::vector<Candidate> ReadProbes(const InputSpec& spec, std::string_view probes);

absl::StatusOr<std::vector<float>> ScoreProbes(const Model& model, std::string_view probes);

}  // namespace rbserve
