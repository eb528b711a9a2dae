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
  std::vector<Plane> planes;
  std::optional<Position> position;
  bool difference_is_dip = false;
};

void AddFile(const std::string& name, const Options& options, const StampOptions& reading,
             Scorer& scorer) {
  const absl::StatusOr<std::unique_ptr<StampFile>> opened = OpenStampFile(name, reading);
  if (!opened.ok()) return scorer.Add(name, opened.status());
  StampFile& file = **opened;
  for (int64_t row = 0; row < file.rows(); ++row) {
    absl::StatusOr<Candidate> candidate = file.Read(row);
    if (candidate.ok()) {
      candidate->difference_is_dip = options.difference_is_dip;
      candidate->position = options.position;
    }
    scorer.Add(file.has_rows() ? absl::StrCat(name, ":", row) : name, candidate);
  }
}

absl::StatusOr<Outcome> Run(const Options& options) {
  const StampOptions reading{options.planes, options.position.has_value()};
  RB_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Connect(options.client));
  Table table(std::cout, options.client.format, scorer.Columns());
  scorer.SetSink([&](const v1::Result& result) { table.Print(scorer.Cells(result)); });
  for (const std::string& name : options.files) AddFile(name, options, reading, scorer);
  return scorer.Finish();
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("FILE", options->files, "Stamps in .npy or FITS files")->type_name("")->required();
  AddScoringOptions(app, options->client);
  AddStampOptions(app, options->planes, options->position);
  app.add_flag("--difference-is-dip", options->difference_is_dip,
               "The sources are negative in the difference");
  return [options] { return Run(*options); };
}

}  // namespace

Command ScoreCommand() {
  return {"score", "Score stamps, and print one row for each in input order.",
          "rb-client score --model mine triplets.npy stamp.fits", Define};
}

}  // namespace rbserve
