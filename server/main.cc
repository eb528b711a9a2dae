#include "common/base/status.h"
#include "common/cli/options.h"
#include "common/cli/program.h"
#include "common/kinds/device_option.h"
#include "server/serve.h"

namespace rbserve {
namespace {

void AddPortOptions(CLI::App& app, ServerOptions& options) {
  app.add_option("--listen", options.listen, "Port 0 takes a free one, and the log names it")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--health-listen", options.health_listen,
                 "A port for gRPC health checks alone, with no TLS")
      ->type_name("HOST:PORT");
  app.add_option("--metrics-listen", options.metrics_listen,
                 "A port for Prometheus to read /metrics from, with no TLS")
      ->type_name("HOST:PORT");
  CLI::Option* cert = AddFileOption(app, "--tls-cert", options.port.tls_cert,
                                    "The server's certificate, and then its chain, as PEM");
  CLI::Option* key = AddFileOption(app, "--tls-key", options.port.tls_key, "Its private key");
  cert->needs(key);
  key->needs(cert);
  AddFileOption(app, "--tls-client-ca", options.port.tls_client_ca,
                "Serve only clients with a certificate from this authority")
      ->needs(cert);
  app.add_flag("--plaintext", options.plaintext, "Allow listening beyond loopback, unencrypted")
      ->excludes(cert);
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<ServerOptions>();
  const auto add_seconds = [&](const char* name, double& value, double least, const char* help) {
    app.add_option(name, value, help)
        ->type_name("SECONDS")
        ->check(Between(least, 86400))
        ->capture_default_str();
  };
  app.add_option("--registry", options->registry,
                 "The folder that rb-trainer publishes to; without it, the built-in model serves")
      ->type_name("DIR")
      ->check(NotEmpty());
  add_seconds("--poll", options->poll_seconds, 0.01, "How often to look at the registry");
  AddPortOptions(app, *options);
  add_seconds("--max-wait", options->limits.wait_seconds, 0.001,
              "Refuse calls before this much work is waiting");
  app.add_option_function<size_t>(
         "--max-queue", [options](size_t mebibytes) { options->limits.bytes = mebibytes << 20; },
         "Or before the waiting requests of one method are this large")
      ->type_name("MIB")
      ->check(Between(1, 1 << 20))
      ->default_str(std::to_string(options->limits.bytes >> 20));
  add_seconds("--max-connection-age", options->port.max_connection_age, 0.1,
              "Have clients connect afresh this often, so that new replicas get traffic");
  add_seconds("--stop-delay", options->stop_delay, 0,
              "After SIGTERM, go on taking calls this long while reporting not ready");
  AddThreadsOption(app, options->threads);
  AddDeviceOption(app, options->device);
  return [options]() -> absl::StatusOr<Outcome> {
    RB_RETURN_IF_ERROR(Serve(*options));
    return Outcome::kAllDone;
  };
}

}  // namespace
}  // namespace rbserve

int main(int argc, char** argv) {
  return rbserve::RunProgram({"rb-server", "Serves real-bogus classifiers over gRPC.",
                              "rb-server --registry registry", rbserve::Define},
                             argc, argv);
}
