#include "trainer/sets/set_builder.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "common/base/bytes.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/outputs.h"
#include "common/image/input.h"
#include "trainer/sets/set_writer.h"

namespace rbserve {

SetBuilder::SetBuilder(const SetOptions& options)
    : options_(options),
      staging_(fs::path(options.out).parent_path()),
      spool_(staging_.path(), std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary) {}

absl::StatusOr<std::unique_ptr<SetBuilder>> SetBuilder::Create(
    const SetOptions& options, const std::vector<std::string>& inputs) {
  RB_RETURN_IF_ERROR(PrepareOutputs({options.out}, inputs, options.overwrite));
  std::unique_ptr<SetBuilder> builder(new SetBuilder(options));
  RB_RETURN_IF_ERROR(builder->staging_.status());
  if (!builder->spool_) return absl::ErrnoToStatus(errno, options.out);
  return builder;
}

size_t SetBuilder::SlotBytes() const {
  return planes_.size() * options_.stamp_size * options_.stamp_size * sizeof(float);
}

void SetBuilder::NameGroup(int number, SetGroup group) {
  const std::scoped_lock lock(mutex_);
  groups_[number] = std::move(group);
}

void SetBuilder::Add(Entry entry, absl::FunctionRef<Candidate()> cut) {
  const std::scoped_lock lock(mutex_);
  ++(entry.row.real ? offered_.real : offered_.bogus);
  std::priority_queue<Kept>& own = kept_[entry.row.real];
  size_t slot = kept_[0].size() + kept_[1].size();
  if (own.size() == options_.max_per_class) {
    if (entry.lot >= own.top().entry.lot) return;
    slot = own.top().slot;
    own.pop();
  }
  own.push({std::move(entry), offered_.real + offered_.bogus, slot});

  const Candidate stamps = cut();
  if (planes_.empty()) planes_ = stamps.planes();
  spool_.seekp(slot * SlotBytes());
  for (const Plane plane : planes_) spool_ << AsBytes(stamps[plane].pixels());
  if (!spool_.flush()) status_.Update(absl::ErrnoToStatus(errno, options_.out));
}

Tally SetBuilder::offered() {
  const std::scoped_lock lock(mutex_);
  return offered_;
}

// The quick-build paper's section 6.3.
void SetBuilder::WarnOfSmallStamps(const std::vector<Kept>& rows) const {
  std::vector<float> widths;
  for (const Kept& kept : rows) {
    if (!std::isnan(kept.entry.fwhm)) widths.push_back(kept.entry.fwhm);
  }
  if (widths.empty()) return;
  const double fwhm = Quantile(widths, 0.9);
  const int wanted = static_cast<int>(std::ceil(2 * fwhm)) | 1;
  if (wanted > options_.stamp_size) {
    Say(absl::StrFormat(
        "warning: the stamps are %d pixels wide, under twice the 90th-percentile FWHM of %.1f; "
        "build with --stamp-size %d, and train with --size %d",
        options_.stamp_size, fwhm, wanted, wanted));
  } else if (wanted > kPaperStampSize) {
    Say(absl::StrFormat(
        "warning: a forest sees %d pixels, under twice the 90th-percentile FWHM of %.1f; train "
        "with --size %d",
        kPaperStampSize, fwhm, wanted));
  }
}

absl::StatusOr<Tally> SetBuilder::Commit(Classes classes) {
  RB_RETURN_IF_ERROR(status_);
  const size_t most =
      classes == Classes::kBalanced ? std::min(kept_[0].size(), kept_[1].size()) : SIZE_MAX;
  const Tally tally{std::min(kept_[1].size(), most), std::min(kept_[0].size(), most)};
  std::vector<Kept> rows;
  for (std::priority_queue<Kept>& own : kept_) {
    for (; !own.empty(); own.pop()) {
      if (own.size() <= most) rows.push_back(own.top());
    }
  }
  std::ranges::sort(rows, {},
                    [](const Kept& kept) { return std::pair(kept.entry.part, kept.arrival); });
  WarnOfSmallStamps(rows);

  SetIndex index{.planes = planes_, .size = options_.stamp_size};
  std::map<int, int> renumbered;
  for (Kept& kept : rows) {
    SetRow& row = index.rows.emplace_back(std::move(kept.entry.row));
    const auto [number, is_new] = renumbered.emplace(row.group, index.groups.size());
    if (is_new) index.groups.push_back(groups_.at(row.group));
    row.group = number->second;
  }
  RB_ASSIGN_OR_RETURN(const std::unique_ptr<SetWriter> writer,
                      SetWriter::Create(options_.out, std::move(index), options_.overwrite));
  std::vector<float> pixels(SlotBytes() / sizeof(float));
  for (const Kept& kept : rows) {
    spool_.seekg(kept.slot * SlotBytes());
    if (!spool_.read(reinterpret_cast<char*>(pixels.data()), SlotBytes())) {
      return absl::ErrnoToStatus(errno, options_.out);
    }
    RB_RETURN_IF_ERROR(writer->Append(absl::MakeSpan(pixels)));
  }
  RB_RETURN_IF_ERROR(writer->Commit());
  return tally;
}

}  // namespace rbserve
