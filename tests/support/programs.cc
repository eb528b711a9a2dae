#include "tests/support/programs.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>
#include <utility>

#include "common/formats/frame.h"
#include "tests/support/sky.h"

namespace rbserve {
namespace {

std::string Contents(int descriptor) {
  std::string text;
  std::array<char, 65536> block{};
  for (ssize_t n = 0; (n = pread(descriptor, block.data(), block.size(), text.size())) > 0;) {
    text.append(block.data(), n);
  }
  return text;
}

}  // namespace

Process::Process(const std::string& folder, const std::string& command)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_adddup2(&actions, out_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err_, STDERR_FILENO);
  const std::string script = "PATH='" BIN_DIR ":" SOURCE_DIR "/.env/dev/bin':$PATH\n" + command;
  const std::array<const char*, 4> argv = {"bash", "-c", script.c_str(), nullptr};
  const int error =
      posix_spawnp(&pid_, "bash", &actions, nullptr, const_cast<char**>(argv.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("bash did not start");
}

Process::~Process() {
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

std::string Process::AwaitLine(const std::string& prefix) {
  while (true) {
    const std::string log = Contents(err_);
    const size_t start = log.find(prefix);
    if (const size_t end = log.find('\n', start); end != std::string::npos) {
      return log.substr(start + prefix.size(), end - start - prefix.size());
    }
    if (waitpid(pid_, nullptr, WNOHANG) != 0) {
      pid_ = 0;
      throw std::runtime_error("the program ended early: " + Contents(err_));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

std::string Process::Log() const { return Contents(err_); }

Ran Process::Wait() {
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), Contents(out_),
          Contents(err_)};
}

Ran Process::Terminate() {
  if (pid_ == 0) return {.status = -1, .err = Contents(err_)};
  kill(pid_, SIGTERM);
  return Wait();
}

std::vector<Row> ParseCsv(const std::string& text) {
  std::vector<std::vector<std::string>> lines = {{""}};
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' && !(quoted && text[i + 1] == '"')) {
      quoted = !quoted;
    } else if (!quoted && text[i] == ',') {
      lines.back().emplace_back();
    } else if (!quoted && text[i] == '\n') {
      lines.push_back({""});
    } else {
      lines.back().back() += text[i];
      i += text[i] == '"';
    }
  }
  std::vector<Row> rows;
  for (size_t line = 1; line + 1 < lines.size(); ++line) {
    if (lines[line].size() != lines[0].size()) throw std::runtime_error("a ragged CSV: " + text);
    Row& row = rows.emplace_back();
    for (size_t i = 0; i < lines[0].size(); ++i) row[lines[0][i]] = lines[line][i];
  }
  return rows;
}

void ProgramTest::TearDown() {
  if (!server_) return;
  const Ran server = server_->Terminate();
  EXPECT_EQ(server.status, 0) << server.err;
}

std::string ProgramTest::MustRun(const std::string& command) const {
  const Ran ran = Run("set -e\n" + command);
  if (ran.status != 0) throw std::runtime_error(command + "\nfailed: " + ran.err);
  return ran.out;
}

void ProgramTest::TrainSmallModel() const {
  MustRun(R"(
    rb-trainer simulate --out sky --count 6 --size 300
    rb-trainer quick-build --science sky/science/* --difference sky/difference/* --out set.fits
    rb-trainer train set.fits --recipe forest --trees 40 --registry registry --name small)");
}

void ProgramTest::ShareNoiseWithNoisySky() const {
  const std::string name = Path("sky/science/0001.fits");
  Frame frame = Must(ReadFrame(name, Plane::kScience));
  frame.image = StarGrid(20'000, 1, frame.image.width());
  Must(WriteFrame(frame, name, true));
}

void ProgramTest::StartServer(const std::string& command) {
  server_ =
      std::make_unique<Process>(Path(""), "exec " + command + " --listen 127.0.0.1:0 --threads 3");
  address_ = server_->AwaitLine("listening on ");
}

}  // namespace rbserve
