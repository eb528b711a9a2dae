// Files of candidates, in any format, read a row at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "common/image/candidate.h"

namespace rbserve {

class AvroSchema;

// Alerts tell their own planes, position and sign.
struct StampOptions {
  std::vector<Plane> planes;         // Their order in the file. Empty for the default.
  std::optional<Position> position;  // With one, even a large image is taken as a stamp.
  bool difference_is_dip = false;
  std::shared_ptr<const AvroSchema> schema;  // Of packets that carry none.
  Plane lone_plane =
      Plane::kDifference;  // What a file of one plane holds, unless it or `planes` says.
};

// An id is the alert's own, or else FILE or FILE:ROW.
using RowSink = absl::FunctionRef<void(const std::string& id, absl::StatusOr<Candidate>)>;

// Chooses the reader by the file's content. An error, which starts with `name`, means no rows. A
// lone plane in a file that is named as a science or a reference stamp is a row's error.
absl::Status ReadStampFile(const std::string& name, const StampOptions& options, RowSink sink);

// The same for files and folders. A file that is no use gives one row, with its error. Stamps that
// are named for the planes of one candidate give one row, under the difference's name.
void ReadStamps(const std::vector<std::string>& names, const StampOptions& options, RowSink sink);

}  // namespace rbserve
