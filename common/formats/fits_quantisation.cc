#include "common/formats/fits_quantisation.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/image/missing.h"

namespace rbserve {

absl::Status MarkQuantisedFills(FitsFile& file, int64_t slice, void (*mark)(Image&), Image& image) {
  int status = 0;
  int column = 0;
  std::string name = "ZSCALE";
  if (!fits_is_compressed_image(file.handle(), &status) ||
      fits_get_colnum(file.handle(), CASEINSEN, name.data(), &column, &status) != 0) {
    return absl::OkStatus();
  }
  const auto tile = [&](const char* key, double otherwise) {
    return static_cast<int64_t>(std::clamp(file.Number(key).value_or(otherwise), 1.0, 1e9));
  };
  const int64_t tile_width = tile("ZTILE1", image.width());
  const int64_t tile_height = tile("ZTILE2", 1);
  const int64_t across = (image.width() + tile_width - 1) / tile_width;
  std::vector<double> steps(across * ((image.height() + tile_height - 1) / tile_height));
  int any_null = 0;
  fits_read_col_dbl(file.handle(), column, 1 + slice / tile("ZTILE3", 1) * steps.size(), 1,
                    steps.size(), 0, steps.data(), &any_null, &status);
  RB_RETURN_IF_ERROR(FitsStatus(status));

  Image restored = image;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const double reach = 0.51 * steps[y / tile_height * across + x / tile_width];
      for (const float fill : {0.0F, kAtlasFill}) {
        if (std::abs(image(x, y) - fill) <= reach) restored(x, y) = fill;
      }
    }
  }
  mark(restored);
  for (size_t i = 0; i < image.pixels().size(); ++i) {
    if (std::isnan(restored.pixels()[i])) image.pixels()[i] = kMissing;
  }
  return absl::OkStatus();
}

}  // namespace rbserve
