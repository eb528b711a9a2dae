#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace rbserve {

// Calls `work` for 0 to count - 1, from up to `threads` threads, and waits.
void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t)> work);

// The same, but starts no more work after an error, and returns that error.
absl::Status ParallelTry(size_t count, int threads, absl::FunctionRef<absl::Status(size_t)> work);

}  // namespace rbserve
