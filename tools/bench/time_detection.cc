// Detection alone, from a frame's file to a catalogue on standard output, for tools/dev bench.

#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/status.h"
#include "common/cli/options.h"
#include "common/cli/program.h"
#include "common/frames/frame_reader.h"

namespace rbserve {
namespace {

absl::StatusOr<Outcome> Run(const FrameFiles& files) {
  RB_ASSIGN_OR_RETURN(const DetectedFrame frame, ReadAndDetect(files, Plane::kScience, {}));
  for (const Source& source : frame.found.sources) {
    std::cout << absl::StrFormat("%.3f %.3f %g %g %.2f %.2f %d\n", source.position.x,
                                 source.position.y, source.flux, source.flux_error, source.fwhm,
                                 source.stellarity, source.flags);
  }
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto files = std::make_shared<FrameFiles>();
  app.add_option("FRAME", files->science, "A FITS frame")->required();
  return [files] { return Run(*files); };
}

}  // namespace
}  // namespace rbserve

int main(int argc, char** argv) {
  return rbserve::RunProgram({"rb-time-detection", "Detects a frame's sources for tools/dev bench.",
                              "rb-time-detection frame.fits", rbserve::Define},
                             argc, argv);
}
