#include "common/registry/labels.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "common/base/files.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

fs::path RecordFile(const fs::path& registry, const std::string& name, const std::string& label) {
  return registry / name / kLabelsFolder / absl::StrCat(".", label, ".set_by");
}

// It names the version, so that it lapses when the label is edited by hand.
std::string RecordLine(int version, SetBy by) {
  return absl::StrCat(version, " ", SetByName(by), "\n");
}

// Needs no new block. A write within one sector is not torn by a crash.
absl::Status Overwrite(const fs::path& file, std::string text) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return LastError(file);
  const absl::Cleanup release = [descriptor] { close(descriptor); };
  text.resize(std::max<off_t>(text.size(), lseek(descriptor, 0, SEEK_END)), '\n');
  const bool written = pwrite(descriptor, text.data(), text.size(), 0) == std::ssize(text);
  return written && fsync(descriptor) == 0 ? absl::OkStatus() : LastError(file);
}

}  // namespace

std::string_view SetByName(SetBy by) {
  return std::array{"person", "auto", "watch"}[static_cast<int>(by)];
}

SetBy ReadSetBy(const fs::path& registry, const VersionId& id, const std::string& label) {
  const std::string lines = "\n" + ReadFile(RecordFile(registry, id.name, label)).value_or("");
  for (const SetBy by : {SetBy::kWatch, SetBy::kAuto}) {
    if (absl::StrContains(lines, "\n" + RecordLine(id.version, by))) return by;
  }
  return SetBy::kPerson;
}

absl::Status WriteLabel(const fs::path& registry, const VersionId& id, const std::string& label,
                        SetBy by) {
  const fs::path file = registry / id.name / kLabelsFolder / label;
  const fs::path record = RecordFile(registry, id.name, label);
  RB_RETURN_IF_ERROR(MakeFolders(file.parent_path()));
  const std::string line = RecordLine(id.version, by);
  // The record comes first, and is right whether or not the label then moves.
  if (by == SetBy::kPerson) {
    if (unlink(record.c_str()) != 0 && errno != ENOENT) return LastError(record);
  } else {
    const int old = ReadVersionNumber(file);
    const std::string old_line = RecordLine(old, ReadSetBy(registry, {id.name, old}, label));
    RB_RETURN_IF_ERROR(WriteFile(record, old_line + line, /*overwrite=*/true));
  }
  const std::string number = absl::StrCat(id.version, "\n");
  absl::Status written = WriteFile(file, number, /*overwrite=*/true);
  if (absl::IsResourceExhausted(written) && Overwrite(file, number).ok()) written = {};
  // Having no record is the safe way to fail.
  if (written.ok() && !WriteFile(record, line, /*overwrite=*/true).ok()) unlink(record.c_str());
  return written;
}

}  // namespace rbserve
