// rbserve.v1.Scorer on gRPC's callback API. Its threads only hand calls over.
#pragma once

#include "grpcpp/generic/callback_generic_service.h"
#include "rbserve/v1/scorer.grpc.pb.h"
#include "server/metrics.h"
#include "server/scoring_call.h"
#include "server/unread_answers.h"

namespace rbserve {

// Score and ScoreBatch. A generic service hears of a call before its request is read, and so can
// refuse it unread.
class ScoringService final : public grpc::CallbackGenericService {
 public:
  ScoringService(const Backend& backend, size_t unread_answer_bytes, CallMetrics& metrics)
      : backend_(backend), unread_(unread_answer_bytes), metrics_(metrics) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override;

 private:
  Backend backend_;
  UnreadAnswers unread_;
  CallMetrics& metrics_;
};

// The rest of the service.
class ListingService final
    : public v1::Scorer::WithGenericMethod_Score<v1::Scorer::WithGenericMethod_ScoreBatch<
          v1::Scorer::WithRawCallbackMethod_ListModels<v1::Scorer::Service>>> {
 public:
  ListingService(const ModelTable& models, CallMetrics& metrics)
      : models_(models), metrics_(metrics) {}

  grpc::ServerUnaryReactor* ListModels(grpc::CallbackServerContext* context,
                                       const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* response) override;

 private:
  const ModelTable& models_;
  CallMetrics& metrics_;
};

}  // namespace rbserve
