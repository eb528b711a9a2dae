#include "common/page/picture.h"

#include <png.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/base/statistics.h"

namespace rbserve {
namespace {

// Shows the noise and the peak at once. A difference's sky is mid-grey, so that dips show too.
Image Stretch(Image stamp, Plane plane) {
  const std::vector<float> present = PresentPixels(stamp);
  if (present.empty()) return stamp;
  const double sky = Median(present);
  const auto [lowest, highest] = std::ranges::minmax(present);
  const double range = std::max(highest - sky, sky - lowest);
  const double knee = std::max({2 * RobustSigma(present, sky), 1e-3 * range, 1e-300});
  const double top = std::asinh(std::max(range / knee, 3.0));
  const double grey = plane == Plane::kDifference ? 0.5 : 0.2;
  for (float& pixel : stamp.pixels()) {
    pixel = grey + (1 - grey) * std::asinh((pixel - sky) / knee) / top;
  }
  return stamp;
}

}  // namespace

std::string PictureUri(const Image& shades) {
  std::vector<std::array<uint8_t, 3>> colours;
  for (const float shade : shades.pixels()) {
    if (std::isnan(shade)) {
      colours.push_back({70, 110, 180});
    } else {
      colours.emplace_back().fill(std::lround(255 * std::clamp(shade, 0.0F, 1.0F)));
    }
  }
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<uint32_t>(shades.width()),
                .height = static_cast<uint32_t>(shades.height()),
                .format = PNG_FORMAT_RGB};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  // A negative stride puts the first row at the bottom.
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, colours.data(), -3 * shades.width(),
                                nullptr) == 0) {
    throw std::runtime_error(png.message);
  }
  return absl::StrCat("data:image/png;base64,", absl::Base64Escape(bytes.substr(0, size)));
}

nlohmann::json StampPictures(const Candidate& stamps) {
  nlohmann::json pictures = nlohmann::json::array();
  for (const Plane plane : stamps.planes()) {
    pictures.push_back(
        {{"plane", PlaneName(plane)}, {"uri", PictureUri(Stretch(stamps[plane], plane))}});
  }
  return pictures;
}

}  // namespace rbserve
