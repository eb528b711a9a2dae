// An ensemble of published models.
#pragma once

#include "common/model/ensemble/ensemble_model.h"
#include "common/registry/publish.h"
#include "trainer/learn/stored_model.h"

namespace rbserve {

struct Voter {
  EnsembleMember member;
  float tolerance = 0;
};

// With no threshold or figures yet. Those with a weight of 0 are left out.
absl::StatusOr<Draft> StartEnsembleDraft(std::vector<Voter> members, std::string_view voting,
                                         uint64_t seed);

struct EnsembleOptions {
  std::vector<double> weights;  // In any units. If empty and not fitted, they are equal.
  bool fit = false;
  double fpr = 0.01;
  int threads = 1;
};

struct Ensemble {
  Draft draft;
  std::map<VersionId, double> weights;
};

// It is measured on `data` or, if that is null, on the rows that its members all held out. With too
// few of those, it has no figures and its threshold is the weighted mean of the members'.
absl::StatusOr<Ensemble> MakeEnsemble(std::vector<StoredModel> members, const Dataset* data,
                                      const EnsembleOptions& options);

}  // namespace rbserve
