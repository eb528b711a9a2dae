#include <iostream>

#include "client/cards.h"
#include "client/commands.h"
#include "client/least_sure.h"
#include "client/options.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/stamp_file.h"
#include "common/frames/outputs.h"
#include "common/frames/stamp_options.h"
#include "common/image/input.h"
#include "common/page/picture.h"

namespace rbserve {
namespace {

struct Options {
  ClientOptions client;
  std::vector<std::string> files;
  StampOptions reading;
  std::optional<size_t> least_sure;
  std::string report;
  bool overwrite = false;
};

// Centred and signed as the model saw them.
nlohmann::json Pictures(const Candidate& candidate) {
  Candidate shown;
  for (const Plane plane : candidate.planes()) {
    const int side = std::min(candidate[plane].width() | 1, kPictureSize);
    const absl::StatusOr<Image> crop = CropToSource(candidate, plane, plane, side);
    shown[plane] = Upright(crop.value_or(candidate[plane]), plane, candidate);
  }
  return StampPictures(shown);
}

// Reads the files again, so that scoring need keep no stamp.
std::string LeastSurePage(const Options& options, const std::vector<v1::Result>& results,
                          const Scorer& scorer) {
  std::map<std::string, nlohmann::json> pictures;
  for (const v1::Result& result : results) pictures[result.id()] = nlohmann::json::array();
  ReadStamps(options.files, options.reading,
             [&](const std::string& id, const absl::StatusOr<Candidate>& candidate) {
               if (candidate.ok() && pictures.contains(id)) pictures[id] = Pictures(*candidate);
             });
  std::vector<nlohmann::json> cards;
  cards.reserve(results.size());
  for (const v1::Result& result : results) {
    cards.push_back(Card(result, scorer, pictures[result.id()]));
  }
  return CardsPage("Stamps to label",
                   absl::StrCat("The ", cards.size(), " that ", scorer.model(),
                                " is least sure of, in the order of the table."),
                   cards);
}

absl::StatusOr<Outcome> Run(const Options& options) {
  // It looks up every input, and a night may be a great many files.
  if (!options.report.empty()) {
    RB_RETURN_IF_ERROR(PrepareOutputs({options.report}, options.files, options.overwrite));
  }
  RB_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Connect(options.client));
  Table table(std::cout, options.client.format, scorer.Columns());
  LeastSure least_sure(options.least_sure.value_or(0), scorer.threshold());
  scorer.SetSink([&](const v1::Result& result) {
    options.least_sure ? least_sure.Add(result) : table.Print(scorer.Cells(result));
  });
  ReadStamps(options.files, options.reading,
             [&](const std::string& id, const absl::StatusOr<Candidate>& candidate) {
               scorer.Add(id, candidate);
             });
  RB_ASSIGN_OR_RETURN(const Outcome outcome, scorer.Finish());
  const std::vector<v1::Result> picked = least_sure.results();
  for (const v1::Result& result : picked) table.Print(scorer.Cells(result));
  if (options.report.empty()) return outcome;
  RB_RETURN_IF_ERROR(
      WriteFile(options.report, LeastSurePage(options, picked, scorer), options.overwrite));
  return outcome;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("FILE", options->files,
                 "Alerts, stamps in .npy, FITS, PNG or JPEG, and folders of them")
      ->type_name("")
      ->required();
  CLI::Option* least_sure =
      app.add_option(
             "--least-sure", options->least_sure,
             "Print only this many, nearest the threshold first: those most worth labelling")
          ->check(Between(1, 100'000));
  app.add_option("--report", options->report, "A page of their stamps to write")
      ->type_name("FILE.html")
      ->needs(least_sure);
  AddOverwriteOption(app, options->overwrite);
  AddScoringOptions(app, options->client);
  AddStampOptions(app, options->reading);
  return [options] { return Run(*options); };
}

}  // namespace

Command ScoreCommand() {
  return {"score", "Score alerts and stamps, and print one row for each in input order.",
          "rb-client score --model mine alerts/ triplets.npy stamp.fits", Define};
}

}  // namespace rbserve
