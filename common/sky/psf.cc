#include "common/sky/psf.h"

#include <functional>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/sky/centroid.h"
#include "common/sky/point_index.h"
#include "common/sky/resample.h"

namespace rbserve {
namespace {

constexpr size_t kStarsInCell = 30;
constexpr int kMostCells = 6;
constexpr int kMargin = 3;

// The pixels of `square` moved by less than a pixel.
Image Shifted(const Image& square, double dx, double dy) {
  Image shifted = square;
  for (int y = 0; y < square.height(); ++y) {
    for (int x = 0; x < square.width(); ++x) {
      shifted(x, y) = Interpolate(square, {x + 1 - dx, y + 1 - dy});
    }
  }
  return shifted;
}

Position OffsetInPixel(Position at) {
  return {at.x - NearestIndex(at.x) - 1, at.y - NearestIndex(at.y) - 1};
}

double Radius(const Image& square, int x, int y) {
  return std::hypot(x - square.width() / 2, y - square.height() / 2);
}

std::vector<Source> ChooseStars(const Detections& found) {
  std::vector<Source> stars = found.sources;
  std::erase_if(stars, [](const Source& star) {
    return (star.flags & (kSaturated | kTruncated)) != 0 || star.stellarity < 0.5 ||
           star.snr() < 8 || !star.IsThick();
  });
  const auto prefer = [&](auto wanted) {
    if (std::ranges::count_if(stars, wanted) >= 15) std::erase_if(stars, std::not_fn(wanted));
  };
  prefer([](const Source& star) { return star.snr() > 20; });
  prefer([](const Source& star) { return star.flags == 0; });
  prefer([](const Source& star) { return star.snr() > 50; });
  return stars;
}

struct Cutout {
  Image pixels;  // Centred, and scaled to a core of 1.
  double weight = 0;
};

Cutout CutStar(const Detections& found, const Source& star, int radius) {
  const Position centre = WindowedCentre(found.signal, star.position, found.fwhm);
  Image crop = Crop(found.signal, centre, 2 * (radius + kMargin) + 1);
  std::ranges::replace_if(crop.pixels(), [](float pixel) { return std::isnan(pixel); }, 0);
  Cutout cutout{Shifted(crop, -OffsetInPixel(centre).x, -OffsetInPixel(centre).y)};
  std::vector<float> ring;
  std::vector<float> core;
  for (int y = 0; y < crop.height(); ++y) {
    for (int x = 0; x < crop.width(); ++x) {
      if (Radius(crop, x, y) > radius) ring.push_back(cutout.pixels(x, y));
      if (Radius(crop, x, y) <= std::max(0.7 * found.fwhm, 1.5))
        core.push_back(cutout.pixels(x, y));
    }
  }
  const double sky = Median(ring);
  double flux = 0;
  for (const float pixel : core) flux += pixel - sky;
  if (flux <= 0) return cutout;
  for (float& pixel : cutout.pixels.pixels()) pixel = (pixel - sky) / flux;
  cutout.weight = std::min(flux, 3000.0);
  return cutout;
}

// A weighted median, so that a star's neighbours drop out.
Image Stack(const std::vector<Cutout>& cutouts, int radius) {
  Image model(cutouts[0].pixels.width(), cutouts[0].pixels.height());
  double half = 0;
  for (const Cutout& cutout : cutouts) half += cutout.weight / 2;
  std::vector<std::pair<float, double>> values(cutouts.size());
  for (int y = 0; y < model.height(); ++y) {
    for (int x = 0; x < model.width(); ++x) {
      // The taper keeps a bright injection from showing the model's rim.
      const double taper = std::min((radius - Radius(model, x, y)) / (0.3 * radius), 1.0);
      if (taper <= 0) continue;
      std::ranges::transform(cutouts, values.begin(), [&](const Cutout& cutout) {
        return std::pair(cutout.pixels(x, y), cutout.weight);
      });
      std::ranges::sort(values);
      size_t middle = 0;
      for (double below = values[0].second; below < half;) below += values[++middle].second;
      model(x, y) = taper * values[middle].first;
    }
  }
  return model;
}

}  // namespace

absl::StatusOr<Psf> Psf::Measure(const Detections& found) {
  const std::vector<Source> stars = ChooseStars(found);
  if (stars.size() < 3) {
    return Invalid("the PSF needs 3 unsaturated stars above S/N 8, and the frame shows ",
                   stars.size());
  }
  const PointIndex index(Positions(stars));
  const int radius = std::clamp<int>(std::ceil(3 * found.fwhm), 6, 60);
  Psf psf;
  psf.cells_ = std::clamp<int>(std::sqrt(stars.size() / kStarsInCell), 1, kMostCells);
  psf.cell_size_ = {1.0 * found.signal.width() / psf.cells_,
                    1.0 * found.signal.height() / psf.cells_};
  for (int row = 0; row < psf.cells_; ++row) {
    for (int column = 0; column < psf.cells_; ++column) {
      std::vector<size_t> near =
          index.Nearest({(column + 0.5) * psf.cell_size_.x, (row + 0.5) * psf.cell_size_.y},
                        stars.size() / (psf.cells_ * psf.cells_));
      std::ranges::sort(near);  // Brightest first.
      near.resize(std::min(near.size(), 3 * kStarsInCell));
      std::vector<Cutout> cutouts(near.size());
      std::ranges::transform(near, cutouts.begin(),
                             [&](size_t i) { return CutStar(found, stars[i], radius); });
      psf.models_.push_back(Stack(cutouts, radius));
      if (!(Sum(psf.models_.back()) > 0)) return Invalid("the frame's stars give no PSF");
    }
  }
  return psf;
}

Image Psf::Draw(Position position) const {
  const int column = std::clamp<int>(position.x / cell_size_.x, 0, cells_ - 1);
  const int row = std::clamp<int>(position.y / cell_size_.y, 0, cells_ - 1);
  const Position offset = OffsetInPixel(position);
  return Normalised(Shifted(models_[row * cells_ + column], offset.x, offset.y));
}

}  // namespace rbserve
