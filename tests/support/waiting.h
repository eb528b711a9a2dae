#pragma once

#include <cstdlib>
#include <stdexcept>
#include <string>
#include <thread>

#include "common/base/clock.h"

namespace rbserve {

// Polls until `holds`. The limit only turns a hang into a failure.
template <typename Condition>
void Await(const std::string& what, Condition holds) {
  for (const auto start = Clock::now(); !holds(); std::this_thread::sleep_for(Seconds(0.002))) {
    if (SecondsSince(start) > 120) throw std::runtime_error("waited in vain for " + what);
  }
}

// Whether tools/dev soak has asked for the long form of a test.
inline bool Soaking() {
  return std::getenv("RBSERVE_SOAK") != nullptr;  // NOLINT(concurrency-mt-unsafe): nobody sets it.
}

}  // namespace rbserve
