#include "trainer/simulate/simulated_set.h"

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "trainer/simulate/labelled_stamps.h"

namespace rbserve {

absl::StatusOr<Tally> BuildSimulatedSet(const SimulatedSetOptions& options) {
  SetOptions every_row = options.set;
  every_row.max_per_class = SIZE_MAX;
  RB_ASSIGN_OR_RETURN(const auto builder, SetBuilder::Create(every_row, {}));
  {
    Progress progress("simulating", options.telescopes);
    RB_RETURN_IF_ERROR(ParallelTry(options.telescopes, options.threads, [&](size_t i) {
      const uint64_t seed = MakeRandom(options.seed, options.for_pretraining ? i : ~i)();
      RB_ASSIGN_OR_RETURN(std::vector<LabelledStamp> stamps,
                          SimulateStamps(seed, options.set.stamp_size));
      builder->NameGroup(i, {absl::StrCat("telescope ", seed)});
      for (LabelledStamp& one : stamps) {
        one.row.group = i;
        builder->Add({std::move(one.row), i}, [&] { return std::move(one.stamps); });
      }
      progress.Advance();
      return absl::OkStatus();
    }));
  }
  return builder->Commit(SetBuilder::Classes::kAsTheyCame);
}

}  // namespace rbserve
