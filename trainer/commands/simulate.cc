#include <iostream>

#include "absl/strings/str_format.h"
#include "common/base/files.h"
#include "common/base/parallel.h"
#include "common/base/printable.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/options.h"
#include "trainer/commands/commands.h"
#include "trainer/commands/set_command.h"
#include "trainer/simulate/simulated_set.h"
#include "trainer/simulate/survey.h"

namespace rbserve {
namespace {

struct Options {
  fs::path out;
  std::string set;
  int count = 12;
  SurveyOptions survey;
  bool overwrite = false;
  int threads = 0;
};

std::string FrameName(size_t index) { return absl::StrFormat("%04d.fits", index + 1); }

absl::Status CheckOutputs(const Options& options) {
  for (const char* kind : {"science", "difference"}) {
    const fs::path extra = options.out / kind / FrameName(options.count);
    if (std::error_code ignored; fs::exists(extra, ignored)) {
      return Invalid(extra.string(),
                     ": a longer run left this frame, which the new truth.csv would ",
                     "not describe; remove that run or choose another --out");
    }
    for (int i = 0; i < options.count; ++i) {
      RB_RETURN_IF_ERROR(PrepareOutputFile(options.out / kind / FrameName(i), options.overwrite));
    }
  }
  RB_RETURN_IF_ERROR(PrepareOutputFile(options.out / "reference.fits", options.overwrite));
  return PrepareOutputFile(options.out / "truth.csv", options.overwrite);
}

absl::StatusOr<Outcome> WriteSet(const Options& options) {
  const SetOptions set{options.set, options.overwrite};
  RB_ASSIGN_OR_RETURN(
      const Tally written,
      BuildSimulatedSet({set, options.count, options.survey.seed, options.threads}));
  PrintCount(written.real, "real");
  PrintCount(written.bogus, "bogus\n");
  PrintWritten(set);
  return Outcome::kAllDone;
}

absl::StatusOr<Outcome> Run(const Options& options) {
  if (!options.set.empty()) return WriteSet(options);
  if (options.out.empty()) return Invalid("--out is required, or --set; see --help");
  RB_RETURN_IF_ERROR(CheckOutputs(options));
  const Survey survey(options.survey);
  const bool has_kinds = options.survey.random_telescope;
  std::vector<std::string> truths(options.count);
  {
    Progress progress("simulating", options.count);
    RB_RETURN_IF_ERROR(ParallelTry(options.count, options.threads, [&](size_t i) {
      RB_ASSIGN_OR_RETURN(const Visit visit, survey.Observe(i));
      for (const Change& transient : visit.transients) {
        absl::StrAppendFormat(&truths[i], "%s,%.2f,%.2f,%.0f,%.1f%s\n", FrameName(i),
                              transient.position.x, transient.position.y, transient.flux,
                              transient.snr, has_kinds ? absl::StrCat(",", transient.kind) : "");
      }
      progress.Advance();
      RB_RETURN_IF_ERROR(
          WriteFrame(visit.science, options.out / "science" / FrameName(i), options.overwrite));
      return WriteFrame(visit.difference, options.out / "difference" / FrameName(i),
                        options.overwrite);
    }));
  }
  RB_RETURN_IF_ERROR(
      WriteFrame(survey.Reference(), options.out / "reference.fits", options.overwrite));
  std::string truth = absl::StrCat("frame,x,y,flux,snr", has_kinds ? ",kind" : "", "\n");
  for (const std::string& rows : truths) truth += rows;
  RB_RETURN_IF_ERROR(WriteFile(options.out / "truth.csv", truth, options.overwrite));
  std::cout << "wrote science/, difference/, reference.fits and truth.csv in "
            << Printable(options.out.string()) << '\n';
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  CLI::Option* set =
      app.add_option("--set", options->set,
                     "In place of frames, write a labelled set of stamps from random telescopes")
          ->type_name("SET");
  app.add_option("--out", options->out, "The folder to write frames in")
      ->type_name("DIR")
      ->excludes(set);
  AddOverwriteOption(app, options->overwrite);
  app.add_option("--count", options->count, "How many frames or, for a set, how many telescopes")
      ->check(Between(1, 9999))
      ->capture_default_str();
  app.add_option("--size", options->survey.size, "The frames' side in pixels")
      ->check(Between(64, 16384))
      ->capture_default_str()
      ->excludes(set);
  app.add_option("--transients", options->survey.transients, "How many real sources each one gains")
      ->check(Between(0, 100'000))
      ->capture_default_str()
      ->excludes(set);
  app.add_flag("--random-telescope", options->survey.random_telescope,
               "Let the seed choose the optics, the field, the faults and the kinds of source")
      ->excludes(set);
  AddSeedOption(app, options->survey.seed);
  AddThreadsOption(app, options->threads);
  return [options] { return Run(*options); };
}

}  // namespace

Command SimulateCommand() {
  return {"simulate",
          "Write synthetic frames of one field, a reference, differences and the truth.",
          "rb-trainer simulate --out sky", Define};
}

}  // namespace rbserve
