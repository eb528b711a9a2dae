#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/image/input.h"

namespace rbserve {

// A loaded classifier. Immutable, and safe to call from many threads at once.
class Model {
 public:
  virtual ~Model() = default;

  // The planes, size and scaling that `Score` expects.
  virtual const InputSpec& input() const = 0;

  // Writes one score in [0, 1] for each row of `batch`. A row's score does not depend on the rest.
  // NaN is a row that it cannot score.
  virtual absl::Status Score(const Batch& batch, absl::Span<float> scores) const = 0;

  // The most rows that are worth scaling ahead. More than it works on at once only leave the cache.
  virtual size_t BatchRows() const { return SIZE_MAX; }

  // Also writes each score's standard deviation: by default, over the eight flips and turns.
  virtual absl::Status ScoreWithSpread(const Batch& batch, absl::Span<float> scores,
                                       absl::Span<float> spreads) const;
};

// A model as it is stored: each file's name and bytes.
using ModelFiles = std::map<std::string, std::string>;

// Runs no code from the files, and trusts nothing in them.
using ModelDecoder = std::function<absl::StatusOr<std::unique_ptr<Model>>(
    std::string_view kind, const InputSpec& input, const ModelFiles& files)>;

}  // namespace rbserve
