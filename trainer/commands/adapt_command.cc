#include "trainer/commands/adapt_command.h"

#include "common/frames/frame_options.h"
#include "common/kinds/device_option.h"
#include "common/registry/built_in.h"
#include "trainer/commands/model_command.h"

namespace rbserve {

void AddAdaptOptions(CLI::App& app, AutoOptions& options, std::optional<std::string>& from) {
  AddFprOption(app, options.train.fpr);
  app.add_option("--max-missed", options.train.most_missed,
                 "The most of the injections that the threshold may miss, even if it then passes "
                 "more than --fpr")
      ->check(Between(0, 1))
      ->capture_default_str();
  app.add_option("--from", from,
                 "A network of the registry to start from, in place of the built-in one")
      ->type_name("MODEL");
  AddSeedOption(app, options.train.settings.seed);
  AddThreadsOption(app, options.train.settings.threads);
  AddDeviceOption(app, options.train.settings.device);
  AddFrameOptions(app, options.inject.frames);
}

absl::StatusOr<StoredModel> FindStart(const std::string& registry,
                                      const std::optional<std::string>& from,
                                      const AutoOptions& options) {
  return StoredModel::Find(from ? registry : "", from.value_or(kBuiltInModel),
                           options.train.settings.device);
}

}  // namespace rbserve
