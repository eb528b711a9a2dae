#include "trainer/sets/import_set.h"

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/stamp_options.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/set_command.h"

namespace rbserve {
namespace {

absl::StatusOr<Outcome> Run(const ImportOptions& options) {
  if (options.stamps.empty() && options.real.empty()) {
    return Invalid("give STAMPS and --labels, or --real and --bogus; see --help");
  }
  RB_ASSIGN_OR_RETURN(const ImportReport report, ImportSet(options));
  PrintCount(report.written.real, "real");
  PrintCount(report.written.bogus, "bogus");
  PrintCount(report.groups, "groups\n");
  PrintWritten(options.set);
  if (report.left_out == 0) return Outcome::kAllDone;
  Say(absl::StrCat("files and stamps left out: ", report.left_out));
  return Outcome::kSomeFailed;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<ImportOptions>();
  CLI::Option* stamps =
      app.add_option("STAMPS", options->stamps, "A file of stamps or alerts")->type_name("");
  CLI::Option* labels =
      app.add_option("--labels", options->labels,
                     "A row for each stamp: label, and optionally group, snr and magnitude. Or "
                     "what rb-client score printed for any files, with a label column added")
          ->type_name("CSV");
  CLI::Option* real =
      app.add_option("--real", options->real,
                     "In place of those, files and folders of real stamps or alerts")
          ->type_name("DIR");
  CLI::Option* bogus =
      app.add_option("--bogus", options->bogus, "And of bogus ones")->type_name("DIR");
  stamps->needs(labels)->excludes(real);
  labels->needs(stamps);
  real->needs(bogus);
  bogus->needs(real);
  AddSetOptions(app, options->set);
  AddStampOptions(app, options->reading);
  return [options] { return Run(*options); };
}

}  // namespace

Command ImportSetCommand() {
  return {"import-set", "Build a set from stamps that have labels.",
          "rb-trainer import-set triplets.npy --labels labels.csv --out set.fits", Define};
}

}  // namespace rbserve
