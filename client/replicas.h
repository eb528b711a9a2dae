// The servers that one address stands for, each with a channel of its own. gRPC's balancer cannot
// be asked for another server than the one that has just failed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/base/clock.h"

namespace grpc {
class Channel;
}

namespace rbserve {

struct Replica {
  // Starts to connect if it is not.
  bool IsConnected() const;
  // Puts it after the others for a while.
  void Avoid();

  std::string target;
  std::shared_ptr<grpc::Channel> channel;
  std::atomic<bool> has_answered = false;
  std::atomic<Clock::time_point> avoided_until;
};

// Safe to call from many threads.
class Replicas {
 public:
  using List = std::vector<std::shared_ptr<Replica>>;
  // `authority` is the name that `target` was looked up by, or empty.
  using Connect = std::function<std::shared_ptr<grpc::Channel>(const std::string& target,
                                                               const std::string& authority)>;

  Replicas(std::string address, Connect connect)
      : address_(std::move(address)), connect_(std::move(connect)) {}

  // At least one, in the order to try them. Those that are connected and not avoided come first, in
  // turn. A name is looked up again every few seconds.
  List InOrder();

 private:
  void Resolve();

  const std::string address_;
  const Connect connect_;
  std::mutex mutex_;
  List replicas_;
  Clock::time_point resolved_;
  size_t turn_ = 0;
};

}  // namespace rbserve
