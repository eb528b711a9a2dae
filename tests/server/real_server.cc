#include "tests/server/real_server.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/wire/wire.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

template <typename Response>
absl::StatusOr<Response> Answer(const grpc::Status& status, const Response& response) {
  if (status.ok()) return response;
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
}

}  // namespace

v1::Candidate Wire(const Image& difference) {
  return CandidateToWire({{Image(), Image(), difference}}, kAllPlanes);
}

v1::Candidate Star() { return Wire(StarStamp(29, 29, {15, 15})); }

v1::ScoreBatchRequest Stars(int count, const std::string& model) {
  v1::ScoreBatchRequest request;
  request.set_model(model);
  const v1::Candidate star = Star();
  for (int i = 0; i < count; ++i) *request.add_candidates() = star;
  return request;
}

void ServerTest::Connect(const std::string& options) {
  StartServer("rb-server --health-listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 " + options);
  health_address_ = server().AwaitLine("health on ");
  metrics_address_ = server().AwaitLine("metrics on ");
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = grpc::CreateCustomChannel(address(), grpc::InsecureChannelCredentials(), arguments);
}

absl::StatusOr<v1::ScoreResponse> ServerTest::Score(const v1::Candidate& candidate,
                                                    const std::string& model) {
  v1::ScoreRequest request;
  request.set_model(model);
  *request.mutable_candidate() = candidate;
  grpc::ClientContext context;
  v1::ScoreResponse response;
  return Answer(v1::Scorer::Stub(channel_).Score(&context, request, &response), response);
}

absl::StatusOr<v1::ScoreBatchResponse> ServerTest::ScoreBatch(
    const v1::ScoreBatchRequest& request, grpc_compression_algorithm compression, double seconds) {
  grpc::ClientContext context;
  context.set_compression_algorithm(compression);
  context.set_deadline(DeadlineIn(seconds));
  v1::ScoreBatchResponse response;
  return Answer(v1::Scorer::Stub(channel_).ScoreBatch(&context, request, &response), response);
}

std::string ServerTest::Health(const std::string& address, const std::string& service) const {
  const std::string answer = MustRun(R"(grpcurl -plaintext -format text -d 'service: ")" + service +
                                     "\"' " + address + " grpc.health.v1.Health/Check");
  return absl::StrReplaceAll(answer, {{"status:", ""}, {" ", ""}, {"\n", ""}});
}

std::string ServerTest::Metrics() const {
  const std::string answer =
      MustRun("exec 3<>/dev/tcp/" + absl::StrReplaceAll(metrics_address_, {{":", "/"}}) +
              R"(; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3)");
  return answer.substr(answer.find("\r\n\r\n") + 4);
}

double ServerTest::Metric(const std::string& start) const {
  double sum = 0;
  for (const std::string_view line : absl::StrSplit(Metrics(), '\n')) {
    if (line.starts_with(start)) sum += std::stod(std::string(line.substr(line.rfind(' '))));
  }
  return sum;
}

std::string ServerTest::TrainTiny(int seed, const std::string& options) {
  return absl::StrCat("rb-trainer train '" SOURCE_DIR "/tests/fixtures/format-1/set.fits' ",
                      "--recipe forest --trees 50 --threads 1 --registry registry --name m --seed ",
                      seed, " ", options);
}

}  // namespace rbserve
