#include <iostream>

#include "client/commands.h"
#include "client/options.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

absl::StatusOr<Outcome> Run(const ClientOptions& options) {
  RB_ASSIGN_OR_RETURN(const v1::ListModelsResponse listing,
                      Connection(options.server, options.timeout).ListModels());
  Table table(std::cout, options.format,
              {"model", "version", "labels", "kind", "planes", "size", "threshold"});
  const auto words = [](const auto& list) {
    return std::vector<std::string>(list.begin(), list.end());
  };
  for (const v1::ModelInfo& model : listing.models()) {
    table.Print({model.name(), int64_t{model.version()}, words(model.labels()), model.kind(),
                 words(model.planes()), int64_t{model.size()}, Exact(model.threshold())});
  }
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<ClientOptions>();
  AddServerOptions(app, *options);
  return [options] { return Run(*options); };
}

}  // namespace

Command ModelsCommand() {
  return {"models", "List the server's models.", "rb-client models", Define};
}

}  // namespace rbserve
