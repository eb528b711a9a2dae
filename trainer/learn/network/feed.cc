#include "trainer/learn/network/feed.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/cli/console.h"

namespace rbserve {
namespace {

// The pooled features of 260,000 examples, or the maps of a few thousand at 224 pixels.
constexpr size_t kMostBytes = size_t{2} << 30;
constexpr size_t kChunk = 32;

}  // namespace

std::vector<LabelledRows> Feed::Compute(absl::Span<const Example> examples) const {
  const LabelledRows stamps = examples_.Make(examples);
  const std::vector<float> features = frozen_->Run(stamps.inputs);
  const size_t size = frozen_->graph().output().Size();
  std::vector<LabelledRows> each(examples.size());
  for (size_t i = 0; i < each.size(); ++i) {
    each[i] = {{features.begin() + i * size, features.begin() + (i + 1) * size},
               {stamps.labels[i]}};
  }
  return each;
}

void Feed::Prepare(std::vector<Example> examples) {
  if (!frozen_) return;
  std::ranges::sort(examples);
  examples.erase(std::ranges::unique(examples).begin(), examples.end());
  std::erase_if(examples, [&](const Example& example) { return kept_.contains(example); });
  const size_t room = kMostBytes / (sizeof(float) * frozen_->graph().output().Size());
  examples.resize(std::min(examples.size(), room - kept_.size()));

  std::vector<std::vector<LabelledRows>> chunks((examples.size() + kChunk - 1) / kChunk);
  Progress progress("frozen features", chunks.size());
  ParallelFor(chunks.size(), threads_, [&](size_t i) {
    chunks[i] = Compute(absl::MakeSpan(examples).subspan(i * kChunk, kChunk));
    progress.Advance();
  });
  for (size_t i = 0; i < examples.size(); ++i) {
    kept_[examples[i]] = std::move(chunks[i / kChunk][i % kChunk]);
  }
}

LabelledRows Feed::Rows(absl::Span<const Example> examples) const {
  if (!frozen_) return examples_.Make(examples);
  std::vector<Example> absent(examples.begin(), examples.end());
  std::erase_if(absent, [&](const Example& example) { return kept_.contains(example); });
  const std::vector<LabelledRows> computed = Compute(absent);
  auto next = computed.begin();
  LabelledRows rows;
  for (const Example& example : examples) {
    const auto found = kept_.find(example);
    const LabelledRows& one = found == kept_.end() ? *next++ : found->second;
    rows.inputs.insert(rows.inputs.end(), one.inputs.begin(), one.inputs.end());
    rows.labels.push_back(one.labels[0]);
  }
  return rows;
}

}  // namespace rbserve
