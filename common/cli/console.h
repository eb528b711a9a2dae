// Messages and progress, on standard error. Safe to call from many threads.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace rbserve {

// Escapes control characters, so that a file's name cannot forge a line or drive the terminal.
std::string Printable(std::string_view text);

// Writes one line.
void Say(std::string_view message);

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
