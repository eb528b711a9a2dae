#pragma once

#include <memory>
#include <string>

#include "tests/support/programs.h"

namespace rbserve {

// One that was free a moment ago, on loopback.
int FreePort();

// A real kube-apiserver and its etcd, on loopback and with no nodes.
class ApiServer {
 public:
  explicit ApiServer(std::string folder);

  Ran Kubectl(const std::string& arguments) const;

 private:
  std::string folder_;
  int port_ = FreePort();
  std::unique_ptr<Process> etcd_;
  std::unique_ptr<Process> server_;
};

}  // namespace rbserve
