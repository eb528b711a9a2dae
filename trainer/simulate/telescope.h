// All that differs from one simulated survey to the next. Lengths are in pixels and levels in
// counts. The defaults are a plain, well-behaved survey.
#pragma once

#include <map>

#include "common/base/random.h"
#include "trainer/simulate/artefacts.h"

namespace rbserve {

struct OpticsTraits {
  double fwhm = 3.3;
  double wings = 0.5;        // From 0, a Gaussian, to 1, about a Moffat profile of β = 2.
  double elongation = 1.15;  // The most that a frame has.
  double tracking = 0;       // The longest trail or jump, in FWHM.
  double aberration = 0;     // The share of the light that is in stray lumps.
  double variation = 0;      // Of the width and the shape, across a frame.
  double spikes = 0;         // The share of the light that is in diffraction spikes.
};

struct FieldTraits {
  double stars = 1.0 / 670;  // A pixel, as are the next two.
  double bright_stars = 0;   // Even in magnitude, up to well past saturation.
  double galaxies = 1.0 / 6000;
  double faintest_snr = 11;
  double slope = 0.435;  // Of the number of stars above a flux, in logarithms.
  double largest_galaxy = 4;
  double nebulosity = 0;  // In units of the sky's noise.
};

// What no kernel can match, because it differs from star to star.
struct StarErrors {
  double shift = 0.03;  // In FWHM, as from refraction.
  double width = 0.03;  // A share, as are the rest.
  double flux = 0;
  double fatter = 0;     // How much wider a star is at saturation.
  double displaced = 0;  // The stars that lie pixels from their place.
};

struct DetectorTraits {
  double gain = 1.5;
  double saturation = 60000;
  bool bleeds = false;
  bool resampled = false;                // Which correlates the noise.
  double masks = 0;                      // A pixel.
  std::map<Artefact, double> artefacts;  // A pixel.
};

// How the reference is taken away. All but the first are as other pipelines do it.
enum class Method { kOurs, kZogy, kOneKernel, kCrossConvolution };

struct PipelineTraits {
  Method method = Method::kOurs;
  bool masks_saturation = false;
  // These spoil the other pipelines.
  double misregistration = 0;  // In FWHM.
  double psf_noise = 0;        // In their model of the PSF, as a share of its peak.
  double flux_error = 0;
};

struct Telescope {
  // Of a PSF fit on empty sky.
  double FluxError() const;
  double SkyNoise() const { return std::sqrt(sky / science.gain); }

  double sky = 700;
  double dither = 12;
  double distortion = 0;  // The largest shift that no smooth transform describes.
  OpticsTraits optics;
  FieldTraits field;
  StarErrors errors;
  DetectorTraits science{
      .artefacts = {{Artefact::kCosmicRay, 1.0 / 12000}, {Artefact::kHotPixel, 1.0 / 24000}}};

  OpticsTraits reference_optics{.fwhm = 2.8, .elongation = 1};
  DetectorTraits reference;
  double reference_exposures = 8;

  PipelineTraits pipeline;
  bool varied_sources = false;  // Or only bright new stars on empty sky.
};

// docs/generic.md gives the ranges.
Telescope RandomTelescope(Random& random);

}  // namespace rbserve
