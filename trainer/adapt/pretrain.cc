#include "trainer/adapt/pretrain.h"

#include "common/base/staging.h"
#include "common/base/status.h"
#include "trainer/learn/draft.h"
#include "trainer/simulate/simulated_set.h"

namespace rbserve {

absl::StatusOr<Draft> Pretrain(const PretrainOptions& options, const fs::path& scratch) {
  const RecipeOptions& settings = options.train.settings;
  const Staging folder(scratch);
  const std::string path = folder.path() / "simulated.fits";
  RB_RETURN_IF_ERROR(BuildSimulatedSet({{.out = path},
                                        options.telescopes,
                                        settings.seed,
                                        settings.threads,
                                        /*for_pretraining=*/true})
                         .status());
  RB_ASSIGN_OR_RETURN(const Dataset data, Dataset::Open({path}));
  RB_ASSIGN_OR_RETURN(Trained trained, Train(data, options.train));
  Draft& draft = trained.draft;
  draft.files = WithoutRecords(std::move(draft.files));
  v1::Manifest::Provenance& provenance = *draft.manifest.mutable_provenance();
  provenance.mutable_sets(0)->set_path("simulated");
  (*provenance.mutable_settings())[kSimulatedSetting] = absl::StrCat(options.telescopes);
  return std::move(draft);
}

}  // namespace rbserve
