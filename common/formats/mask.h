// Bad-pixel masks, and which of their bits mask.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/header_cards.h"
#include "common/image/image.h"

namespace rbserve {

class FitsFile;

// Bit n of it stands for bit n of a mask's pixels.
using MaskBits = uint64_t;

struct Mask {
  // Whether any of the 3×3 pixels around `at` is set.
  bool Touches(Position at) const;

  int width = 0;
  int height = 0;
  std::vector<bool> set;  // With x fastest.
  // Whether the caller or the header chose the bits. Otherwise every pixel but 0 is set.
  bool bits_are_known = false;
};

// The bits that mask, in a header that names them as Rubin's, ZTF's or HST's do.
std::optional<MaskBits> ReadMaskBits(const HeaderCards& header);

// From a slice of the current HDU.
absl::StatusOr<Mask> ReadMaskPixels(FitsFile& file, int width, int height, int64_t slice,
                                    std::optional<MaskBits> bits);

// Marks its pixels missing. Refuses one that hides nearly all of the frame or, with `has_stars`,
// of its stars.
absl::Status ApplyMask(const Mask& mask, bool has_stars, Image& image);

}  // namespace rbserve
