// The real programs, as child processes.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/files.h"

namespace rbserve {

struct Ran {
  int status = 0;  // Or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

// A bash command, run in `folder` with the programs on PATH. Killed on destruction.
class Process {
 public:
  Process(const std::string& folder, const std::string& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Waits for a line on standard error, and returns the rest of it.
  std::string AwaitLine(const std::string& prefix);
  std::string Log() const;
  pid_t pid() const { return pid_; }
  Ran Wait();
  Ran Terminate();

 private:
  pid_t pid_ = 0;
  int out_;
  int err_;
};

using Row = std::map<std::string, std::string>;
std::vector<Row> ParseCsv(const std::string& text);

class ProgramTest : public FileTest {
 protected:
  // Checks that the server stops cleanly, which is also where a sanitizer would report.
  void TearDown() override;

  Ran Run(const std::string& command) const { return Process(Path(""), command).Wait(); }
  // Fails the test unless the command exits with 0. Returns its standard output.
  std::string MustRun(const std::string& command) const;

  // Leaves sky/, set.fits, and registry/ with the model `small`.
  void TrainSmallModel() const;
  // Gives sky/science/0001.fits the noise of a NoisySky, so that one can be its difference.
  void ShareNoiseWithNoisySky() const;
  // On a free loopback port.
  void StartServer(const std::string& command = "rb-server --registry registry");
  const std::string& address() const { return address_; }
  Process& server() const { return *server_; }
  // Waits for it to exit, where the test has stopped it.
  Ran AwaitServer() { return std::exchange(server_, nullptr)->Wait(); }
  Ran Client(const std::string& arguments) const {
    return Run("rb-client " + arguments + " --server " + address_);
  }

 private:
  std::unique_ptr<Process> server_;
  std::string address_;
};

}  // namespace rbserve
