#include "common/frames/frame_options.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace rbserve {
namespace {

void AddMaskBitsOption(CLI::App& app, const std::string& name, std::optional<MaskBits>& bits,
                       const std::string& help) {
  const auto parse = [&bits, name](const std::string& text) {
    bits = 0;
    if (text == "none") return;
    for (const std::string_view one : absl::StrSplit(text, ',')) {
      int bit = 0;
      if (!absl::SimpleAtoi(one, &bit) || bit < 0 || bit > 63) {
        throw CLI::ValidationError(name, text + " is neither bits from 0 to 63 nor none");
      }
      *bits |= MaskBits{1} << bit;
    }
  };
  app.add_option_function<std::string>(name, parse, help)->type_name("N,...")->group("FRAMES");
}

}  // namespace

void AddFrameListOptions(CLI::App& app, FrameListOptions& options) {
  CLI::Option* science =
      app.add_option("--science", options.science, "The new frames")->type_name("FILE");
  app.add_option("--reference", options.reference, "An earlier frame of their field, to subtract")
      ->type_name("FILE");
  app.add_option("--frames", options.table,
                 "In place of those, a table with a row a frame and the columns science, "
                 "reference, difference, catalogue, mask and field as needed")
      ->type_name("CSV")
      ->excludes(science);
  AddMaskOptions(app, options);
}

void AddMaskOptions(CLI::App& app, FrameListOptions& options) {
  app.add_option("--mask", options.mask, "An image whose non-zero pixels are bad in the new frames")
      ->type_name("FILE")
      ->group("FRAMES");
  app.add_option("--reference-mask", options.reference_mask, "The same for the reference")
      ->type_name("FILE")
      ->group("FRAMES");
}

void AddCatalogueOption(CLI::App& app, FrameListOptions& options) {
  app.add_option("--catalogue,--catalog", options.catalogue,
                 "One frame's catalogue, in place of detecting: SExtractor's, photutils's, or x "
                 "and y or ra and dec")
      ->type_name("FILE")
      ->excludes("--frames");
}

void AddFrameOptions(CLI::App& app, FrameOptions& options) {
  const auto add = [&](const char* name, auto& value, const char* description) {
    return app.add_option(name, value, description)->group("FRAMES");
  };
  AddMaskBitsOption(app, "--mask-bits", options.mask_bits,
                    "The bits, from 0, that mask in --mask or else in the frame's own mask, or "
                    "none. By default, all but those that the header calls harmless");
  AddMaskBitsOption(app, "--reference-mask-bits", options.reference_mask_bits,
                    "Those for the reference, where they differ");
  add("--gain", options.calibration.gain, "Electrons a count, in place of the header's")
      ->check(Positive());
  add("--saturation", options.calibration.saturation,
      "The level at which pixels saturate, in place of the header's or an estimate")
      ->check(Positive());
  add("--zero-point", options.calibration.zero_point,
      "The magnitude of one count, in place of the header's")
      ->check(Between(-100, 100));
  add("--reference-saturation", options.reference_saturation,
      "The level at which the reference saturates, in place of its header's or an estimate")
      ->check(Positive());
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
