#include "trainer/sets/import_set.h"

#include <algorithm>
#include <numbers>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/cli/console.h"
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

// Hidden files, such as .DS_Store, are no one's stamps.
absl::StatusOr<std::vector<std::string>> ListFiles(const std::vector<std::string>& names) {
  std::vector<std::string> files;
  for (const std::string& name : names) {
    if (std::error_code ignored; !fs::is_directory(name, ignored)) {
      files.push_back(name);
      continue;
    }
    std::set<std::string> inside;
    for (fs::recursive_directory_iterator
             entry(name, fs::directory_options::follow_directory_symlink),
         end;
         entry != end; ++entry) {
      if (entry->path().filename().native().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory()) {
        inside.insert(entry->path());
      }
    }
    if (inside.empty()) return Invalid(name, ": the folder holds no files");
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

class Importer {
 public:
  Importer(const ImportOptions& options, SetBuilder& builder)
      : options_(options), builder_(builder) {}

  absl::StatusOr<std::unique_ptr<StampFile>> Open(const std::string& name) const {
    return OpenStampFile(name, {options_.planes, options_.position.has_value()});
  }

  void AddFile(const std::string& name, StampFile& file,
               absl::FunctionRef<const Label&(size_t)> label_of) {
    for (int64_t row = 0; row < file.rows(); ++row) {
      const std::string id = file.has_rows() ? absl::StrCat(name, ":", row) : name;
      Check(About(id, AddStamp(id, file.Read(row), label_of(row))));
    }
  }

  bool Check(const absl::Status& status) {
    constexpr size_t kMostNamed = 20;
    if (!status.ok() && left_out_++ < kMostNamed) Say(absl::StrCat("left out ", status.message()));
    return status.ok();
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
    raw.position = options_.position;
    Candidate stamps;
    for (const Plane plane : planes_) {
      RB_ASSIGN_OR_RETURN(stamps[plane],
                          CropToSource(raw, plane, planes_[0], options_.set.stamp_size));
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
};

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
  std::vector<std::string> inputs = {options.stamps, options.labels};
  for (const auto* names : {&real, &bogus})
    inputs.insert(inputs.end(), names->begin(), names->end());
  SetOptions every_row = options.set;
  every_row.max_per_class = SIZE_MAX;
  RB_ASSIGN_OR_RETURN(const auto builder, SetBuilder::Create(every_row, inputs));

  Importer importer(options, *builder);
  if (!options.stamps.empty()) {
    RB_ASSIGN_OR_RETURN(const auto file, importer.Open(options.stamps));
    RB_ASSIGN_OR_RETURN(const std::vector<Label> labels, ReadLabels(options.labels, file->rows()));
    importer.AddFile(options.stamps, *file, [&](size_t row) -> auto& { return labels[row]; });
  }
  for (const Label& label : {Label{.real = true}, Label{.real = false}}) {
    for (const std::string& name : label.real ? real : bogus) {
      const absl::StatusOr<std::unique_ptr<StampFile>> file = importer.Open(name);
      if (!importer.Check(file.status())) continue;
      importer.AddFile(name, **file, [&](size_t) -> auto& { return label; });
    }
  }
  const Tally read = builder->offered();
  if (read.real + read.bogus == 0 ||
      (options.stamps.empty() && std::min(read.real, read.bogus) == 0)) {
    return Invalid("only ", read.real, " real and ", read.bogus, " bogus stamps could be read");
  }
  RB_ASSIGN_OR_RETURN(const Tally written, builder->Commit(SetBuilder::Classes::kAsTheyCame));
  return ImportReport{written, importer.groups(), importer.left_out()};
}

}  // namespace rbserve
