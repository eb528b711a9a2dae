#include "common/formats/mask.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "common/base/status.h"
#include "common/formats/fits_file.h"
#include "common/image/sky_statistics.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

constexpr double kMostHidden = 0.9;
constexpr const char* kAdvice =
    "; a mask's good pixels must be 0, and --mask-bits chooses the bits that mask";

// Rubin's planes that say what is in a pixel, or how it was made, and not that it is wrong.
bool IsHarmlessPlane(std::string_view name) {
  static const RE2 kHarmless(
      "DETECTED(_NEGATIVE)?|NOT_DEBLENDED|INJECTED(_TEMPLATE|_CORE)?|FAKE|CROSSTALK|INEXACT_PSF|"
      "SENSOR_EDGE|CLIPPED|REJECTED|BRIGHT_OBJECT|HIGH_VARIANCE");
  return RE2::FullMatch(name, kHarmless);
}

// The peaks of the sources that stand well out of the sky and are wider than a hot pixel.
std::vector<size_t> FindStarPeaks(const Image& image) {
  const SkyStatistics sky = SampleSky(image);
  const float level = sky.level + 5 * sky.noise;
  std::vector<size_t> peaks;
  for (int y = 1; y + 1 < image.height(); ++y) {
    for (int x = 1; x + 1 < image.width(); ++x) {
      const float peak = image(x, y);
      if (!(peak > level)) continue;
      const std::array around = {image(x - 1, y), image(x + 1, y), image(x, y - 1),
                                 image(x, y + 1)};
      // A flat top, which is a saturated star's, has no peak.
      if (std::ranges::all_of(around, [&](float one) { return one > level && one < peak; })) {
        peaks.push_back(static_cast<size_t>(y) * image.width() + x);
      }
    }
  }
  return peaks;
}

}  // namespace

bool Mask::Touches(Position at) const {
  if (!(at.x >= 0 && at.y >= 0 && at.x <= width + 1 && at.y <= height + 1)) return false;
  for (int i = 0; i < 9; ++i) {
    const int x = NearestIndex(at.x) + i % 3 - 1;
    const int y = NearestIndex(at.y) + i / 3 - 1;
    if (x >= 0 && y >= 0 && x < width && y < height && set[static_cast<size_t>(y) * width + x]) {
      return true;
    }
  }
  return false;
}

std::optional<MaskBits> ReadMaskBits(const HeaderCards& header) {
  // HST's "serious" flags.
  if (const std::optional<double> serious = header.Number("SDQFLAGS");
      serious >= 0 && serious < 1e15) {
    return static_cast<MaskBits>(*serious);
  }
  static const RE2 kZtfKey(R"(BIT\d\d)");
  std::optional<MaskBits> bits;
  for (const HeaderCard& card : header.all()) {
    const bool rubins = card.key.starts_with("MP_");
    // As in "CONTAINS SEXTRACTOR DETECTION".
    const bool ztf_source =
        RE2::FullMatch(card.key, kZtfKey) && absl::StartsWithIgnoreCase(card.comment, "CONTAINS");
    const double bit = rubins || ztf_source ? card.Number().value_or(-1) : -1;
    if (bit < 0 || bit > 63) continue;
    bits = bits.value_or(~MaskBits{0});
    if (ztf_source || IsHarmlessPlane(card.key.substr(3))) {
      *bits &= ~(MaskBits{1} << static_cast<int>(bit));
    }
  }
  return bits;
}

absl::StatusOr<Mask> ReadMaskPixels(FitsFile& file, int width, int height, int64_t slice,
                                    std::optional<MaskBits> bits) {
  Mask mask{width, height, std::vector<bool>(static_cast<size_t>(width) * height),
            bits.has_value()};
  int status = 0;
  int bitpix = 0;
  fits_get_img_type(file.handle(), &bitpix, &status);
  // A negative value's sign would otherwise set every higher bit.
  const MaskBits stored = bitpix == 16 || bitpix == 32 ? (MaskBits{1} << bitpix) - 1 : ~MaskBits{0};
  const MaskBits masking = bits.value_or(~MaskBits{0}) & stored;
  // Whole tiles at a time where it can, in float64, since a float32 holds only 24 bits.
  std::vector<double> block;
  const size_t step = static_cast<size_t>(width) * std::max((1 << 20) / width, 1);
  for (size_t first = 0; first < mask.set.size() && status == 0; first += step) {
    block.resize(std::min(step, mask.set.size() - first));
    int any_missing = 0;
    fits_read_img_dbl(file.handle(), 0, 1 + slice * mask.set.size() + first, block.size(), NAN,
                      block.data(), &any_missing, &status);
    for (size_t i = 0; i < block.size(); ++i) {
      if (block[i] == 0) continue;
      const bool whole = bits && std::abs(block[i]) < 0x1p63 && block[i] == std::floor(block[i]);
      mask.set[first + i] = !whole || (static_cast<int64_t>(block[i]) & masking) != 0;
    }
  }
  RB_RETURN_IF_ERROR(FitsStatus(status));
  return mask;
}

absl::Status ApplyMask(const Mask& mask, bool has_stars, Image& image) {
  if (mask.width != image.width() || mask.height != image.height()) {
    return Invalid("the mask is ", mask.width, "×", mask.height, " but the frame is ",
                   SizeText(image));
  }
  size_t present = 0;
  size_t hidden = 0;
  for (size_t i = 0; i < mask.set.size(); ++i) {
    if (std::isnan(image.pixels()[i])) continue;
    ++present;
    hidden += mask.set[i];
  }
  if (hidden == 0) return absl::OkStatus();
  if (hidden > kMostHidden * present) {
    return Invalid("the mask hides ", 100 * hidden / present, "% of the frame", kAdvice);
  }
  const std::vector<size_t> stars = has_stars ? FindStarPeaks(image) : std::vector<size_t>();
  const size_t hidden_stars = std::ranges::count_if(stars, [&](size_t i) { return mask.set[i]; });
  if (stars.size() >= 5 && hidden_stars > kMostHidden * stars.size()) {
    return Invalid("the mask hides ", hidden_stars, " of the frame's ", stars.size(), " stars",
                   kAdvice);
  }
  for (size_t i = 0; i < mask.set.size(); ++i) {
    if (mask.set[i]) image.pixels()[i] = kMissing;
  }
  return absl::OkStatus();
}

}  // namespace rbserve
