// Which of a FITS file's images is the data, going by their names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/image/candidate.h"

namespace rbserve {

struct ImageHdu {
  // `stored_shape` has NAXIS1 first, and at least two axes.
  static ImageHdu Of(int index, std::string_view name, std::vector<int64_t> stored_shape);

  int64_t width() const { return shape[0]; }
  int64_t height() const { return shape[1]; }
  // 1 unless it is a cube.
  int64_t slices() const;
  // The plane that the extension is named for.
  std::optional<Plane> plane() const;
  bool IsMask() const;
  // A mask, a weight, a variance and the like.
  bool IsAuxiliary() const;

  int index = 0;     // From 0.
  std::string name;  // EXTNAME in capitals, or empty.
  int version = 1;
  std::vector<int64_t> shape;  // NAXIS1 first, at least two axes, and less the others of length 1.
  std::vector<int64_t> stored_shape;
};

// SCI, where no other plane is named. Else those that are not auxiliary or, if all are, all.
std::vector<ImageHdu> DataImages(const std::vector<ImageHdu>& images);

// `selector` is an HDU number, a name, or "NAME,VERSION".
absl::StatusOr<ImageHdu> SelectImage(const std::vector<ImageHdu>& images,
                                     const std::string& selector);

// Such as "[1] or [SCI,1], [2] or [SCI,2]".
std::string DescribeImages(const std::vector<ImageHdu>& images);

}  // namespace rbserve
