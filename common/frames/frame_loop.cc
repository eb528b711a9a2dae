#include "common/frames/frame_loop.h"

#include <atomic>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"

namespace rbserve {

absl::StatusOr<size_t> ForEachFrame(std::string_view title, size_t count, int threads,
                                    absl::FunctionRef<absl::Status(size_t)> work) {
  if (count == 1) {
    RB_RETURN_IF_ERROR(work(0));
    return 0;
  }
  std::atomic<size_t> left_out = 0;
  Progress progress(title, count);
  ParallelFor(count, threads, [&](size_t i) {
    absl::Status status;
    try {
      status = work(i);
    } catch (const std::bad_alloc&) {
      status = absl::ResourceExhaustedError(absl::StrCat("frame ", i + 1, ": out of memory"));
    }
    if (!status.ok()) {
      Warn(absl::StrCat("left out ", status.message()));
      ++left_out;
    }
    progress.Advance();
  });
  if (left_out == count) return Invalid("none of the ", count, " frames could be used");
  return left_out.load();
}

Outcome OutcomeAfter(size_t left_out) {
  if (left_out == 0) return Outcome::kAllDone;
  Say(absl::StrCat("frames left out: ", left_out));
  return Outcome::kSomeFailed;
}

}  // namespace rbserve
