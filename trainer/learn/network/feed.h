#pragma once

#include <map>
#include <memory>

#include "common/model/network/network.h"
#include "trainer/learn/network/examples.h"

namespace rbserve {

// The input of the layers that are being trained: examples, passed through any frozen layers.
class Feed {
 public:
  // `frozen` may be null. `examples` outlives the feed.
  Feed(const Examples& examples, std::unique_ptr<Network> frozen, int threads)
      : examples_(examples), frozen_(std::move(frozen)), threads_(threads) {}

  bool has_frozen_layers() const { return frozen_ != nullptr; }

  // Computes and keeps the frozen features of those that are new, up to a limit on memory.
  void Prepare(std::vector<Example> examples);

  // Safe to call from many threads, but not during Prepare.
  LabelledRows Rows(absl::Span<const Example> examples) const;

 private:
  std::vector<LabelledRows> Compute(absl::Span<const Example> examples) const;

  const Examples& examples_;
  std::unique_ptr<Network> frozen_;
  int threads_;
  std::map<Example, LabelledRows> kept_;
};

}  // namespace rbserve
