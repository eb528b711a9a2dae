#include "trainer/watch/ledger.h"

#include "absl/strings/str_format.h"
#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

constexpr int kFormatVersion = 1;

std::string Key(std::string_view text) { return Sha256(text).substr(0, 16); }

}  // namespace

absl::StatusOr<Ledger> Ledger::Open(const fs::path& file, std::string settings) {
  Ledger ledger;
  ledger.file_ = file;
  ledger.settings_ = std::move(settings);
  const absl::StatusOr<std::string> text = ReadFile(file);
  if (absl::IsNotFound(text.status())) return ledger;
  if (absl::IsPermissionDenied(text.status())) return text.status();
  const std::string contents = text.value_or("");
  std::string_view rest = contents;
  int version = 0;
  RE2::Consume(&rest, "rbserve ledger ([0-9]+)\n", &version);
  if (version > kFormatVersion) {
    return Invalid(file.string(), ": its format is ", version, ", and this release reads ",
                   kFormatVersion);
  }
  const RE2 line("([0-9a-f]{16}) ([0-9a-f]{16}) ([xnthp])\n");
  std::string key;
  std::string exposure;
  for (char role = 0; RE2::Consume(&rest, line, &key, &exposure, &role);) {
    ledger.exposures_[key] = exposure;
    ledger.roles_[exposure] = Role{role};
  }
  if (version == 0 || !rest.empty()) {
    Warn(file.string() + " is damaged, so some frames will be looked at again");
  }
  return ledger;
}

std::string Ledger::UnfitKey(const Arrival& frame) const {
  return Key(absl::StrCat(frame.identity, frame.circumstances, " ", settings_));
}

std::string Ledger::ExposureOf(const Arrival& frame) const {
  std::string key = Key(frame.identity);
  auto found = exposures_.find(key);
  if (found == exposures_.end()) found = exposures_.find(UnfitKey(frame));
  return found == exposures_.end() ? key : found->second;
}

Role Ledger::RoleOf(const Arrival& frame) const {
  const auto found = roles_.find(ExposureOf(frame));
  return found == roles_.end() ? Role::kUnknown : found->second;
}

void Ledger::Set(const Arrival& frame, Role role) {
  const std::string key = role == Role::kUnfit ? UnfitKey(frame) : Key(frame.identity);
  roles_[exposures_.emplace(key, key).first->second] = role;
}

bool Ledger::Identify(const Arrival& frame, uint64_t fingerprint, Role role) {
  const std::string exposure = absl::StrCat(absl::Hex(fingerprint, absl::kZeroPad16));
  exposures_[Key(frame.identity)] = exposure;
  return roles_.emplace(exposure, role).second;
}

std::vector<const Arrival*> Ledger::WithRole(const std::vector<Arrival>& frames, Role role) const {
  std::vector<const Arrival*> found;
  std::set<std::string> taken;
  for (const Arrival& frame : frames) {
    if (RoleOf(frame) == role && taken.insert(ExposureOf(frame)).second) found.push_back(&frame);
  }
  return found;
}

void Ledger::KeepOnly(const Inbox::Listing& listing) {
  std::set<std::string> there;
  for (const Arrival& frame : listing.ready) there.insert({Key(frame.identity), UnfitKey(frame)});
  for (const std::string& identity : listing.waiting) there.insert(Key(identity));
  std::erase_if(exposures_, [&](const auto& file) {
    return !there.contains(file.first) && roles_.at(file.second) != Role::kHeldOut;
  });
  std::map<std::string, Role> kept;
  for (const auto& [key, exposure] : exposures_) kept[exposure] = roles_.at(exposure);
  roles_ = std::move(kept);
}

absl::Status Ledger::Save() const {
  std::string text = absl::StrCat("rbserve ledger ", kFormatVersion, "\n");
  for (const auto& [key, exposure] : exposures_) {
    absl::StrAppendFormat(&text, "%s %s %c\n", key, exposure,
                          static_cast<char>(roles_.at(exposure)));
  }
  return WriteFile(file_, text, /*overwrite=*/true);
}

}  // namespace rbserve
