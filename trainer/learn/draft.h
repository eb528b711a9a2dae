// Fills in a version that is about to be published.
#pragma once

#include "common/registry/publish.h"
#include "trainer/learn/plan.h"

namespace rbserve {

Draft StartDraft(const Learner::Description& description, std::string_view recipe, uint64_t seed,
                 ModelFiles files);

// Adds to those that it has already.
absl::Status RecordSets(const Dataset& data, Draft& draft);

void RecordPlan(const Plan& plan, Draft& draft);

// Keeps `scores`, one for each of `rows`, beside the judgement of them.
void RecordJudgement(const Judgement& judgement, HeldOut rows, const std::vector<float>& scores,
                     Draft& draft);

// A version's files, less those that only tell how it was made and measured.
ModelFiles WithoutRecords(ModelFiles files);

}  // namespace rbserve
