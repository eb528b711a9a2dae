#include "trainer/learn/learner.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"

namespace rbserve {

absl::Status CheckSetHasPlanes(const SetIndex& set, const std::vector<Plane>& planes,
                               std::string_view subject) {
  for (const Plane plane : planes) {
    if (std::ranges::count(set.planes, plane) > 0) continue;
    return Invalid(subject, " needs a ", PlaneName(plane), " plane, and the set has none");
  }
  return absl::OkStatus();
}

absl::StatusOr<InputSpec> InputOfSize(const SetIndex& set, std::vector<Plane> planes, int size,
                                      Scaling scaling) {
  RB_RETURN_IF_ERROR(CheckSetHasPlanes(set, planes, "the recipe"));
  const int whole = std::max(size, kPaperStampSize);
  if (set.size < whole) {
    return Invalid("the stamps are ", set.size, " pixels wide but the model needs ", whole);
  }
  return InputSpec{std::move(planes), whole, scaling, size < whole ? size : 0};
}

absl::StatusOr<std::vector<uint8_t>> ReadViews(const Dataset& data, const InputSpec& input,
                                               int threads,
                                               absl::FunctionRef<void(size_t, View)> take) {
  constexpr size_t kChunk = 256;
  std::vector<uint8_t> usable(data.index().rows.size());
  Progress progress("reading stamps", usable.size());
  RB_RETURN_IF_ERROR(ParallelTry((usable.size() + kChunk - 1) / kChunk, threads, [&](size_t chunk) {
    const size_t end = std::min(usable.size(), (chunk + 1) * kChunk);
    for (size_t row = chunk * kChunk; row < end; ++row) {
      RB_ASSIGN_OR_RETURN(const Candidate candidate, data.Read(row));
      absl::StatusOr<View> view = CropToView(candidate, input);
      usable[row] = view.ok();
      if (view.ok()) take(row, *std::move(view));
    }
    progress.Advance(end - chunk * kChunk);
    return absl::OkStatus();
  }));
  if (const size_t unusable = std::ranges::count(usable, 0); unusable > 0) {
    Say(absl::StrCat("not training on ", unusable, " stamps that are constant or lack a centre"));
  }
  return usable;
}

absl::StatusOr<RowList> UsableRows(const SetIndex& set, RowList rows,
                                   const std::vector<uint8_t>& usable, std::string_view purpose) {
  std::erase_if(rows, [&](uint32_t row) { return usable[row] == 0; });
  const size_t real = std::ranges::count_if(rows, [&](uint32_t row) { return set.rows[row].real; });
  if (real == 0 || real == rows.size()) {
    return Invalid("no usable ", real == 0 ? "real" : "bogus", " row is left to ", purpose, " on");
  }
  return rows;
}

}  // namespace rbserve
