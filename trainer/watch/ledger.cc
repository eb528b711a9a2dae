#include "trainer/watch/ledger.h"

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

absl::StatusOr<Ledger> Ledger::Open(fs::path file, std::string settings) {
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
  const RE2 line("([0-9a-f]{16}) ([xnthp])\n");
  std::string key;
  for (char role = 0; RE2::Consume(&rest, line, &key, &role);) ledger.roles_[key] = Role{role};
  if (version == 0 || !rest.empty()) {
    Say(file.string() + " is damaged, so some frames will be looked at again");
  }
  return ledger;
}

std::string Ledger::UnfitKey(const Arrival& frame) const {
  return Key(absl::StrCat(frame.identity, frame.circumstances, " ", settings_));
}

Role Ledger::RoleOf(const Arrival& frame) const {
  auto found = roles_.find(Key(frame.identity));
  if (found == roles_.end()) found = roles_.find(UnfitKey(frame));
  return found == roles_.end() ? Role::kUnknown : found->second;
}

void Ledger::Set(const Arrival& frame, Role role) {
  roles_[role == Role::kUnfit ? UnfitKey(frame) : Key(frame.identity)] = role;
}

void Ledger::KeepOnly(const Inbox::Listing& listing) {
  std::set<std::string> there;
  for (const Arrival& frame : listing.ready) there.insert({Key(frame.identity), UnfitKey(frame)});
  for (const std::string& identity : listing.waiting) there.insert(Key(identity));
  std::erase_if(roles_, [&](const auto& entry) { return !there.contains(entry.first); });
}

absl::Status Ledger::Save() const {
  std::string text = absl::StrCat("rbserve ledger ", kFormatVersion, "\n");
  for (const auto& [key, role] : roles_) {
    absl::StrAppend(&text, key, " ", std::string(1, static_cast<char>(role)), "\n");
  }
  return WriteFile(file_, text, /*overwrite=*/true);
}

}  // namespace rbserve
