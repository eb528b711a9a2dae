#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace CLI {
class App;
}

namespace rbserve {

// The exit status. An error, which means that nothing could be done, is 2.
enum class Outcome { kAllDone = 0, kSomeFailed = 1 };

// Runs once the command line has been parsed.
using Action = std::function<absl::StatusOr<Outcome>()>;

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  // Adds the command's options. The action owns what they are parsed into.
  Action (*define)(CLI::App& app);
};

// Such as "rbserve 0.1.0".
std::string_view Release();

// The whole of main() for a program that is one command.
int RunProgram(const Command& program, int argc, char** argv);

// The same for a program with subcommands, which SIGINT and SIGTERM end cleanly.
int RunProgram(const std::string& name, const std::string& summary,
               const std::vector<Command>& commands, int argc, char** argv);

}  // namespace rbserve
