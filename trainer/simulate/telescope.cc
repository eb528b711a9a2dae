#include "trainer/simulate/telescope.h"

#include <algorithm>

namespace rbserve {
namespace {

// 0, or with `chance` a value that is even in its logarithm.
double Sometimes(Random& random, double chance, double low, double high) {
  return Chance(random, chance) ? LogUniform(random, low, high) : 0;
}

OpticsTraits RandomOptics(double fwhm, Random& random) {
  return {.fwhm = fwhm,
          .wings = Uniform(random, 0, 1),
          .elongation = Chance(random, 0.35) ? Uniform(random, 1.2, 2) : 1.2,
          .tracking = Sometimes(random, 0.2, 0.5, 2),
          .aberration = Sometimes(random, 0.6, 0.02, 0.25),
          .variation = Sometimes(random, 0.7, 0.01, 0.12)};
}

FieldTraits RandomField(double fwhm, Random& random) {
  const bool crowded = Chance(random, 0.3);
  const double per_beam = crowded ? LogUniform(random, 0.04, 0.6) : LogUniform(random, 0.001, 0.04);
  return {.stars = std::min(per_beam / (fwhm * fwhm), 0.08),
          .bright_stars = LogUniform(random, 3e-4, 1.2e-3) * std::min(3.5 / fwhm, 1.0),
          .galaxies = Sometimes(random, crowded ? 0.2 : 0.85, 8e-5, 7e-4),
          .faintest_snr = crowded ? LogUniform(random, 1, 40) : LogUniform(random, 1, 4),
          .slope = crowded ? Uniform(random, 0.7, 1.2) : Uniform(random, 0.5, 0.9),
          .largest_galaxy = LogUniform(random, 3, 25),
          .nebulosity = Sometimes(random, 0.15, 1, 60)};
}

StarErrors RandomErrors(Random& random) {
  return {.shift = Sometimes(random, 0.8, 0.002, 0.06),
          .width = Sometimes(random, 0.7, 0.002, 0.05),
          .flux = Sometimes(random, 0.6, 0.001, 0.012),
          .fatter = Sometimes(random, 0.5, 0.005, 0.08),
          .displaced = Sometimes(random, 0.2, 0.02, 0.12)};
}

// A stack has lost most of its exposures' artefacts.
DetectorTraits RandomDetector(double gain, double saturation, bool is_stack, Random& random) {
  DetectorTraits detector{.gain = gain,
                          .saturation = saturation,
                          .bleeds = Chance(random, 0.5),
                          .resampled = Chance(random, is_stack ? 0.5 : 0.35),
                          .masks = Sometimes(random, 0.25, 2e-5, 2e-4)};
  const auto add = [&](Artefact artefact, double chance, double low, double high) {
    detector.artefacts[artefact] = Sometimes(random, is_stack ? chance / 5 : chance, low, high);
  };
  add(Artefact::kCosmicRay, 0.5, 1e-4, 5e-4);
  add(Artefact::kHotPixel, 0.55, 1e-4, 8e-4);
  add(Artefact::kBlemish, 0.3, 1e-4, 4e-4);
  add(Artefact::kDarkSpot, 0.45, 1e-4, 6e-4);
  add(Artefact::kBadColumn, 0.3, 2e-5, 1.2e-4);
  add(Artefact::kSatellite, 0.3, 2e-5, 8e-5);
  add(Artefact::kGhost, 0.12, 2e-5, 1e-4);
  add(Artefact::kBanding, 0.25, 2e-5, 4e-5);
  return detector;
}

PipelineTraits RandomPipeline(Random& random) {
  const auto method = std::discrete_distribution<int>({40, 28, 27, 5})(random);
  return {.method = static_cast<Method>(method),
          .masks_saturation = Chance(random, 0.4),
          .misregistration = Sometimes(random, 0.4, 0.005, 0.25),
          .psf_noise = Sometimes(random, 0.6, 1e-4, 4e-3),
          .flux_error = Sometimes(random, 0.6, 0.001, 0.015)};
}

}  // namespace

double Telescope::FluxError() const {
  // A matched filter sees the noise of about 3.3 FWHM² pixels.
  return SkyNoise() * std::sqrt(3.3 * (1 + 1 / reference_exposures)) * optics.fwhm;
}

Telescope RandomTelescope(Random& random) {
  Telescope telescope{.varied_sources = true};
  const double fwhm = Chance(random, 0.3) ? Uniform(random, 1.6, 3) : LogUniform(random, 1.6, 7.5);
  const double gain = LogUniform(random, 0.5, 8);
  telescope.sky = LogUniform(random, 60, 20000) / gain;
  telescope.dither = LogUniform(random, 1, 12);
  telescope.distortion = Sometimes(random, 0.3, 0.005, 0.12) * fwhm;
  telescope.optics = RandomOptics(fwhm, random);
  telescope.optics.spikes = Sometimes(random, 0.4, 0.002, 0.03);
  telescope.field = RandomField(fwhm, random);
  telescope.errors = RandomErrors(random);

  const double headroom = LogUniform(random, 200, 6000) * std::sqrt(telescope.sky / gain);
  telescope.science = RandomDetector(gain, telescope.sky + headroom, false, random);
  const bool is_stack = Chance(random, 0.65);
  telescope.reference_exposures = is_stack ? LogUniform(random, 3, 50) : LogUniform(random, 0.6, 2);
  telescope.reference =
      RandomDetector(gain, telescope.sky + headroom * LogUniform(random, 0.7, 2), is_stack, random);
  OpticsTraits& before = telescope.reference_optics;
  before = telescope.optics;
  before.fwhm = std::max(fwhm * LogUniform(random, 0.65, 1.2), 1.5);
  if (is_stack || Chance(random, 0.5)) {
    before.elongation = 1.2;
    before.tracking = 0;
    before.aberration /= 3;
  }
  telescope.pipeline = RandomPipeline(random);
  return telescope;
}

}  // namespace rbserve
