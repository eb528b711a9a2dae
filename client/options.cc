#include "client/options.h"

#include "common/wire/wire.h"

namespace rbserve {

void AddServerOptions(CLI::App& app, ClientOptions& options) {
  ConnectionOptions& to = options.connection;
  to.server = kDefaultAddress;
  app.add_option("--server", to.server, "Where rb-server listens")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--timeout", to.timeout, "How long to wait for each answer, retries included")
      ->type_name("SECONDS")
      ->check(Between(0.001, 86400))
      ->capture_default_str();
  app.add_flag("--tls", to.tls, "Use TLS, and trust the public authorities");
  AddFileOption(app, "--tls-ca", to.tls_ca, "Use TLS, and trust only the authorities in this PEM");
  CLI::Option* cert =
      AddFileOption(app, "--tls-cert", to.tls_cert, "A certificate, for a server that wants one");
  CLI::Option* key = AddFileOption(app, "--tls-key", to.tls_key, "Its private key");
  cert->needs(key);
  key->needs(cert);
  app.add_option("--tls-name", to.tls_name, "The name in the server's certificate, if not its host")
      ->type_name("NAME")
      ->check(NotEmpty());
  AddFormatOption(app, options.format);
}

void AddModelOption(CLI::App& app, ClientOptions& options) {
  app.add_option("--model", options.model,
                 "NAME, NAME@3, NAME@LABEL or NAME@latest; by default, the registry's default")
      ->type_name("MODEL");
}

void AddScoringOptions(CLI::App& app, ClientOptions& options) {
  AddServerOptions(app, options);
  AddModelOption(app, options);
  app.add_option("--threshold", options.threshold, "Call a score at or above this real")
      ->check(Between(0, 1));
  app.add_flag("--uncertainty", options.with_uncertainty,
               "Add the score's spread over the eight flips and turns");
  app.add_option("--in-flight", options.in_flight,
                 "How many requests may wait for an answer at once")
      ->check(Between(1, 256))
      ->capture_default_str();
}

}  // namespace rbserve
