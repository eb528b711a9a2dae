#include <algorithm>
#include <iostream>
#include <numeric>

#include "client/commands.h"
#include "client/options.h"
#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/formats/wcs.h"
#include "common/frames/frame_options.h"
#include "common/sky/quality.h"

namespace rbserve {
namespace {

struct Options {
  ClientOptions client;
  std::string science;
  std::string difference;
  FrameOptions frames;
  int threads = 0;
};

struct Pair {
  DetectedFrame science;
  DetectedFrame difference;
};

absl::StatusOr<Pair> ReadPair(const Options& options) {
  RB_ASSIGN_OR_RETURN(const FrameReader reader, FrameReader::Make(options.frames));
  Pair pair;
  RB_RETURN_IF_ERROR(ParallelTry(2, options.threads, [&](size_t i) -> absl::Status {
    RB_ASSIGN_OR_RETURN((i == 0 ? pair.science : pair.difference),
                        i == 0 ? reader.Detect(options.science, Plane::kScience)
                               : reader.Detect(options.difference, Plane::kDifference));
    return absl::OkStatus();
  }));
  const Image& science = pair.science.frame.image;
  const Image& difference = pair.difference.frame.image;
  if (!science.SameSize(difference)) {
    return Invalid(options.difference, ": the difference is ", SizeText(difference),
                   " but the science frame is ", SizeText(science));
  }
  // One faint star is enough here: in a small field it may be the transient itself.
  RB_RETURN_IF_ERROR(
      About(options.science, CheckScience(pair.science.found, /*needed=*/1, /*snr=*/3)));
  RB_RETURN_IF_ERROR(
      About(options.difference, CheckSubtraction(pair.science.found, pair.difference.found)));
  return pair;
}

// The columns that scan adds, each with a cell for every source.
std::vector<std::pair<std::string, std::vector<Cell>>> Measurements(const Pair& pair) {
  const std::vector<Source>& sources = pair.difference.found.sources;
  std::vector<std::pair<std::string, std::vector<Cell>>> columns;
  const auto add = [&](const std::string& name, auto cell) {
    std::vector<Cell>& cells = columns.emplace_back(name, std::vector<Cell>()).second;
    for (size_t i = 0; i < sources.size(); ++i) cells.push_back(cell(i));
  };
  add("x", [&](size_t i) { return Rounded(sources[i].position.x, 2); });
  add("y", [&](size_t i) { return Rounded(sources[i].position.y, 2); });
  add("flux", [&](size_t i) { return Exact(sources[i].flux); });
  add("snr", [&](size_t i) { return Rounded(sources[i].snr(), 1); });

  const Frame& science = pair.science.frame;
  const Frame& difference = pair.difference.frame;
  // The positions are the difference's, so its WCS comes first.
  absl::StatusOr<Wcs> wcs = Wcs::FromHeader(difference.header);
  if (absl::IsNotFound(wcs.status())) wcs = Wcs::FromHeader(science.header);
  if (absl::IsInvalidArgument(wcs.status())) {
    Say(absl::StrCat("no ra and dec: ", wcs.status().message()));
  }
  if (wcs.ok()) {
    const auto degrees = [&](size_t i, double SkyPosition::* axis) {
      const std::optional<SkyPosition> sky = wcs->ToSky(sources[i].position);
      return sky ? Rounded(*sky.*axis, 7) : Cell();
    };
    add("ra", [&](size_t i) { return degrees(i, &SkyPosition::ra); });
    add("dec", [&](size_t i) { return degrees(i, &SkyPosition::dec); });
  }
  const Calibration calibration = difference.calibration.Or(science.calibration);
  if (calibration.zero_point) {
    add("mag", [&](size_t i) { return Rounded(calibration.Magnitude(sources[i].flux), 3); });
  }
  // A difference sometimes inherits its reference's date.
  if (const std::optional<double> mjd = science.mjd ? science.mjd : difference.mjd) {
    add("mjd", [&](size_t) { return Rounded(mjd, 6); });
  }
  return columns;
}

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Connect(options.client));
  RB_ASSIGN_OR_RETURN(const Pair pair, ReadPair(options));
  const std::vector<Source>& sources = pair.difference.found.sources;
  std::vector<v1::Result> results;
  scorer.SetSink([&](const v1::Result& result) { results.push_back(result); });
  for (size_t i = 0; i < sources.size(); ++i) {
    Candidate candidate;
    const Position at = sources[i].position;
    candidate[Plane::kScience] = Crop(pair.science.frame.image, at, scorer.size());
    candidate[Plane::kDifference] = Crop(pair.difference.frame.image, at, scorer.size());
    scorer.Add(absl::StrCat(options.science, ":", i), candidate);
  }
  RB_ASSIGN_OR_RETURN(const Outcome outcome, scorer.Finish());

  std::vector<size_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    return results[i].has_prediction() ? results[i].prediction().score() : -1;
  });
  const auto measurements = Measurements(pair);
  std::vector<std::string> columns = scorer.Columns();
  for (const auto& [name, cells] : measurements) columns.push_back(name);
  Table table(std::cout, options.client.format, columns);
  for (const size_t i : order) {
    std::vector<Cell> row = scorer.Cells(results[i]);
    for (const auto& [name, cells] : measurements) row.push_back(cells[i]);
    table.Print(row);
  }
  Say(absl::StrCat(options.difference, ": ", sources.size(), " detections"));
  return outcome;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("--science", options->science, "The new frame")->type_name("FILE")->required();
  app.add_option("--difference", options->difference, "That frame less its reference")
      ->type_name("FILE")
      ->required();
  AddScoringOptions(app, options->client);
  AddFrameOptions(app, options->frames);
  AddThreadsOption(app, options->threads);
  return [options] { return Run(*options); };
}

}  // namespace

Command ScanCommand() {
  return {"scan", "Find and score everything in a difference frame, best first.",
          "rb-client scan --science new.fits --difference new_diff.fits", Define};
}

}  // namespace rbserve
