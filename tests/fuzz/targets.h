// Every parser that we wrote, for libFuzzer and for the tests that replay what it has found.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace rbserve {

struct FuzzTarget {
  std::string name;
  // May refuse the bytes. It must not crash, hang, throw or take much memory.
  std::function<absl::Status(std::string_view)> parse;
  std::vector<std::string> seeds;  // Which it accepts.
};

std::vector<FuzzTarget> FuzzTargets();

}  // namespace rbserve
