// The answers that gRPC has not yet been able to send. They are apart from the queue, so that a
// caller who does not read keeps nobody out.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>

struct grpc_call;  // NOLINT(readability-identifier-naming): gRPC's.

namespace rbserve {

// Safe to call from many threads.
class UnreadAnswers {
 public:
  explicit UnreadAnswers(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // Past the limit, cancels the calls that have waited longest. Returns a key above 0, which must
  // be removed before `call` ends.
  uint64_t Add(grpc_call* call, size_t bytes);
  void Remove(uint64_t key);

 private:
  struct Answer {
    grpc_call* call;
    size_t bytes;
  };

  const size_t limit_bytes_;
  std::mutex mutex_;
  std::map<uint64_t, Answer> answers_;  // Oldest first.
  uint64_t last_key_ = 0;
  size_t bytes_ = 0;
};

}  // namespace rbserve
