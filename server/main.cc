#include <chrono>
#include <csignal>

#include "absl/log/initialize.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/options.h"
#include "common/cli/program.h"
#include "common/model/device_option.h"
#include "common/model/kinds.h"
#include "common/registry/built_in.h"
#include "common/wire/wire.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/grpcpp.h"
#include "server/listen_address.h"
#include "server/scorer_service.h"

namespace rbserve {
namespace {

constexpr auto kDrainTime = std::chrono::seconds(10);

struct Options {
  std::optional<std::string> registry;
  std::string listen = kDefaultAddress;
  bool plaintext = false;
  int threads = 0;
  Device device = Device::kCpu;
};

absl::StatusOr<Outcome> Serve(const Options& options) {
  RB_ASSIGN_OR_RETURN(ListenAddress address, ListenAddress::Parse(options.listen));
  if (!address.loopback && !options.plaintext) {
    return Invalid(options.listen, " is beyond loopback, where anyone on the network could call ",
                   "the server and read its traffic; give --plaintext to accept that");
  }
  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  RB_ASSIGN_OR_RETURN(const auto registry, options.registry
                                               ? std::filesystem::path(*options.registry)
                                               : BuiltInRegistry());
  RB_ASSIGN_OR_RETURN(const auto models, ModelTable::Open(registry, DecoderOn(options.device)));

  absl::InitializeLog();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  ScorerService service(*models, options.threads);
  grpc::ServerBuilder builder;
  builder.AddListeningPort(absl::StrCat(address.host, ":", address.port),
                           grpc::InsecureServerCredentials(), &address.port);
  // Otherwise a second server would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // ParseRequest does this, within the same limit.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.RegisterService(&service);
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) {
    return Invalid("cannot listen on ", options.listen,
                   ": the port is in use, or the address is not this machine's");
  }
  server->GetHealthCheckService()->SetServingStatus(v1::Scorer::service_full_name(), true);
  Say(absl::StrCat("listening on ", address.host, ":", address.port));

  int received = 0;
  sigwait(&stop_signals, &received);
  Say("stopping");
  server->GetHealthCheckService()->Shutdown();
  server->Shutdown(std::chrono::system_clock::now() + kDrainTime);
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("--registry", options->registry,
                 "The folder that rb-trainer publishes to; without it, the built-in model serves")
      ->type_name("DIR")
      ->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
  app.add_option("--listen", options->listen, "Port 0 takes a free one, and the log names it")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_flag("--plaintext", options->plaintext, "Allow listening beyond loopback, unencrypted");
  AddThreadsOption(app, options->threads);
  AddDeviceOption(app, options->device);
  return [options] { return Serve(*options); };
}

}  // namespace
}  // namespace rbserve

int main(int argc, char** argv) {
  return rbserve::RunProgram({"rb-server", "Serves real-bogus classifiers over gRPC.",
                              "rb-server --registry registry", rbserve::Define},
                             argc, argv);
}
