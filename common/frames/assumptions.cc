#include "common/frames/assumptions.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/base/statistics.h"
#include "common/cli/console.h"

namespace rbserve {

void Assumptions::Note(const DetectedFrame& science) {
  const Calibration& calibration = science.frame.calibration;
  const std::scoped_lock lock(mutex_);
  no_gain_ += !science.found.gain;
  no_zero_point_ += !calibration.zero_point;
  unsaturated_ += !science.found.saturation;
  if (science.found.saturation && !calibration.saturation) {
    estimated_saturations_.push_back(*science.found.saturation);
  }
}

void Assumptions::Report(std::string_view without_gain, std::string_view without_zero_point) {
  const auto say = [](size_t count, std::string_view lack, std::string_view assumption) {
    if (count == 0 || assumption.empty()) return;
    Say(absl::StrCat("no ", lack, " for ", count, " science frame", count > 1 ? "s: " : ": ",
                     assumption));
  };
  const std::scoped_lock lock(mutex_);
  say(no_gain_, "usable --gain or GAIN", without_gain);
  if (!estimated_saturations_.empty()) {
    say(estimated_saturations_.size(), "--saturation or SATURATE",
        absl::StrFormat("assumed about %.5g, from flat-topped stars",
                        Median(estimated_saturations_)));
  }
  say(unsaturated_, "--saturation or SATURATE",
      "no star is flat-topped, so assumed none saturates");
  say(no_zero_point_, "--zero-point or MAGZP", without_zero_point);
}

}  // namespace rbserve
