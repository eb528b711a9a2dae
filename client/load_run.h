#pragma once

#include <map>
#include <vector>

#include "client/connection.h"

namespace rbserve {

struct LoadPlan {
  double seconds = 10;
  // Calls a second, at random moments and whether or not the earlier ones are answered. With 0,
  // `in_flight` calls follow each other without a pause.
  double rate = 0;
  int in_flight = 8;
  uint64_t seed = 1;
};

struct LoadResult {
  // For each status, the calls' seconds from when they were due, so that a stall hides nothing.
  std::map<absl::StatusCode, std::vector<float>> latencies;
  size_t answered_in_time = 0;  // With success, before the plan's seconds were up.
  size_t unsent = 0;            // Due, but this program could not keep up.
  absl::Status first_error;
};

// Calls `method` of the Scorer with `requests` in turn, with no retries. They
// come serialised, so that the cost is the server's. Ends by itself.
LoadResult RunLoad(const Connection& connection, const std::string& method,
                   const std::vector<std::string>& requests, const LoadPlan& plan);

}  // namespace rbserve
