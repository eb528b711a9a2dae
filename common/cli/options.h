// Options that mean the same in every command.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>

namespace rbserve {

void AddThreadsOption(CLI::App& app, int& threads);
void AddSeedOption(CLI::App& app, uint64_t& seed);
void AddOverwriteOption(CLI::App& app, bool& overwrite);

// An empty name is refused: it is likely an unset variable, and must not mean "no such option".
CLI::Option* AddFileOption(CLI::App& app, const std::string& name, std::string& file,
                           const std::string& help);

CLI::Validator NotEmpty();
// Unlike CLI::Range, refuses NaN.
CLI::Validator Between(double low, double high);
// For a stamp's side, which needs a central pixel.
CLI::Validator OddBetween(int low, int high);
// Any finite number above 0.
CLI::Validator Positive();

}  // namespace rbserve
