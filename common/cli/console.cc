#include "common/cli/console.h"

#include <unistd.h>

#include <csignal>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <mutex>

#include "absl/log/initialize.h"
#include "absl/log/log.h"
#include "absl/log/log_sink.h"
#include "common/base/printable.h"

namespace rbserve {
namespace {

std::mutex console_mutex;
bool bar_shows = false;
bool log_format = false;

void EraseBar() {
  if (bar_shows) std::cerr << "\r\x1b[K" << std::flush;
  bar_shows = false;
}

// Abseil's own threshold for standard error would let in gRPC's chatter too.
class StandardErrorSink : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    std::cerr << entry.text_message_with_prefix_and_newline();
  }
};

void Write(absl::LogSeverity severity, std::string_view message, std::source_location from) {
  const std::scoped_lock lock(console_mutex);
  EraseBar();
  if (log_format) {
    StandardErrorSink sink;
    LOG(LEVEL(severity)).AtLocation(from.file_name(), from.line()).ToSinkOnly(&sink)
        << Printable(message);
  } else {
    std::cerr << Printable(message) + "\n";
  }
}

}  // namespace

void Say(std::string_view message, std::source_location from) {
  Write(absl::LogSeverity::kInfo, message, from);
}

void Warn(std::string_view message, std::source_location from) {
  Write(absl::LogSeverity::kWarning, message, from);
}

void ReportError(std::string_view message, std::source_location from) {
  Write(absl::LogSeverity::kError, message, from);
}

void UseLogFormat() {
  absl::InitializeLog();
  // A log that nobody reads any more is no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  const std::scoped_lock lock(console_mutex);
  log_format = true;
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
