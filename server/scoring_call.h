#pragma once

#include "absl/status/statusor.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/admission.h"
#include "server/model_table.h"
#include "server/scheduler.h"

namespace rbserve {

// What a call takes beyond its bytes on the wire.
inline constexpr size_t kCallBytes = 16 << 10;

// What scores a call. Each must outlive every call.
struct Backend {
  Admission& admission;
  Scheduler& scheduler;
  ModelTable& models;
};

// The other end of a Score or ScoreBatch call.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual Admission::Ticket& ticket() = 0;
  // Until its deadline. Any thread may ask these two.
  virtual double SecondsLeft() const = 0;
  virtual bool HasLeft() const = 0;
  // Called once, from any thread, and last.
  virtual void Answer(absl::StatusOr<grpc::ByteBuffer> response) = 0;
};

// Takes a request from its bytes to its answer. Returns at once. `request` must last until the
// answer, and is emptied once it is parsed.
void StartScoringCall(const Backend& backend, Lane lane, grpc::ByteBuffer& request, Caller& caller);

}  // namespace rbserve
