#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/printable.h"
#include "common/base/status.h"
#include "common/frames/assumptions.h"
#include "common/frames/frame_loop.h"
#include "common/frames/frame_options.h"
#include "common/frames/outputs.h"
#include "common/frames/subtractor.h"
#include "trainer/commands/commands.h"

namespace rbserve {
namespace {

struct Options {
  FrameListOptions list;
  FrameOptions frames;
  fs::path out;
  bool overwrite = false;
  int threads = 0;
};

std::string Describe(const SubtractedFrame& frame, const fs::path& output) {
  const Transform& transform = frame.alignment->to_reference;
  const KernelFit& fit = frame.subtraction->fit();
  const Image& difference = frame.difference.frame.image;
  const Position middle{(difference.width() + 1) / 2.0, (difference.height() + 1) / 2.0};
  return absl::StrFormat(
      "aligned      %d stars to %.2f pixels, at order %d\n"
      "reference    at %.1f, %.1f, %sturned by %.2f°, with a scale of %.4f\n"
      "convolved    the %s, with a kernel of order %d from %d stars (%d rejected)\n"
      "flux ratio   %.4g\n"
      "difference   %d detections, noise %.4g, %.1f%% masked\n"
      "wrote        %s\n",
      frame.alignment->matches.size(), frame.alignment->scatter, transform.order(),
      transform(middle).x, transform(middle).y, transform.IsMirrored() ? "mirrored, " : "",
      transform.RotationDegrees(), transform.Scale(),
      frame.subtraction->convolves_science() ? "science frame" : "reference", fit.kernel.order,
      fit.stars_used, fit.stars_rejected, frame.subtraction->flux_ratio(),
      frame.difference.found.sources.size(), frame.difference.found.rms,
      100 - 100.0 * PresentPixels(difference).size() / difference.pixels().size(),
      Printable(output.string()));
}

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(std::vector<FrameFiles> frames, ListFrames(options.list, Needs::kReference));
  RB_ASSIGN_OR_RETURN(const std::vector<fs::path> outputs,
                      OutputForEachFrame(options.list, frames, options.out, "_difference.fits"));
  RB_RETURN_IF_ERROR(PrepareOutputs(outputs, InputNames(options.list, frames), options.overwrite));
  Subtractor subtractor(options.frames, options.threads, frames);
  RB_RETURN_IF_ERROR(subtractor.CheckSharedFiles(frames));
  Assumptions assumptions;
  std::vector<std::string> accounts(frames.size());
  RB_ASSIGN_OR_RETURN(
      const size_t left_out,
      ForEachFrame(
          "subtracting", frames.size(), subtractor.frames_at_once(), [&](size_t i) -> absl::Status {
            frames[i].difference.clear();
            RB_ASSIGN_OR_RETURN(const SubtractedFrame frame, subtractor.Subtract(frames[i]));
            RB_RETURN_IF_ERROR(WriteFrame(frame.difference.frame, outputs[i], options.overwrite));
            assumptions.Note(frame.science);
            accounts[i] = Describe(frame, outputs[i]);
            return absl::OkStatus();
          }));
  assumptions.Report("", "");
  std::erase(accounts, "");
  std::cout << absl::StrJoin(accounts, "\n");
  return OutcomeAfter(left_out);
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  AddFrameListOptions(app, options->list);
  app.add_option("--out", options->out, "The difference to write, or a folder for several")
      ->type_name("FILE")
      ->required();
  AddOverwriteOption(app, options->overwrite);
  AddThreadsOption(app, options->threads);
  AddFrameOptions(app, options->frames);
  return [options] { return Run(*options); };
}

}  // namespace

Command SubtractCommand() {
  return {"subtract", "Align a reference to a frame, match their PSFs, and write the difference.",
          "rb-trainer subtract --science new.fits --reference reference.fits --out difference.fits",
          Define};
}

}  // namespace rbserve
