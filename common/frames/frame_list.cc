#include "common/frames/frame_list.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/csv_table.h"
#include "common/formats/fits_images.h"

namespace rbserve {
namespace {

bool Exists(const std::string& name) {
  std::error_code ignored;
  return fs::exists(FitsName::Parse(name).path, ignored);
}

// People write names from the table's folder, and scripts from the folder that they run in.
absl::StatusOr<std::string> Locate(const CsvTable& table, size_t row, std::string_view cell) {
  std::string as_given(cell);
  std::string beside = table.path().parent_path() / as_given;
  if (cell.empty() || (Exists(as_given) && !Exists(beside))) return as_given;
  if (Exists(as_given) && FileIdentity(as_given) != FileIdentity(beside)) {
    return table.Error(row, absl::StrCat(cell, " is both beside the table and in the current ",
                                         "folder; give its whole path"));
  }
  return beside;
}

absl::StatusOr<FrameFiles> ReadRow(const CsvTable& table, size_t row) {
  FrameFiles files{.field = std::string(table.Text(row, "field"))};
  for (const auto& [column, name] : {std::pair{"science", &files.science},
                                     {"reference", &files.reference},
                                     {"difference", &files.difference},
                                     {"catalogue", &files.catalogue},
                                     {"mask", &files.mask},
                                     {"referencemask", &files.reference_mask}}) {
    RB_ASSIGN_OR_RETURN(*name, Locate(table, row, table.Text(row, column)));
  }
  for (const std::string_view name : absl::StrSplit(
           table.Text(row, "exposures"), absl::ByAnyChar(";|"), absl::SkipWhitespace())) {
    RB_ASSIGN_OR_RETURN(files.exposures.emplace_back(),
                        Locate(table, row, absl::StripAsciiWhitespace(name)));
  }
  return files;
}

// Fills in what the options give for every frame, and says what is still lacking.
absl::Status Complete(FrameFiles& files, const FrameListOptions& options, Needs needs) {
  if (files.reference.empty() && !files.science.empty()) files.reference = options.reference;
  if (files.mask.empty()) files.mask = options.mask;
  if (files.reference_mask.empty()) files.reference_mask = options.reference_mask;
  if (needs == Needs::kAnything && !files.name().empty()) return absl::OkStatus();
  if (files.science.empty()) return Invalid("there is no science frame");
  if (!files.reference.empty()) return absl::OkStatus();
  if (needs == Needs::kReference) return Invalid("there is no reference; give --reference");
  if (!files.difference.empty()) return absl::OkStatus();
  return Invalid("there is nothing to compare with; give --reference or --difference");
}

absl::StatusOr<std::vector<FrameFiles>> FromTable(const FrameListOptions& options, Needs needs) {
  RB_ASSIGN_OR_RETURN(const CsvTable table,
                      CsvTable::Read(options.table, {{"science", "sci"},
                                                     {"reference", "ref", "template"},
                                                     {"difference", "diff"},
                                                     {"catalogue", "catalog"},
                                                     {"mask"},
                                                     {"referencemask"},
                                                     {"exposures"},
                                                     {"field"}}));
  if (!table.Has("science") && !(needs == Needs::kAnything && table.Has("difference"))) {
    return table.LacksColumns("one named science");
  }
  if (table.rows() == 0) return table.Error("it lists no frames");
  std::vector<FrameFiles> frames;
  for (size_t row = 0; row < table.rows(); ++row) {
    RB_ASSIGN_OR_RETURN(frames.emplace_back(), ReadRow(table, row));
    if (const absl::Status status = Complete(frames.back(), options, needs); !status.ok()) {
      return table.Error(row, status.message());
    }
  }
  return frames;
}

absl::StatusOr<std::vector<FrameFiles>> FromLists(const FrameListOptions& options, Needs needs) {
  if (options.science.empty()) return Invalid("give --science or --frames; see --help");
  const bool paired = needs != Needs::kAnything && !options.difference.empty();
  if ((paired && options.science.size() + options.difference.size() > 2) ||
      ((!options.exposures.empty() || !options.catalogue.empty()) && options.science.size() > 1)) {
    return Invalid("lists are never paired by position; give one frame, or a table with --frames");
  }
  std::vector<FrameFiles> frames;
  frames.reserve(options.science.size() + options.difference.size());
  for (const std::string& name : options.science) {
    frames.push_back(
        {.science = name, .exposures = options.exposures, .catalogue = options.catalogue});
  }
  for (const std::string& name : options.difference) {
    (paired ? frames[0] : frames.emplace_back()).difference = name;
  }
  for (FrameFiles& files : frames) RB_RETURN_IF_ERROR(Complete(files, options, needs));
  return frames;
}

}  // namespace

fs::path FileIdentity(const fs::path& name) {
  std::error_code ignored;
  return name.empty() ? name : fs::weakly_canonical(fs::absolute(name, ignored), ignored);
}

absl::StatusOr<std::vector<FrameFiles>> ListFrames(const FrameListOptions& options, Needs needs) {
  std::vector<FrameFiles> frames = options.found;
  if (frames.empty()) {
    RB_ASSIGN_OR_RETURN(
        frames, options.table.empty() ? FromLists(options, needs) : FromTable(options, needs));
  }
  std::set<std::array<fs::path, 3>> seen;
  std::erase_if(frames, [&](const FrameFiles& files) {
    return !seen.insert({FileIdentity(files.science), FileIdentity(files.reference),
                         FileIdentity(files.difference)})
                .second;
  });
  return frames;
}

std::vector<std::string> InputNames(const FrameListOptions& options,
                                    const std::vector<FrameFiles>& frames) {
  std::vector<std::string> names = {options.table};
  for (const FrameFiles& files : frames) {
    names.insert(names.end(), {files.science, files.reference, files.difference, files.mask,
                               files.reference_mask, files.catalogue});
    names.insert(names.end(), files.exposures.begin(), files.exposures.end());
  }
  return names;
}

}  // namespace rbserve
