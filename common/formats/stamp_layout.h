#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/formats/stamp_file.h"

namespace rbserve {

// The planes of a candidate that has `count` of them: `named` if given, else the default.
absl::StatusOr<std::vector<Plane>> ChoosePlanes(int64_t count, const std::vector<Plane>& named);

// Points to `scan` for an image that is too large to be a stamp.
absl::Status CheckNoFrame(int64_t width, int64_t height, int largest_side);

// What the axes of an array of stamps mean.
struct StampLayout {
  // `shape` has the slowest axis first, as NumPy's does. Checks the stamps' size.
  static absl::StatusOr<StampLayout> Infer(std::vector<int64_t> shape, const StampOptions& options);

  // FILE:ROW, or FILE where there is no axis of rows.
  std::string Id(const std::string& file, int64_t row) const;
  size_t RowSize() const { return planes.size() * width * height; }
  // `values` is one row, with the last axis fastest.
  Candidate Unpack(absl::Span<const float> values) const;

  int64_t rows = 1;
  bool has_rows = false;
  std::vector<Plane> planes;
  bool planes_last = false;
  int width = 0;
  int height = 0;
};

}  // namespace rbserve
