#include "client/replicas.h"

#include <netdb.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "grpcpp/channel.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

constexpr double kResolveSeconds = 5;
// Longer than a frozen server's connection lasts.
constexpr double kAvoidSeconds = 30;

struct Targets {
  std::set<std::string> each;
  std::string authority;
};

// None for a name that is not found, and for a form that only gRPC knows.
Targets FindTargets(const std::string& address) {
  static const RE2 kList("(ipv[46]:)(.+)");
  static const RE2 kName(R"((?:dns:(?:///)?)?(([\w.-]+):(\d+)))");
  Targets targets;
  if (std::string scheme, list; RE2::FullMatch(address, kList, &scheme, &list)) {
    for (const auto one : absl::StrSplit(list, ',')) targets.each.insert(absl::StrCat(scheme, one));
    return targets;
  }
  std::string host;
  std::string port;
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (!RE2::FullMatch(address, kName, &targets.authority, &host, &port) ||
      getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) {
    return {};
  }
  const absl::Cleanup release = [found] { freeaddrinfo(found); };
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    std::array<char, NI_MAXHOST> numeric{};
    getnameinfo(one->ai_addr, one->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
                NI_NUMERICHOST);
    targets.each.insert(one->ai_family == AF_INET
                            ? absl::StrCat("ipv4:", numeric.data(), ":", port)
                            : absl::StrCat("ipv6:[", numeric.data(), "]:", port));
  }
  return targets;
}

}  // namespace

bool Replica::IsConnected() const {
  return channel->GetState(/*try_to_connect=*/true) == GRPC_CHANNEL_READY;
}

void Replica::Avoid() { avoided_until = Clock::now() + Seconds(kAvoidSeconds); }

void Replicas::Resolve() {
  Targets targets = FindTargets(address_);
  resolved_ = Clock::now();
  if (targets.each.empty() && !replicas_.empty()) return;
  if (targets.each.empty()) targets.each = {address_};
  std::erase_if(replicas_, [&](const auto& known) { return !targets.each.erase(known->target); });
  for (const std::string& target : targets.each) {
    replicas_.push_back(std::make_shared<Replica>(target, connect_(target, targets.authority)));
  }
}

Replicas::List Replicas::InOrder() {
  const std::scoped_lock lock(mutex_);
  if (replicas_.empty() || SecondsSince(resolved_) > kResolveSeconds) Resolve();
  List good;
  List avoided;
  List away;
  for (const auto& replica : replicas_) {
    const bool is_avoided = Clock::now() < replica->avoided_until.load();
    (!replica->IsConnected() ? away : is_avoided ? avoided : good).push_back(replica);
  }
  if (!good.empty()) std::ranges::rotate(good, good.begin() + turn_++ % good.size());
  for (const List* rest : {&avoided, &away}) good.insert(good.end(), rest->begin(), rest->end());
  return good;
}

}  // namespace rbserve
