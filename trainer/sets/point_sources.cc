#include "trainer/sets/point_sources.h"

#include "common/sky/centroid.h"

namespace rbserve {
namespace {

constexpr int kStampSide = 63;

struct PsfFit {
  // `error` is the share of the source's power that may be left over, beside the noise.
  bool IsWithin(double least_snr, double error) const {
    return snr > least_snr && leftover < pixels + 2.5 * std::sqrt(2 * pixels) + error * snr * snr;
  }

  double snr = 0;
  double leftover = 0;  // The sum of squares, in units of the noise.
  double pixels = 0;
};

// `reach` is in FWHM.
PsfFit FitPsf(const SubtractedFrame& frame, const Psf& psf, const Noise& noise, Position near,
              double reach) {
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
      if (radius > reach * fwhm + 1 || std::isnan(seen(x, y))) continue;
      const double photons = std::max(light(x, y) - noise.sky, 0.0) / noise.gain;
      const double weight = 1 / (1 + photons / found.rms / found.rms);
      model_power += weight * model(x, y) * model(x, y);
      product += weight * model(x, y) * seen(x, y);
      power += weight * seen(x, y) * seen(x, y);
      ++pixels;
    }
  }
  const double snr = product / std::sqrt(model_power);
  return {snr, power - snr * snr, pixels};
}

}  // namespace

std::vector<Source> WithoutPointSources(const SubtractedFrame& frame, const Psf& psf,
                                        const LooksReal& looks_real) {
  const Noise noise = MeasureNoise(frame.science.frame.image, frame.science.found);
  std::vector<Source> sources = frame.difference.found.sources;
  std::erase_if(sources, [&](const Source& one) {
    // Below an S/N of 8 noise alone can look like a star, and the PSF's own errors leave 2%.
    if (FitPsf(frame, psf, noise, one.position, 2).IsWithin(8, 0.02)) return true;
    // A trail of twice the FWHM leaves 30%. The short reach keeps neighbours out.
    return looks_real && FitPsf(frame, psf, noise, one.position, 0.7).IsWithin(4, 0.3) &&
           looks_real(frame.Stamps(one.position, kStampSide));
  });
  return sources;
}

}  // namespace rbserve
