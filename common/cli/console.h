// Messages and progress, on standard error. Safe to call from many threads.
#pragma once

#include <cstddef>
#include <memory>
#include <source_location>
#include <string_view>

namespace rbserve {

// Each writes one line, with its control characters escaped.
void Say(std::string_view message, std::source_location from = std::source_location::current());
// Something is wrong, and the work goes on.
void Warn(std::string_view message, std::source_location from = std::source_location::current());
// Some work has failed.
void ReportError(std::string_view message,
                 std::source_location from = std::source_location::current());

// For a program that runs unattended. From now on those lines go through Abseil's log, which gives
// each its severity and its time.
void UseLogFormat();

// Shows only on a terminal.
class Progress {
 public:
  Progress(std::string_view title, size_t total);
  ~Progress();

  void Advance(size_t count = 1);

 private:
  struct Bar;
  std::unique_ptr<Bar> bar_;
};

}  // namespace rbserve
