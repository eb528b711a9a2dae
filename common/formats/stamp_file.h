#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/image/candidate.h"

namespace rbserve {

struct StampOptions {
  std::vector<Plane> planes;  // Their order in the file. Empty for the default.
  bool has_position = false;  // With one, even a large image is taken as a stamp.
};

// A file of candidates, read a few at a time. For one thread.
class StampFile {
 public:
  virtual ~StampFile() = default;

  virtual int64_t rows() const = 0;
  // False where the file is one candidate and has no axis of rows.
  virtual bool has_rows() const = 0;
  virtual absl::StatusOr<Candidate> Read(int64_t row) = 0;
};

// Chooses the reader by the file's content. Errors start with `name`.
absl::StatusOr<std::unique_ptr<StampFile>> OpenStampFile(const std::string& name,
                                                         const StampOptions& options);

}  // namespace rbserve
