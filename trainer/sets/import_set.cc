#include "trainer/sets/import_set.h"

#include <algorithm>
#include <numbers>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "common/base/folder_walk.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/formats/csv.h"
#include "common/frames/frame_list.h"
#include "common/image/input.h"
#include "trainer/sets/fingerprint.h"
#include "trainer/sets/label_table.h"

namespace rbserve {
namespace {

// From the area above half the central pixel. NaN unless that stands well out of the noise.
float CentralFwhm(const Image& stamp) {
  const std::vector<float> pixels = PresentPixels(stamp);
  const float centre = stamp(stamp.width() / 2, stamp.height() / 2);
  if (std::isnan(centre)) return kMissing;
  const double sky = Median(pixels);
  if (!(centre - sky > 6 * RobustSigma(pixels, sky))) return kMissing;
  const auto area = std::ranges::count_if(pixels, [&](float p) { return 2 * p > centre + sky; });
  return 2 * std::sqrt(area / std::numbers::pi);
}

absl::StatusOr<std::vector<std::string>> ListFiles(const std::vector<std::string>& names) {
  std::vector<std::string> files;
  absl::Status status;
  for (const std::string& name : names) {
    WalkFiles(name, [&](const std::string& file, const absl::Status& found) {
      status.Update(found);
      files.push_back(file);
    });
  }
  RB_RETURN_IF_ERROR(status);
  return files;
}

class Importer {
 public:
  Importer(const ImportOptions& options, SetBuilder& builder)
      : options_(options), builder_(builder) {}

  void Add(const std::string& id, absl::StatusOr<Candidate> read, const Label& label) {
    constexpr size_t kMostNamed = 20;
    const absl::Status status = AddStamp(id, std::move(read), label);
    if (status.ok() || left_out_++ >= kMostNamed) return;
    Say(absl::StrCat("left out ", status.message().starts_with(id) ? "" : id + ": ",
                     status.message()));
  }

  // A set of the wrong sign would teach a model to reject every real source.
  absl::Status CheckSign() const {
    const auto [dips, peaks] = signs_[true];
    // Bogus rows may be of either sign, so only nearly all of them say anything.
    const bool inverted =
        dips + peaks > 0 ? dips > peaks : signs_[false].dips > 10 + 4 * signs_[false].peaks;
    if (!inverted) return absl::OkStatus();
    return Invalid(options_.reading.difference_is_dip
                       ? "the sources are peaks in the difference already; leave out"
                       : "the sources are dips in the difference; give",
                   " --difference-is-dip");
  }

  size_t left_out() const { return left_out_; }
  size_t groups() const { return groups_.size(); }

 private:
  absl::Status AddStamp(const std::string& id, absl::StatusOr<Candidate> read, const Label& label) {
    RB_ASSIGN_OR_RETURN(Candidate raw, std::move(read));
    if (planes_.empty()) planes_ = raw.planes();
    if (raw.planes() != planes_) {
      return Invalid("its planes are ", absl::StrJoin(PlaneNames(raw.planes()), ","),
                     " but the set's are ", absl::StrJoin(PlaneNames(planes_), ","));
    }
    Candidate stamps;
    for (const Plane plane : planes_) {
      RB_ASSIGN_OR_RETURN(Image crop,
                          CropToSource(raw, plane, planes_[0], options_.set.stamp_size));
      stamps[plane] = Upright(std::move(crop), plane, raw);
    }
    if (const Image& difference = stamps[Plane::kDifference]; !difference.empty()) {
      signs_[label.real].dips += IsDeepDip(difference);
      signs_[label.real].peaks += IsDeepDip(Negated(difference));
    }
    // With no group to go by, at least the copies of a stamp stay on one side of a split.
    const auto [group, is_new] = groups_.try_emplace(
        std::pair(label.group, label.group.empty() ? StampFingerprint(stamps) : 0), groups_.size());
    if (is_new) builder_.NameGroup(group->second, {label.group.empty() ? id : label.group});
    builder_.Add({.row = {label.real,
                          group->second,
                          {kMissing, kMissing},
                          label.snr,
                          label.magnitude,
                          "import"},
                  .fwhm = label.real ? CentralFwhm(stamps[planes_.back()]) : kMissing},
                 [&] { return stamps; });
    return absl::OkStatus();
  }

