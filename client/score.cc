#include <iostream>

#include "client/commands.h"
#include "client/options.h"
#include "common/base/status.h"
#include "common/formats/stamp_file.h"

namespace rbserve {
namespace {

struct Options {
  ClientOptions client;
  std::vector<std::string> files;
  std::vector<std::string> planes;
  std::vector<double> position;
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
      if (reading.has_position) candidate->position = {options.position[0], options.position[1]};
    }
    scorer.Add(file.has_rows() ? absl::StrCat(name, ":", row) : name, candidate);
  }
}

absl::StatusOr<Outcome> Run(const Options& options) {
  StampOptions reading{.has_position = !options.position.empty()};
  RB_ASSIGN_OR_RETURN(reading.planes, About("--planes", ParsePlanes(options.planes)));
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
  app.add_option("--planes", options->planes,
                 "The files' planes, in order. By default three are science,reference,difference "
                 "and one is the difference")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--position", options->position,
                 "Where the source is in each stamp, if not in the middle; the first pixel is 1,1")
      ->type_name("X,Y")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false);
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
