#include "common/frames/frame_options.h"

namespace rbserve {

void AddFrameOptions(CLI::App& app, FrameOptions& options) {
  const auto add = [&](const char* name, auto& value, const char* description) {
    return app.add_option(name, value, description)->group("FRAMES");
  };
  add("--gain", options.calibration.gain, "Electrons a count, in place of the header's")
      ->check(Positive());
  add("--saturation", options.calibration.saturation,
      "The level at which pixels saturate, in place of the header's or an estimate")
      ->check(Positive());
  add("--zero-point", options.calibration.zero_point,
      "The magnitude of one count, in place of the header's")
      ->check(Between(-100, 100));
  add("--mask", options.mask, "An image whose non-zero pixels are bad")->type_name("FILE");
  add("--science-sigma", options.science_threshold, "The detection threshold in science frames")
      ->check(Between(0.5, 1000))
      ->capture_default_str();
  add("--difference-sigma", options.difference_threshold, "The detection threshold in differences")
      ->check(Between(0.5, 1000))
      ->capture_default_str();
  add("--min-area", options.min_area, "The fewest pixels in a detection")
      ->check(Between(1, 10000))
      ->capture_default_str();
}

}  // namespace rbserve
