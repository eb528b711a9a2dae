#pragma once

#include <string>
#include <vector>

#include "common/base/status.h"
#include "common/formats/stamp_file.h"

namespace rbserve {

struct StampRow {
  std::string id;
  absl::StatusOr<Candidate> candidate;
};

inline absl::StatusOr<std::vector<StampRow>> ReadRows(const std::string& name,
                                                      const StampOptions& options = {}) {
  std::vector<StampRow> rows;
  RB_RETURN_IF_ERROR(ReadStampFile(name, options, [&](const std::string& id, auto candidate) {
    rows.push_back({id, std::move(candidate)});
  }));
  return rows;
}

// The first row, or the file's error.
inline absl::StatusOr<Candidate> ReadFirst(const std::string& name,
                                           const StampOptions& options = {}) {
  RB_ASSIGN_OR_RETURN(const std::vector<StampRow> rows, ReadRows(name, options));
  return rows.at(0).candidate;
}

}  // namespace rbserve
