#include <algorithm>
#include <iostream>

#include "client/commands.h"
#include "client/options.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

absl::StatusOr<Outcome> Run(const ClientOptions& options) {
  RB_ASSIGN_OR_RETURN(const Connection connection, Connection::Open(options.connection));
  RB_ASSIGN_OR_RETURN(const v1::ListModelsResponse listing, connection.ListModels());
  std::vector<std::string> columns = {"model",  "version", "labels",   "kind",
                                      "planes", "size",    "threshold"};
  const bool has_optional =
      std::ranges::any_of(listing.models(), &v1::ModelInfo::optional_planes_size);
  if (has_optional) columns.emplace_back("optional_planes");
  Table table(std::cout, options.format, columns);
  const auto words = [](const auto& list) {
    return std::vector<std::string>(list.begin(), list.end());
  };
  for (const v1::ModelInfo& model : listing.models()) {
    std::vector<Cell> row = {
        model.name(),          int64_t{model.version()}, words(model.labels()),   model.kind(),
        words(model.planes()), int64_t{model.size()},    Exact(model.threshold())};
    if (has_optional) row.emplace_back(words(model.optional_planes()));
    table.Print(row);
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
