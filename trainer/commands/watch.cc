#include <malloc.h>

#include <iostream>
#include <thread>

#include "common/base/clock.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/interrupt.h"
#include "common/formats/frame.h"
#include "common/frames/frame_options.h"
#include "trainer/commands/adapt_command.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/model_command.h"
#include "trainer/watch/watcher.h"

namespace rbserve {
namespace {

constexpr double kLongestPause = 3600;

struct Options {
  WatchOptions watch;
  Destination destination;
  std::optional<std::string> from;
  double poll_seconds = 10;
  bool once = false;
  bool publish_first = false;
};

absl::Status CheckInputs(const WatchOptions& options) {
  if (options.least_new > options.most_frames) {
    return Invalid("--min-new is ", options.least_new, ", above --max-frames, ",
                   options.most_frames);
  }
  RB_RETURN_IF_ERROR(ListFolder(options.folder).status());
  const FrameListOptions& list = options.adapt.inject.list;
  if (!list.reference.empty())
    RB_RETURN_IF_ERROR(ReadFrame(list.reference, Plane::kReference).status());
  for (const std::string& mask : {list.mask, list.reference_mask}) {
    if (!mask.empty()) RB_RETURN_IF_ERROR(ReadMask(mask).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Run(Options options) {
  UseLogFormat();
  // A round takes minutes and loses nothing by ending, so a signal does not wait for it.
  const OnInterrupt stop([once = options.once] {
    Say("stopped");
    if (!once) std::_Exit(0);
  });
  WatchOptions& watch = options.watch;
  watch.registry = options.destination.registry;
  watch.name = options.destination.name;
  RB_RETURN_IF_ERROR(CheckInputs(watch));
  RB_ASSIGN_OR_RETURN(StoredModel from, FindStart(watch.registry, options.from, watch.adapt));
  if (options.from && from.id.name == watch.name && *options.from != from.id.Text()) {
    return Invalid("--from ", *options.from,
                   " would move with every promotion; name a version, such as ", from.id.Text());
  }
  RB_RETURN_IF_ERROR(options.destination.Prepare());
  RB_ASSIGN_OR_RETURN(const auto watcher, Watcher::Start(watch, std::move(from), std::cout));
  if (options.publish_first) RB_RETURN_IF_ERROR(watcher->PublishFirst());
  Say("watching " + watch.folder);

  for (double pause = options.poll_seconds;;) {
    std::this_thread::sleep_for(Seconds(pause));
    absl::StatusOr<Outcome> outcome = Catching([&] { return watcher->Poll(); });
    if (options.once) return outcome;
    malloc_trim(0);
    // The cause may pass, as a full disk does, or may not, and each try takes minutes.
    pause = std::max(options.poll_seconds, outcome.ok() ? 0 : std::min(4 * pause, kLongestPause));
    if (!outcome.ok()) {
      ReportError(absl::StrCat(outcome.status().message(), "; trying again in ", pause, " s"));
    }
  }
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  WatchOptions& watch = options->watch;
  app.add_option("DIR", watch.folder, "Where frames arrive; its subfolders too")
      ->type_name("")
      ->check(NotEmpty())
      ->required();
  AddFileOption(app, "--reference", watch.adapt.inject.list.reference,
                "For the frames whose own subfolder has no reference.fits");
  AddRegistryAndName(app, options->destination);
  app.add_option("--min-new", watch.least_new, "Retrain once this many usable frames are new")
      ->check(Between(2, 1e5))
      ->capture_default_str();
  app.add_option("--max-frames", watch.most_frames, "A round takes the latest, up to this many")
      ->check(Between(2, 1e5))
      ->capture_default_str();
  app.add_option("--poll", options->poll_seconds,
                 "How often to look. A file counts once it is the same at two looks")
      ->type_name("SECONDS")
      ->check(Between(0.01, 86400))
      ->capture_default_str();
  app.add_option("--keep", watch.keep,
                 "Delete all but the newest N of the unlabelled versions that watch published")
      ->type_name("N")
      ->check(Between(1, 1e6));
  app.add_flag("--once", options->once, "Do a round if one is due, and end");
  app.add_flag("--publish-first", options->publish_first,
               "If the model has no version, publish the starting network now, so that a server "
               "can be ready");
  AddAdaptOptions(app, watch.adapt, options->from);
  AddMaskOptions(app, watch.adapt.inject.list);
  return [options] { return Run(*options); };
}

}  // namespace

Command WatchCommand() {
  return {"watch",
          "Retrain as frames arrive, and promote a model that does no worse than its last.",
          "rb-trainer watch incoming --reference reference.fits --registry registry --name mine",
          Define};
}

}  // namespace rbserve
