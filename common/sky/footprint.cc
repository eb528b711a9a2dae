#include "common/sky/footprint.h"

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace rbserve {

Ellipse Ellipse::Of(const std::vector<Pixel>& pixels) {
  Ellipse e;
  for (const Pixel& pixel : pixels) {
    e.flux += pixel.value;
    e.x += double{pixel.value} * pixel.x;
    e.y += double{pixel.value} * pixel.y;
  }
  e.x /= e.flux;
  e.y /= e.flux;
  for (const Pixel& pixel : pixels) {
    const double weight = pixel.value / e.flux;
    e.xx += weight * (pixel.x - e.x) * (pixel.x - e.x);
    e.yy += weight * (pixel.y - e.y) * (pixel.y - e.y);
    e.xy += weight * (pixel.x - e.x) * (pixel.y - e.y);
  }
  // Pixels in a line have no width, so give them that of one pixel.
  constexpr double kPixelVariance = 1.0 / 12;
  if (e.xx * e.yy - e.xy * e.xy < kPixelVariance * kPixelVariance) {
    e.xx += kPixelVariance;
    e.yy += kPixelVariance;
  }
  return e;
}

double Ellipse::SemiMajor() const {
  return std::sqrt((xx + yy) / 2 + std::hypot((xx - yy) / 2, xy));
}

std::vector<std::vector<Pixel>> FindIslands(const Image& signal, float threshold, int min_area) {
  // Callers spread frames over their own threads.
  [[maybe_unused]] static const bool kSerial = (cv::setNumThreads(0), true);

  cv::Mat1f smooth = cv::Mat(signal.pixels(), /*copyData=*/true).reshape(1, signal.height());
  cv::patchNaNs(smooth, 0);
  const cv::Matx13f kernel(0.25F, 0.5F, 0.25F);
  cv::sepFilter2D(smooth, smooth, CV_32F, kernel, kernel, {-1, -1}, 0, cv::BORDER_CONSTANT);
  cv::Mat1b above(smooth.size());
  for (int y = 0; y < signal.height(); ++y) {
    for (int x = 0; x < signal.width(); ++x) {
      above(y, x) = smooth(y, x) > threshold && !std::isnan(signal(x, y));
    }
  }

  cv::Mat1i labels;
  std::vector<std::vector<Pixel>> islands(cv::connectedComponents(above, labels, 8, CV_32S));
  for (int y = 0; y < signal.height(); ++y) {
    for (int x = 0; x < signal.width(); ++x) {
      if (labels(y, x) != 0) islands[labels(y, x)].push_back({x, y, smooth(y, x)});
    }
  }
  std::erase_if(islands, [&](const auto& island) { return std::ssize(island) < min_area; });
  return islands;
}

}  // namespace rbserve
