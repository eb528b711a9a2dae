#include "server/unread_answers.h"

#include <vector>

#include "grpc/grpc.h"

namespace rbserve {

uint64_t UnreadAnswers::Add(grpc_call* call, size_t bytes) {
  std::vector<grpc_call*> dropped;
  std::unique_lock lock(mutex_);
  bytes_ += bytes;
  while (bytes_ > limit_bytes_ && !answers_.empty()) {
    const Answer oldest = answers_.extract(answers_.begin()).mapped();
    bytes_ -= oldest.bytes;
    grpc_call_ref(oldest.call);
    dropped.push_back(oldest.call);
  }
  const uint64_t key = ++last_key_;
  answers_[key] = {call, bytes};
  lock.unlock();
  for (grpc_call* unread : dropped) {
    grpc_call_cancel(unread, nullptr);
    grpc_call_unref(unread);
  }
  return key;
}

void UnreadAnswers::Remove(uint64_t key) {
  const std::scoped_lock lock(mutex_);
  if (const auto answer = answers_.extract(key)) bytes_ -= answer.mapped().bytes;
}

}  // namespace rbserve
