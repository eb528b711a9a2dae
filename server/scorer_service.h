#pragma once

#include "rbserve/v1/scorer.grpc.pb.h"
#include "server/model_table.h"
#include "server/worker_pool.h"

namespace rbserve {

using ScorerBase =
    v1::Scorer::WithRawCallbackMethod_Score<v1::Scorer::WithRawCallbackMethod_ScoreBatch<
        v1::Scorer::WithRawCallbackMethod_ListModels<v1::Scorer::Service>>>;

// gRPC's threads only hand calls over. All the work runs on `threads` threads of our own.
class ScorerService final : public ScorerBase {
 public:
  // `models` must outlive the service.
  ScorerService(ModelTable& models, int threads) : models_(models), workers_(threads) {}

  grpc::ServerUnaryReactor* Score(grpc::CallbackServerContext* context,
                                  const grpc::ByteBuffer* request,
                                  grpc::ByteBuffer* response) override;
  grpc::ServerUnaryReactor* ScoreBatch(grpc::CallbackServerContext* context,
                                       const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* response) override;
  grpc::ServerUnaryReactor* ListModels(grpc::CallbackServerContext* context,
                                       const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* response) override;

 private:
  ModelTable& models_;
  WorkerPool workers_;
};

}  // namespace rbserve
