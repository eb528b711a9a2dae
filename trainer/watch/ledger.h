// What has become of each frame, kept across restarts. docs/formats.md describes the file.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "trainer/watch/inbox.h"

namespace rbserve {

enum class Role : char {
  kUnknown = '?',
  kUnfit = 'x',
  kNew = 'n',  // Usable, and waiting for a round.
  kTrains = 't',
  kHeldOut = 'h',     // For good.
  kPassedOver = 'p',  // More came at once than a round takes.
};

class Ledger {
 public:
  // An absent file is an empty ledger, and so is a damaged one, with a message. A frame that was
  // unfit under other `settings` is unknown again.
  static absl::StatusOr<Ledger> Open(const std::filesystem::path& file, std::string settings);

  Role RoleOf(const Arrival& frame) const;
  void Set(const Arrival& frame, Role role);
  // Files that hold one exposure share a role, so a copy is not new and cannot change sides.
  // Returns whether the exposure had none, and so takes `role`.
  bool Identify(const Arrival& frame, uint64_t fingerprint, Role role);
  // One file for each exposure, in the order of `frames`.
  std::vector<const Arrival*> WithRole(const std::vector<Arrival>& frames, Role role) const;

  // Forgets the frames that are gone, but for those that were held out.
  void KeepOnly(const Inbox::Listing& listing);

  absl::Status Save() const;

 private:
  std::string UnfitKey(const Arrival& frame) const;
  // The file's own key, until it is identified.
  std::string ExposureOf(const Arrival& frame) const;

  std::filesystem::path file_;
  std::string settings_;
  std::map<std::string, std::string> exposures_;  // By a file's key.
  std::map<std::string, Role> roles_;             // By exposure.
};

}  // namespace rbserve
