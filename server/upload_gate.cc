#include "server/upload_gate.h"

#include <algorithm>
#include <utility>

namespace rbserve {

void UploadGate::Enter(const std::string& connection, Begin begin) {
  std::unique_lock lock(mutex_);
  connections_[connection].waiting.emplace_back(next_pass_++, std::move(begin));
  ++waiting_;
  Fill(lock);
}

void UploadGate::Leave(Pass pass) {
  std::unique_lock lock(mutex_);
  Remove(pass);
  Fill(lock);
}

void UploadGate::Overlook(Clock::time_point time) {
  std::unique_lock lock(mutex_);
  for (auto& [pass, read] : reads_) {
    if (read.start < time) taken_ -= std::exchange(read.has_slot, false);
  }
  Fill(lock);
}

void UploadGate::Remove(Pass pass) {
  const Read read = reads_.extract(pass).mapped();
  taken_ -= read.has_slot;
  Connection& connection = read.connection->second;
  if (--connection.reading == 0 && connection.waiting.empty()) connections_.erase(read.connection);
}

void UploadGate::Fill(std::unique_lock<std::mutex>& lock) {
  const auto claim = [this](const Connections::value_type& item) {
    const Connection& connection = item.second;
    return connection.waiting.empty() ? std::pair(slots_, Pass{0})
                                      : std::pair(connection.reading, connection.waiting[0].first);
  };
  while (taken_ < slots_) {
    const auto next = std::ranges::min_element(connections_, {}, claim);
    if (next == connections_.end() || claim(*next).first >= slots_) return;
    auto [pass, begin] = std::move(next->second.waiting.front());
    next->second.waiting.pop_front();
    ++next->second.reading;
    --waiting_;
    ++taken_;
    reads_[pass] = {next, Clock::now()};
    lock.unlock();
    const bool reads = begin(pass);
    lock.lock();
    if (!reads) Remove(pass);
  }
}

}  // namespace rbserve
