#include "trainer/adapt/fine_tune.h"

#include <algorithm>

#include "common/base/staging.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "trainer/simulate/simulated_set.h"

namespace rbserve {
namespace {

constexpr size_t kRowsForEachTelescope = 100;

absl::Status MarkLearnt(const StoredModel& from, Dataset& data) {
  RB_ASSIGN_OR_RETURN(const std::vector<bool> seen, from.SeenRows(data));
  const size_t count = std::ranges::count(seen, true);
  if (count == seen.size()) {
    return Invalid(from.id.Text(), " has already seen every row, so none is left to measure on; ",
                   "add new ones, or start from the model that it came from");
  }
  if (count > 0) {
    Say(absl::StrCat(from.id.Text(), " has already seen ", count,
                     " of the rows, which count in neither the threshold nor the figures"));
  }
  data.MarkLearnt(seen);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Trained> FineTune(const StoredModel& from, Dataset& data, TrainOptions options,
                                 const fs::path& scratch) {
  RB_RETURN_IF_ERROR(from.CheckTunable());
  RB_ASSIGN_OR_RETURN(const InputSpec input, from.InputFor(data.index()));
  RB_RETURN_IF_ERROR(MarkLearnt(from, data));
  options.settings.from = &from;
  if (!input.IsMasked()) return Train(data, options);

  const Staging folder(scratch);
  const std::string path = folder.path() / "rehearsal.fits";
  const int telescopes =
      std::clamp<size_t>(data.index().rows.size() / kRowsForEachTelescope, 40, 200);
  RB_RETURN_IF_ERROR(BuildSimulatedSet({{.out = path, .stamp_size = input.size},
                                        telescopes,
                                        options.settings.seed,
                                        options.settings.threads})
                         .status());
  RB_ASSIGN_OR_RETURN(const Dataset rehearsal, Dataset::Open({path}));
  options.settings.rehearsal = &rehearsal;
  return Train(data, options);
}

}  // namespace rbserve
