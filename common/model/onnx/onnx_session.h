#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace rbserve {

// A model of one input in ONNX Runtime. It opens no files and starts no threads: each Run computes
// on its caller's. Safe to call from many threads.
class OnnxSession {
 public:
  struct Output {
    std::vector<int64_t> shape;
    std::vector<float> values;
  };

  static absl::StatusOr<OnnxSession> Open(std::string_view bytes);

  absl::StatusOr<Output> Run(absl::Span<const int64_t> shape, absl::Span<float> input,
                             const std::string& output) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace rbserve
