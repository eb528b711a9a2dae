#include "tests/support/sky.h"

namespace rbserve {

Image NoisySky(int width, int height, double level, uint64_t seed) {
  Random random = MakeRandom(seed);
  Image image(width, height);
  for (float& pixel : image.pixels()) pixel = level + Normal(random, 10);
  return image;
}

Image StarStamp(int width, int height, Position star, uint64_t seed) {
  Image image = NoisySky(width, height, 0, seed);
  AddSource(image, star, 4000, {});
  return image;
}

Image StarGrid(double flux, uint64_t seed, int side) {
  Image image = NoisySky(side, side, 1000, seed);
  for (int y = 28; y < 256; y += 40) {
    for (int x = 28; x < 256; x += 40) AddSource(image, {1.0 * x, 1.0 * y}, flux, {});
  }
  return image;
}

}  // namespace rbserve