  const ImportOptions& options_;
  SetBuilder& builder_;
  std::vector<Plane> planes_;
  absl::flat_hash_map<std::pair<std::string, uint64_t>, int> groups_;
  size_t left_out_ = 0;
  struct Signs {
    size_t dips = 0;
    size_t peaks = 0;
  };
  std::array<Signs, 2> signs_;  // For bogus rows, and for real ones.
};

absl::Status AddInOrder(const std::string& file, const ImportOptions& options, Importer& importer) {
  size_t rows = 0;
  std::vector<std::string> alert_ids;
  absl::Status damage;
  const auto count = [&](const std::string& id, const absl::StatusOr<Candidate>& read) {
    ++rows;
    if (id == file) {
      // It stands for any number of rows, so the labels after it would go to the wrong ones.
      damage.Update(read.status());
    } else if (!id.starts_with(file + ":")) {
      alert_ids.push_back(id);
    }
  };
  RB_RETURN_IF_ERROR(ReadStampFile(file, options.reading, count));
  RB_RETURN_IF_ERROR(damage);
  if (!alert_ids.empty() && alert_ids.size() < rows) {
    return Invalid(file, ": some of its alerts have no id");
  }
  RB_ASSIGN_OR_RETURN(const std::vector<Label> labels, ReadLabels(options.labels, rows, alert_ids));
  size_t row = 0;
  return ReadStampFile(file, options.reading,
                       [&](const std::string& id, absl::StatusOr<Candidate> read) {
                         importer.Add(id, std::move(read), labels.at(row++));
                       });
}

absl::Status AddById(LabelsById labels, const ImportOptions& options, Importer& importer) {
  ReadStamps(options.stamps, options.reading,
             [&](const std::string& id, absl::StatusOr<Candidate> read) {
               auto found = labels.extract(id);
               if (!found) found = labels.extract(CsvText(id));
               if (found) importer.Add(id, std::move(read), found.mapped());
             });
  if (labels.empty()) return absl::OkStatus();
  return Invalid(options.labels, ": ", labels.size(), " of its ids name no stamp, such as ",
                 labels.begin()->first,
                 "; give the files just as they were given to rb-client score");
}

absl::Status AddLabelled(const ImportOptions& options, Importer& importer) {
  RB_ASSIGN_OR_RETURN(std::optional<LabelsById> by_id,
                      ReadScoredLabels(options.labels, options.stamps));
  if (by_id) return AddById(*std::move(by_id), options, importer);
  if (std::error_code ignored;
      options.stamps.size() > 1 || fs::is_directory(options.stamps[0], ignored)) {
    return Invalid(options.stamps.back(),
                   ": --labels goes with one file, unless it has the id column of rb-client score; "
                   "give folders as --real and --bogus");
  }
  return AddInOrder(options.stamps[0], options, importer);
}

absl::Status CheckApart(const std::vector<std::string>& real,
                        const std::vector<std::string>& bogus) {
  std::set<fs::path> seen;
  for (const std::string& name : real) seen.insert(FileIdentity(name));
  for (const std::string& name : bogus) {
    if (seen.contains(FileIdentity(name)))
      return Invalid(name, ": this is in both --real and --bogus");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ImportReport> ImportSet(const ImportOptions& options) {
  RB_ASSIGN_OR_RETURN(const std::vector<std::string> real, ListFiles(options.real));
  RB_ASSIGN_OR_RETURN(const std::vector<std::string> bogus, ListFiles(options.bogus));
  RB_RETURN_IF_ERROR(CheckApart(real, bogus));
  std::vector<std::string> inputs = {options.labels};
  for (const auto* names : {&options.stamps, &real, &bogus})
    inputs.insert(inputs.end(), names->begin(), names->end());
  SetOptions every_row = options.set;
  every_row.max_per_class = SIZE_MAX;
  RB_ASSIGN_OR_RETURN(const auto builder, SetBuilder::Create(every_row, inputs));

  Importer importer(options, *builder);
  if (!options.stamps.empty()) RB_RETURN_IF_ERROR(AddLabelled(options, importer));
  for (const Label& label : {Label{.real = true}, Label{.real = false}}) {
    ReadStamps(label.real ? real : bogus, options.reading,
               [&](const std::string& id, absl::StatusOr<Candidate> read) {
                 importer.Add(id, std::move(read), label);
               });
  }
  RB_RETURN_IF_ERROR(importer.CheckSign());
  const Tally read = builder->offered();
  if (read.real + read.bogus == 0 ||
      (options.stamps.empty() && std::min(read.real, read.bogus) == 0)) {
    return Invalid("only ", read.real, " real and ", read.bogus, " bogus stamps could be read");
  }
  RB_ASSIGN_OR_RETURN(const Tally written, builder->Commit(SetBuilder::Classes::kAsTheyCame));
  return ImportReport{written, importer.groups(), importer.left_out()};
}

}  // namespace rbserve
