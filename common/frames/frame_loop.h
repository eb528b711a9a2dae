#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/cli/program.h"

namespace rbserve {

// Calls `work` for each of `count` frames, from `threads` threads. A frame that fails is named on
// standard error and the rest go on. Returns how many failed, or an error if all did.
absl::StatusOr<size_t> ForEachFrame(std::string_view title, size_t count, int threads,
                                    absl::FunctionRef<absl::Status(size_t)> work);

// Says how many were left out, if any.
Outcome OutcomeAfter(size_t left_out);

}  // namespace rbserve
