// Checks of PEM files, because gRPC takes bad ones in silence and then fails every handshake.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace rbserve {

absl::Status CheckAuthorityFile(const std::string& path);

// Also that the key is the certificate's and needs no password, and that the certificate is in
// date.
absl::Status CheckIdentityFiles(const std::string& certificate, const std::string& key);

}  // namespace rbserve
