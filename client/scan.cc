#include <malloc.h>

#include <algorithm>
#include <iostream>

#include "client/commands.h"
#include "client/options.h"
#include "client/scan_views.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/interrupt.h"
#include "common/frames/assumptions.h"
#include "common/frames/frame_loop.h"
#include "common/frames/frame_options.h"
#include "common/frames/outputs.h"

namespace rbserve {
namespace {

struct Options {
  ClientOptions client;
  FrameListOptions list;
  ScanSettings scan{.pictured = 48};
  std::string regions;
  std::string report;
  bool overwrite = false;
  int threads = 0;
};

struct Column {
  std::string name;
  Cell (*cell)(const ScanRow&);
};

// Those that scan adds, where any frame has something for them.
std::vector<Column> Measurements(const std::vector<FrameFiles>& files,
                                 const std::vector<ScannedFrame>& frames) {
  using Row = const ScanRow&;
  std::vector<Column> columns = {{"x", [](Row row) { return Rounded(row.position.x, 2); }},
                                 {"y", [](Row row) { return Rounded(row.position.y, 2); }},
                                 {"flux", [](Row row) { return Exact(row.flux); }},
                                 {"snr", [](Row row) { return Rounded(row.snr, 1); }}};
  if (std::ranges::any_of(frames, &ScannedFrame::has_wcs)) {
    columns.push_back({"ra", [](Row row) { return row.sky ? Rounded(row.sky->ra, 7) : Cell(); }});
    columns.push_back({"dec", [](Row row) { return row.sky ? Rounded(row.sky->dec, 7) : Cell(); }});
  }
  if (std::ranges::any_of(frames, &ScannedFrame::has_zero_point)) {
    columns.push_back({"mag", [](Row row) { return Rounded(row.magnitude, 3); }});
  }
  if (std::ranges::any_of(frames, &ScannedFrame::has_mjd)) {
    columns.push_back({"mjd", [](Row row) { return Rounded(row.mjd, 6); }});
  }
  if (std::ranges::any_of(files, [](const FrameFiles& one) { return !one.field.empty(); })) {
    columns.push_back({"field", [](Row row) { return Cell(row.field); }});
  }
  if (std::ranges::any_of(frames, &ScannedFrame::has_numbers)) {
    columns.push_back({"number", [](Row row) { return row.number ? Cell(*row.number) : Cell(); }});
  }
  return columns;
}

std::vector<const ScanRow*> BestFirst(const std::vector<ScannedFrame>& frames) {
  std::vector<const ScanRow*> rows;
  for (const ScannedFrame& frame : frames) {
    for (const ScanRow& row : frame.rows) rows.push_back(&row);
  }
  std::ranges::stable_sort(rows, std::greater(), &ScanRow::score);
  return rows;
}

void Print(const std::vector<const ScanRow*>& rows, const std::vector<Column>& measurements,
           const Scorer& scorer, Format format) {
  std::vector<std::string> names = scorer.Columns();
  for (const Column& column : measurements) names.push_back(column.name);
  Table table(std::cout, format, names);
  for (const ScanRow* row : rows) {
    std::vector<Cell> cells = scorer.Cells(row->result);
    for (const Column& column : measurements) cells.push_back(column.cell(*row));
    table.Print(cells);
  }
}

// One frame goes through a dozen copies of its size, and fresh memory for each took a sixth of the
// time. This leaves threads one heap to share, which would not suit many frames at once.
void ReuseLargeBlocks() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has started.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_ARENA_MAX, 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

absl::StatusOr<Outcome> Run(Options options) {
  if (options.list.science.size() == 1) ReuseLargeBlocks();
  RB_ASSIGN_OR_RETURN(const std::vector<FrameFiles> files,
                      ListFrames(options.list, Needs::kReferenceOrDifference));
  std::vector<fs::path> outputs;
  if (!options.regions.empty()) {
    RB_ASSIGN_OR_RETURN(outputs, OutputForEachFrame(options.list, files, options.regions, ".reg"));
  }
  outputs.emplace_back(options.report);
  RB_RETURN_IF_ERROR(PrepareOutputs(outputs, InputNames(options.list, files), options.overwrite));
  RB_ASSIGN_OR_RETURN(Scorer scorer, Scorer::Connect(options.client));
  Subtractor subtractor(options.scan.frames, options.threads, files);
  RB_RETURN_IF_ERROR(subtractor.CheckSharedFiles(files));

  if (options.report.empty()) options.scan.pictured = 0;
  FrameScanner scanner(scorer, options.scan);
  Assumptions assumptions;
  std::vector<ScannedFrame> frames(files.size());
  std::mutex mutex;  // For `frames` and `printed`, which an interrupt uses too.
  bool printed = false;
  const auto print_once = [&](const std::vector<const ScanRow*>& rows) {
    if (std::exchange(printed, true)) return;
    Print(rows, Measurements(files, frames), scorer, options.client.format);
  };
  size_t finished = 0;
  const OnInterrupt interrupt([&] {
    const std::scoped_lock lock(mutex);
    print_once(BestFirst(frames));
    Warn(absl::StrCat("interrupted, with ", finished, " of ", files.size(), " frames finished"));
  });
  const auto scan = [&](size_t i) -> absl::Status {
    RB_ASSIGN_OR_RETURN(const SubtractedFrame frame, subtractor.Subtract(files[i]));
    if (frame.subtraction) assumptions.Note(frame.science);
    RB_ASSIGN_OR_RETURN(ScannedFrame scanned, scanner.Scan(files[i], frame));
    {
      const std::scoped_lock lock(mutex);
      frames[i] = std::move(scanned);
      finished += !printed;
    }
    if (options.regions.empty()) return absl::OkStatus();
    return WriteFile(outputs[i], RegionFile(frames[i], scorer), options.overwrite);
  };
  RB_ASSIGN_OR_RETURN(const size_t left_out,
                      ForEachFrame("scanning", files.size(), subtractor.frames_at_once(), scan));
  assumptions.Report("S/N counts the sky's noise alone", "");
  RB_ASSIGN_OR_RETURN(const Outcome scoring, scorer.Finish());

  const std::vector<const ScanRow*> rows = BestFirst(frames);
  {
    const std::scoped_lock lock(mutex);
    print_once(rows);
  }
  const std::string subject =
      files.size() == 1 ? files[0].science : absl::StrCat(files.size() - left_out, " frames");
  Say(absl::StrCat(subject, ": ", rows.size(), " detections"));
  if (!options.report.empty()) {
    RB_RETURN_IF_ERROR(WriteFile(options.report,
                                 CandidatesPage(subject, rows, options.scan.pictured, scorer),
                                 options.overwrite));
  }
  return std::max(scoring, OutcomeAfter(left_out));
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  AddFrameListOptions(app, options->list);
  app.add_option("--difference", options->list.difference,
                 "A difference of your own, for one frame, in place of subtracting")
      ->type_name("FILE")
      ->excludes("--frames");
  AddCatalogueOption(app, options->list);
  app.add_flag("--forced", options->scan.targets.forced,
               "Score a catalogue's positions as they are, even if few lie on a source");
  app.add_flag("--negative", options->scan.targets.negative, "Find sources that have faded too");
  app.add_option("--regions", options->regions,
                 "A DS9 region file to write, or a folder for several frames")
      ->type_name("FILE");
  app.add_option("--report", options->report, "A page of the best candidates' stamps to write")
      ->type_name("FILE.html");
  app.add_option("--top", options->scan.pictured, "How many candidates that page shows")
      ->check(Between(1, 10'000))
      ->capture_default_str();
  AddOverwriteOption(app, options->overwrite);
  AddScoringOptions(app, options->client);
  AddFrameOptions(app, options->scan.frames);
  AddThreadsOption(app, options->threads);
  return [options] { return Run(*options); };
}

}  // namespace

Command ScanCommand() {
  return {"scan", "Find and score everything that has changed in a frame, best first.",
          "rb-client scan --science new.fits --reference reference.fits --report new.html", Define};
}

}  // namespace rbserve
