#include "trainer/sets/point_sources.h"

#include "common/sky/centroid.h"

namespace rbserve {
namespace {

// Below this, noise alone can look like a star.
constexpr double kLeastSnr = 8;
// The share of a source's power that the PSF's own errors may leave.
constexpr double kPsfError = 0.02;

bool FitsPsf(const SubtractedFrame& frame, const Psf& psf, const Noise& noise, Position near) {
  const Detections& found = frame.difference.found;
  const double fwhm = frame.science.found.fwhm;
  const Position at = WindowedCentre(found.signal, near, fwhm);
  const Image model = frame.subtraction->Response(psf.Draw(at), at);
  const Image seen = Crop(found.signal, at, model.width());
  const Image light = Crop(frame.science.frame.image, at, model.width());
  double model_power = 0;
  double product = 0;
  double power = 0;
  double pixels = 0;
  for (int y = 0; y < model.height(); ++y) {
    for (int x = 0; x < model.width(); ++x) {
      const double radius = std::hypot(x - model.width() / 2, y - model.height() / 2);
      if (radius > 2 * fwhm + 1 || std::isnan(seen(x, y))) continue;
      const double photons = std::max(light(x, y) - noise.sky, 0.0) / noise.gain;
      const double weight = 1 / (1 + photons / found.rms / found.rms);
      model_power += weight * model(x, y) * model(x, y);
      product += weight * model(x, y) * seen(x, y);
      power += weight * seen(x, y) * seen(x, y);
      ++pixels;
    }
  }
  const double snr = product / std::sqrt(model_power);
  return snr > kLeastSnr &&
         power - snr * snr < pixels + 2.5 * std::sqrt(2 * pixels) + kPsfError * snr * snr;
}

}  // namespace

std::vector<Source> WithoutPointSources(const SubtractedFrame& frame, const Psf& psf) {
  const Noise noise = MeasureNoise(frame.science.frame.image, frame.science.found);
  std::vector<Source> sources = frame.difference.found.sources;
  std::erase_if(sources,
                [&](const Source& one) { return FitsPsf(frame, psf, noise, one.position); });
  return sources;
}

}  // namespace rbserve
