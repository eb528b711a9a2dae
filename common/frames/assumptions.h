#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "common/frames/frame_reader.h"

namespace rbserve {

// What a run took for granted where the science frames' headers were silent.
// Safe to call from many threads.
class Assumptions {
 public:
  void Note(const DetectedFrame& science);

  // On standard error. Each argument is what came of that lack, or empty if nothing did.
  void Report(std::string_view without_gain, std::string_view without_zero_point);

 private:
  std::mutex mutex_;
  size_t no_gain_ = 0;
  size_t no_zero_point_ = 0;
  size_t unsaturated_ = 0;
  std::vector<float> estimated_saturations_;
};

}  // namespace rbserve
