#include <iostream>

#include "absl/strings/str_join.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/options.h"
#include "common/frames/outputs.h"
#include "common/kinds/device_option.h"
#include "trainer/commands/commands.h"
#include "trainer/report/report_page.h"
#include "trainer/report/summary.h"

namespace rbserve {
namespace {

struct Options {
  std::vector<std::string> sets;
  std::string registry;
  std::vector<std::string> models;
  std::optional<float> threshold;
  std::string format = "table";
  std::string report;
  std::string scores;
  bool allow_overlap = false;
  bool overwrite = false;
  Bootstrap bootstrap;
  Device device = Device::kCpu;
};

absl::StatusOr<Outcome> Run(Options options) {
  RB_ASSIGN_OR_RETURN(const Dataset data, Dataset::Open(options.sets));
  RB_RETURN_IF_ERROR(
      PrepareOutputs({options.report, options.scores}, options.sets, options.overwrite));
  if (options.models.empty()) options.models = {""};
  RB_ASSIGN_OR_RETURN(const std::vector<Evaluation> evaluations,
                      Evaluate(data, options.registry, options.models, options.threshold,
                               options.bootstrap, options.device));
  for (const Evaluation& evaluation : evaluations) {
    if (evaluation.overlap == 0 || options.allow_overlap) continue;
    return Invalid(OverlapMessage(evaluation, data.index()),
                   "; use a set from other frames, or give --allow-overlap");
  }
  if (!options.report.empty()) {
    const auto file_name = [](std::string* out, const auto& set) {
      *out += set->path().filename();
    };
    RB_ASSIGN_OR_RETURN(const std::string page,
                        ReportPage(absl::StrJoin(data.sets(), ", ", file_name), data, evaluations));
    RB_RETURN_IF_ERROR(WriteFile(options.report, page, options.overwrite));
  }
  if (!options.scores.empty()) {
    RB_RETURN_IF_ERROR(
        WriteFile(options.scores, ScoresCsv(data.index(), evaluations), options.overwrite));
  }
  std::cout << (options.format == "json" ? SummaryJson : SummaryTable)(data.index(), evaluations)
            << std::flush;
  for (const Evaluation& evaluation : evaluations) {
    for (const std::string& warning : evaluation.warnings) Say("warning: " + warning);
  }
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("SET", options->sets, "The sets to measure on")->type_name("")->required();
  app.add_option("--registry", options->registry,
                 "The registry; without it, the built-in model is measured")
      ->type_name("DIR");
  app.add_option(
         "--model", options->models,
         "One model, or several side by side, generic too; needless if the registry has one")
      ->type_name("MODEL");
  app.add_option("--threshold", options->threshold, "In place of each model's own")
      ->check(Between(0, 1));
  app.add_option("--format", options->format, "A table, or JSON with a line a model")
      ->check(CLI::IsMember({"table", "json"}));
  app.add_option("--report", options->report, "A page of figures and mistakes to write")
      ->type_name("FILE.html");
  app.add_option("--scores", options->scores, "A table of every row's scores to write")
      ->type_name("FILE.csv");
  app.add_flag("--allow-overlap", options->allow_overlap,
               "Measure a model even on rows or frames that it was trained on");
  AddOverwriteOption(app, options->overwrite);
  app.add_option("--resamples", options->bootstrap.resamples, "How many the intervals rest on")
      ->check(Between(40, 1e6))
      ->capture_default_str();
  AddSeedOption(app, options->bootstrap.seed);
  AddThreadsOption(app, options->bootstrap.threads);
  AddDeviceOption(app, options->device);
  return [options] { return Run(*options); };
}

}  // namespace

Command EvaluateCommand() {
  return {"evaluate", "Measure models on a labelled set, side by side.",
          "rb-trainer evaluate test.fits --registry registry --model mine@1 mine@2 --report "
          "report.html",
          Define};
}

}  // namespace rbserve
