#include "common/cli/program.h"

#include <malloc.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>

#include "absl/strings/str_cat.h"
#include "common/cli/console.h"
#include "common/cli/interrupt.h"

namespace rbserve {
namespace {

constexpr int kNothingDone = 2;

// Each thread's own heap would reserve 64 MiB of what `ulimit -v` allows, used or not.
void ShareOneHeapUnderAddressLimit() {
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  }
}

Action Define(const Command& command, CLI::App& app) {
  app.footer("Example:\n  " + command.example);
  // An example must stay on one line to be pasted.
  app.get_formatter()->enable_footer_formatting(false);
  return command.define(app);
}

int ParseAndRun(CLI::App& app, int argc, char** argv, const Action& action) {
  const auto fail = [&](std::string_view message) {
    ReportError(absl::StrCat(app.get_name(), ": ", message));
    return kNothingDone;
  };
  app.set_version_flag("--version", std::string(Release()));
  try {
    app.parse(argc, argv);
    const absl::StatusOr<Outcome> outcome = action();
    if (!outcome.ok()) return fail(outcome.status().message());
    if (!std::cout.flush()) return fail("the results could not be written to standard output");
    return static_cast<int>(*outcome);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(absl::StrCat(error.what(), "; see --help"));
  } catch (const std::bad_alloc&) {
    return fail("out of memory");
  } catch (const std::exception& error) {
    return fail(error.what());
  }
}

}  // namespace

std::string_view Release() { return "rbserve " RBSERVE_VERSION; }

int RunProgram(const Command& program, int argc, char** argv) {
  CLI::App app(program.summary, program.name);
  return ParseAndRun(app, argc, argv, Define(program, app));
}

int RunProgram(const std::string& name, const std::string& summary,
               const std::vector<Command>& commands, int argc, char** argv) {
  ShareOneHeapUnderAddressLimit();
  HandleInterrupts();
  CLI::App app(summary, name);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  std::string names;
  std::string examples = "Examples:";
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    actions[subcommand] = Define(command, *subcommand);
    absl::StrAppend(&names, names.empty() ? "" : ", ", command.name);
    absl::StrAppend(&examples, "\n  ", command.example);
  }
  app.footer(examples);
  return ParseAndRun(app, argc, argv, [&]() -> absl::StatusOr<Outcome> {
    if (app.get_subcommands().empty()) {
      return absl::InvalidArgumentError(absl::StrCat("give a command: ", names, "; see --help"));
    }
    return actions.at(app.get_subcommands().front())();
  });
}

}  // namespace rbserve
