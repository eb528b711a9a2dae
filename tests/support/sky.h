#pragma once

#include <cstdint>

#include "common/image/image.h"
#include "tests/support/render.h"

namespace rbserve {

// Gaussian noise of sigma 10 around `level`.
Image NoisySky(int width, int height, double level = 0, uint64_t seed = 1);

// A NoisySky with a star of FWHM 3 and S/N about 70.
Image StarStamp(int width, int height, Position star, uint64_t seed = 1);

// A NoisySky at 1000 with 6×6 stars, 40 pixels apart from 28, 28, of FWHM 3 and `flux`.
Image StarGrid(double flux, uint64_t seed = 1, int side = 256);

}  // namespace rbserve
