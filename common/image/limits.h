#pragma once

#include <cstdint>

#include "common/base/status.h"

namespace rbserve {

inline constexpr int kMaxStampSide = 512;
inline constexpr int64_t kMaxFramePixels = int64_t{1} << 28;
inline constexpr size_t kMaxIdBytes = 1024;

inline absl::Status CheckIdLength(std::string_view id) {
  if (id.size() <= kMaxIdBytes) return absl::OkStatus();
  return Invalid("the id has ", id.size(), " bytes but the limit is ", kMaxIdBytes);
}

// Call these before allocating.

inline absl::Status CheckStampSize(int64_t width, int64_t height) {
  if (width < 1 || height < 1) return Invalid("the stamp is ", width, "×", height, ", so empty");
  if (width > kMaxStampSide || height > kMaxStampSide) {
    return Invalid("the stamp is ", width, "×", height, " but the limit is ", kMaxStampSide,
                   " pixels a side");
  }
  return absl::OkStatus();
}

inline absl::Status CheckFrameSize(int64_t width, int64_t height) {
  if (static_cast<double>(width) * height > kMaxFramePixels) {
    return Invalid("the frame is ", width, "×", height, " but the limit is ", kMaxFramePixels,
                   " pixels (2^28)");
  }
  return absl::OkStatus();
}

}  // namespace rbserve
