// A small FITS file in memory, as alerts carry them. This is a parser of our own because cfitsio's
// memory files have had races between threads.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/image/image.h"

namespace rbserve {

// Room for the largest stamp in float64, with its variance and its mask.
inline constexpr size_t kMaxCutoutBytes = 8 << 20;

// Rubin's cutouts have this card. In most others CRPIX is the parent frame's, and not the source.
inline constexpr const char* kRubinCard = "CUTMINX";

struct Cutout {
  Image image;                              // Physical values, with NaN for BLANK.
  std::optional<Position> reference_pixel;  // CRPIX1, CRPIX2.
  bool is_rubins = false;
  bool has_stray_bytes = false;  // After its last HDU, which the standard tolerates.
};

// `bytes` may be gzipped.
absl::StatusOr<Cutout> ParseCutout(std::string_view bytes);

// Takes one cutout's word on where the source is, unless another plane's gave another pixel.
absl::Status PlaceSource(Position at, std::optional<Position>& source);

// The most that ParseCutout will inflate them to, known without doing so.
size_t InflatedSize(std::string_view bytes);

}  // namespace rbserve
