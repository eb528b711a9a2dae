#include "common/sky/decorrelate.h"

#include <algorithm>
#include <opencv2/core.hpp>

namespace rbserve {

Image DecorrelationKernel(const Image& kernel, double noise_ratio) {
  // Against a very deep frame this would be a plain deconvolution, and magnify every mismatch.
  const double other = std::pow(std::max(noise_ratio, 0.3), 2);
  const int radius = kernel.width() / 2;
  const int side = cv::getOptimalDFTSize(2 * kernel.width());
  cv::Mat_<cv::Vec2d> grid(side, side, cv::Vec2d());
  for (int y = 0; y < kernel.height(); ++y) {
    for (int x = 0; x < kernel.width(); ++x) grid(y, x)[0] = kernel(x, y);
  }
  cv::dft(grid, grid);
  for (cv::Vec2d& wave : grid) wave = {std::sqrt((1 + other) / (wave.dot(wave) + other)), 0};
  cv::idft(grid, grid);

  Image whitening = kernel;
  for (int y = 0; y < kernel.height(); ++y) {
    for (int x = 0; x < kernel.width(); ++x) {
      whitening(x, y) = grid((y - radius + side) % side, (x - radius + side) % side)[0];
    }
  }
  return Normalised(std::move(whitening));
}

}  // namespace rbserve
