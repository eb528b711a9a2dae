#include <iostream>

#include "client/commands.h"
#include "client/options.h"
#include "common/base/status.h"
#include "common/formats/stamp_file.h"
#include "common/frames/stamp_options.h"

namespace rbserve {
namespace {

struct Options {
  ClientOptions client;
  std::vector<std::string> files;
  StampOptions reading;
};

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Connect(options.client));
  Table table(std::cout, options.client.format, scorer.Columns());
  scorer.SetSink([&](const v1::Result& result) { table.Print(scorer.Cells(result)); });
  for (const std::string& name : options.files) {
    ReadStamps(name, options.reading,
               [&](const std::string& id, const absl::StatusOr<Candidate>& candidate) {
                 scorer.Add(id, candidate);
               });
  }
  return scorer.Finish();
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("FILE", options->files,
                 "Alerts, stamps in .npy, FITS, PNG or JPEG, and folders of them")
      ->type_name("")
      ->required();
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
