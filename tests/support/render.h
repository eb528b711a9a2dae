// Draws noiseless sources on an image, and then the noise.
#pragma once

#include "common/base/random.h"
#include "common/image/image.h"

namespace rbserve {

// An elliptical Moffat profile, the usual model of a ground-based PSF.
struct Profile {
  double fwhm = 3;        // The geometric mean over the two axes, in pixels.
  double elongation = 1;  // The major axis over the minor.
  double angle = 0;       // Of the major axis from x, in radians.
  double beta = 3.5;
};

void AddSource(Image& image, Position centre, double flux, const Profile& profile);

// A cosmic ray's track. With no length it is a hot pixel.
void AddTrack(Image& image, Position start, double length, double angle, double level);

// Photon noise in its Gaussian limit, for an average of `exposures` frames.
void AddNoise(Image& image, double gain, double exposures, Random& random);

}  // namespace rbserve
