#include "trainer/sets/inject.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "common/frames/frame_loop.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/set_command.h"

namespace rbserve {
namespace {

void PrintRecovery(std::string_view what, const Recovery& recovery) {
  std::cout << absl::StreamFormat("%-20s %9d %9d %7.1f%%\n", what, recovery.injected,
                                  recovery.recovered,
                                  100.0 * recovery.recovered / recovery.injected);
}

absl::StatusOr<Outcome> Run(InjectOptions options) {
  std::ranges::sort(options.sources.snr);
  if (options.sources.magnitudes) std::ranges::sort(*options.sources.magnitudes);
  RB_ASSIGN_OR_RETURN(const InjectReport report, BuildInjectionSet(options));
  std::cout << absl::StreamFormat("%-20s %9s %9s %8s\n", "", "injected", "recovered", "rate");
  for (const auto& [host, recovery] : report.by_host) {
    PrintRecovery(std::array{"on the sky", "on stars", "on galaxies"}[static_cast<int>(host)],
                  recovery);
  }
  for (const auto& [low, recovery] : report.by_magnitude) {
    PrintRecovery(absl::StrCat("magnitude ", low, " to ", low + 1), recovery);
  }
  for (const auto& [octave, recovery] : report.by_snr) {
    PrintRecovery(absl::StrCat("S/N ", std::ldexp(5, octave), " to ", std::ldexp(10, octave)),
                  recovery);
  }
  PrintRecovery("recovery rate", report.all);
  std::cout << '\n';
  PrintCount(report.frames, "frames");
  PrintCount(report.written.real, options.reflect ? "real, with their reflections" : "real");
  PrintCount(report.written.bogus, "bogus");
  PrintCount(report.point_sources,
             "detections left out, because they fit the PSF and may be real\n");
  PrintWritten(options.set);
  return OutcomeAfter(report.frames_left_out);
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<InjectOptions>();
  AddFrameSetOptions(app, *options);
  AddPointSourcesOption(app, *options);
  CLI::Option* snr =
      app.add_option("--snr", options->sources.snr, "The sources' range of S/N; 6,1000 by default")
          ->type_name("LOW,HIGH")
          ->delimiter(',')
          ->check(Between(0.1, 1e6));
  app.add_option("--magnitudes", options->sources.magnitudes,
                 "Their range of magnitude, in place of that; it needs a zero point")
      ->type_name("BRIGHT,FAINT")
      ->delimiter(',')
      ->check(Between(-30, 50))
      ->excludes(snr);
  app.add_option("--per-frame", options->per_frame,
                 "How many to inject in each frame; by default 1,250 a megapixel, and at least 100")
      ->check(Between(1, 1e7));
  app.add_option("--hosted", options->sources.hosted, "The share to put on stars and galaxies")
      ->check(Between(0, 1))
      ->capture_default_str();
  app.add_flag("!--no-unmasked", options->unmasked,
               "Take no bogus rows from under the masks of saturated stars and edges");
  app.add_flag("--reflect", options->reflect, "Add each real stamp's reflection in its diagonal");
  return [options] { return Run(*options); };
}

}  // namespace

Command InjectCommand() {
  return {"inject", "Build a training set by injecting sources into frames and subtracting.",
          "rb-trainer inject --science science/*.fits --reference reference.fits --out set.fits",
          Define};
}

}  // namespace rbserve
