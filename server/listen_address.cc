#include "server/listen_address.h"

#include <netdb.h>
#include <sys/socket.h>

#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "common/base/status.h"

namespace rbserve {

absl::StatusOr<ListenAddress> ListenAddress::Parse(const std::string& text) {
  ListenAddress address;
  const size_t colon = text.rfind(':');
  if (colon == std::string::npos || colon == 0 ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > 65535) {
    return Invalid(text, " is not HOST:PORT, such as 127.0.0.1:50051");
  }
  const std::string host(
      absl::StripSuffix(absl::StripPrefix(std::string_view(text).substr(0, colon), "["), "]"));
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, nullptr, &found)) {
    return Invalid(host, ": ", gai_strerror(error));
  }
  const absl::Cleanup release = [found] { freeaddrinfo(found); };

  // One address only. Given several, gRPC would be content with whichever were free, and two
  // servers could both believe that they have localhost:50051.
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr) chosen = chosen->ai_next;
  std::array<char, NI_MAXHOST> numeric{};
  getnameinfo(chosen->ai_addr, chosen->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
              NI_NUMERICHOST);
  address.host =
      chosen->ai_family == AF_INET ? numeric.data() : absl::StrCat("[", numeric.data(), "]");
  address.loopback = address.host.starts_with("127.") || address.host == "[::1]";
  return address;
}

std::string ListenAddress::Text() const { return absl::StrCat(host, ":", port); }

absl::Status ListenAddress::CannotListen() const {
  return Invalid("cannot listen on ", Text(),
                 ": the port is in use, or the address is not this machine's");
}

}  // namespace rbserve
