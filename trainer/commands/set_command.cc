#include "trainer/commands/set_command.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/printable.h"
#include "common/frames/frame_options.h"
#include "common/image/input.h"

namespace rbserve {

void AddSetOptions(CLI::App& app, SetOptions& options) {
  app.add_option("--out", options.out, "The set to write")->type_name("SET")->required();
  AddOverwriteOption(app, options.overwrite);
  app.add_option("--stamp-size", options.stamp_size, "The stamps' side in pixels")
      ->check(OddBetween(kPaperStampSize, 511))
      ->capture_default_str();
}

void AddFrameSetOptions(CLI::App& app, FrameSetOptions& options) {
  AddFrameListOptions(app, options.list);
  AddSetOptions(app, options.set);
  app.add_option("--max-per-class", options.set.max_per_class, "The most rows of each class")
      ->check(Between(1, 1e9))
      ->capture_default_str();
  AddSeedOption(app, options.seed);
  AddThreadsOption(app, options.threads);
  AddFrameOptions(app, options.frames);
}

void AddPointSourcesOption(CLI::App& app, FrameSetOptions& options) {
  app.add_flag("--keep-point-sources", options.keep_point_sources,
               "Call every detection bogus, as the paper does, even one that fits the PSF");
}

void PrintCount(int64_t count, std::string_view what) {
  std::cout << absl::StreamFormat("%9d  %s\n", count, what);
}

void PrintWritten(const SetOptions& options) {
  std::cout << "wrote " << Printable(options.out) << '\n';
}

}  // namespace rbserve
