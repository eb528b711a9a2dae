#include "client/options.h"

#include "common/wire/wire.h"

namespace rbserve {

void AddServerOptions(CLI::App& app, ClientOptions& options) {
  options.server = kDefaultAddress;
  app.add_option("--server", options.server, "Where rb-server listens")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_option("--timeout", options.timeout, "How long to wait for each answer")
      ->type_name("SECONDS")
      ->check(Between(0.001, 86400))
      ->capture_default_str();
  app.add_option_function<std::string>(
         "--format",
         [&](const std::string& name) {
           options.format = name == "json" ? Format::kJson : Format::kCsv;
         },
         "CSV, the default, or JSON Lines")
      ->check(CLI::IsMember({"csv", "json"}));
}

void AddScoringOptions(CLI::App& app, ClientOptions& options) {
  AddServerOptions(app, options);
  app.add_option("--model", options.model,
                 "NAME, NAME@3, NAME@LABEL or NAME@latest; needless if the server has one model")
      ->type_name("MODEL");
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
