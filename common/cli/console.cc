#include "common/cli/console.h"

#include <unistd.h>

#include <indicators/progress_bar.hpp>
#include <iostream>
#include <mutex>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace rbserve {
namespace {

std::mutex console_mutex;
bool bar_shows = false;

void EraseBar() {
  if (bar_shows) std::cerr << "\r\x1b[K" << std::flush;
  bar_shows = false;
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&printable, "\\x%02x", c);
    } else {
      printable += c;
    }
  }
  return printable;
}

void Say(std::string_view message) {
  const std::scoped_lock lock(console_mutex);
  EraseBar();
  std::cerr << Printable(message) + "\n";
}

struct Progress::Bar {
  Bar(std::string_view title, size_t steps)
      : total(steps),
        bar(indicators::option::PrefixText(std::string(title) + " "),
            indicators::option::BarWidth(30), indicators::option::ShowPercentage(true),
            indicators::option::ShowRemainingTime(true), indicators::option::Stream(std::cerr)) {}

  size_t total;
  size_t done = 0;
  indicators::ProgressBar bar;
};

Progress::Progress(std::string_view title, size_t total) {
  if (isatty(STDERR_FILENO) && total > 0) bar_ = std::make_unique<Bar>(title, total);
}

Progress::~Progress() {
  const std::scoped_lock lock(console_mutex);
  EraseBar();
}

void Progress::Advance(size_t count) {
  if (!bar_) return;
  const std::scoped_lock lock(console_mutex);
  bar_->done += count;
  const size_t percent = 100 * bar_->done / bar_->total;
  // At 100% the library would end the line and leave the bar behind.
  if (percent >= 100 || (bar_shows && percent == bar_->bar.current())) return;
  bar_->bar.set_progress(percent);
  bar_shows = true;
}

}  // namespace rbserve
