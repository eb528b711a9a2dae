// Fills in a version that is about to be published.
#pragma once

#include "common/registry/publish.h"
#include "trainer/learn/plan.h"
#include "trainer/learn/stored_model.h"

namespace rbserve {

inline constexpr const char* kReportFile = "report.html";

Draft StartDraft(const Learner::Description& description, std::string_view recipe, uint64_t seed,
                 ModelFiles files);

// Adds to those that it has already.
absl::Status RecordSets(const Dataset& data, Draft& draft);

// Adds those of a model that it is made from, so that `evaluate` knows what that one has seen.
void InheritSets(const StoredModel& parent, Draft& draft);

void RecordPlan(const Plan& plan, Draft& draft);

// Keeps `scores`, one for each of `rows`, beside the judgement of them.
void RecordJudgement(const Judgement& judgement, HeldOut rows, const std::vector<float>& scores,
                     Draft& draft);

// A version's files, less those that only tell how it was made and measured.
ModelFiles WithoutRecords(ModelFiles files);

}  // namespace rbserve
