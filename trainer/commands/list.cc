#include <iostream>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/options.h"
#include "common/kinds/kinds.h"
#include "common/registry/labels.h"
#include "common/registry/manifest.h"
#include "common/registry/version.h"
#include "common/table/table.h"
#include "trainer/commands/commands.h"

namespace rbserve {
namespace {

struct Options {
  std::string registry;
  bool verify = false;
  Format format = Format::kCsv;
};

std::vector<std::string> Columns() {
  return {"model",
          "version",
          "labels",
          "kind",
          "recipe",
          "created",
          "threshold",
          "auc",
          "missed_at_1_percent",
          "missed_at_threshold",
          "false_positives_at_threshold",
          "real_rows",
          "bogus_rows",
          "error",
          "stable_set_by",
          "default"};
}

// From `kind` on. An imported model has no figures.
std::vector<Cell> Describe(const v1::Manifest& manifest) {
  std::vector<Cell> cells = {manifest.kind(), manifest.provenance().recipe(),
                             manifest.provenance().created(), Exact(manifest.threshold().value())};
  const v1::Manifest::Figures& test = manifest.test();
  if (test.real_rows() + test.bogus_rows() == 0) return cells;
  for (const double figure : {test.auc(), test.missed_at_1_percent(), test.missed_at_threshold(),
                              test.false_positives_at_threshold()}) {
    cells.push_back(Rounded(figure, 4));
  }
  cells.insert(cells.end(), {int64_t{test.real_rows()}, int64_t{test.bogus_rows()}});
  return cells;
}

absl::StatusOr<v1::Manifest> Read(const std::filesystem::path& folder, bool verify) {
  if (!verify) return ReadManifest(folder);
  RB_ASSIGN_OR_RETURN(const LoadedVersion loaded, LoadVersion(folder, DecodeModel));
  return loaded.manifest;
}

absl::StatusOr<Outcome> Run(const Options& options) {
  std::map<std::string, absl::Status> unreadable;
  RB_ASSIGN_OR_RETURN(const RegistryIndex index, ReadRegistryIndex(options.registry, &unreadable));
  Outcome outcome = Outcome::kAllDone;
  const auto report = [&](std::string_view fault) {
    Say(fault);
    outcome = Outcome::kSomeFailed;
  };
  for (const auto& [name, why] : unreadable) report(why.message());
  if (index.empty()) Say(absl::StrCat(options.registry, ": there is no NAME/VERSION/ in it"));

  const absl::StatusOr<std::string> recorded = ReadDefaultModel(options.registry);
  if (recorded.ok() && !index.contains(*recorded)) {
    report(absl::StrCat("the default model, ", *recorded, ", is not in the registry"));
  } else if (!recorded.ok() && !absl::IsNotFound(recorded.status())) {
    report(recorded.status().message());
  }
  const std::string default_model =
      recorded.value_or(index.size() == 1 ? index.begin()->first : "");

  Table table(std::cout, options.format, Columns());
  for (const auto& [name, model] : index) {
    if (model.versions.size() > 1 && !model.labels.contains(kStableLabel)) {
      report(Resolve(index, name).status().message());
    }
    std::map<int, std::vector<std::string>> labels;
    for (const auto& [label, version] : model.labels) {
      labels[version].push_back(label);
      if (model.versions.contains(version)) continue;
      report(absl::StrCat("the label ", name, "@", label, " points at no version"));
    }
    for (const int version : model.versions) {
      const VersionId id{name, version};
      const absl::StatusOr<v1::Manifest> manifest =
          Read(id.Folder(options.registry), options.verify);
      std::vector<Cell> row = manifest.ok() ? Describe(*manifest) : std::vector<Cell>();
      row.insert(row.begin(), {name, int64_t{version}, labels[version]});
      row.resize(Columns().size() - 2);
      if (!manifest.ok()) {
        row.back() = std::string(manifest.status().message());
        report(id.Text() + " cannot serve; its row gives the cause");
      }
      row.push_back(version == model.Stable()
                        ? std::string(SetByName(ReadSetBy(options.registry, id, kStableLabel)))
                        : Cell());
      row.push_back(name == default_model ? "yes" : Cell());
      table.Print(row);
    }
  }
  return outcome;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("--registry", options->registry, "The registry")->type_name("DIR")->required();
  app.add_flag("--verify", options->verify, "Load each version and check it, as the server would");
  AddFormatOption(app, options->format);
  return [options] { return Run(*options); };
}

}  // namespace

Command ListCommand() {
  return {"list", "List a registry's versions, with their labels and test figures.",
          "rb-trainer list --registry registry", Define};
}

}  // namespace rbserve
