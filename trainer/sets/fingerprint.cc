#include "trainer/sets/fingerprint.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/checksum.h"

namespace rbserve {
namespace {

uint64_t Digest(const std::vector<float>& values) {
  return std::stoull(Sha256(AsBytes(values)).substr(0, 16), nullptr, 16);
}

}  // namespace

uint64_t FrameFingerprint(const StarPattern& pattern) {
  std::vector<float> values;
  for (const Position star : pattern) {
    values.push_back(star.x);
    values.push_back(star.y);
  }
  return Digest(values);
}

uint64_t StampFingerprint(const Candidate& stamps) {
  const Image& stamp = stamps[stamps.planes().back()];
  std::vector<float> core = PresentPixels(Crop(stamp, Middle(stamp), 15));
  std::ranges::sort(core);
  return Digest(core);
}

}  // namespace rbserve
