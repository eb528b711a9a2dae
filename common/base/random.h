#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

namespace rbserve {

using Random = std::mt19937_64;

// One stream for each piece of work, so that a seed's result does not depend on the threads.
inline Random MakeRandom(uint64_t seed, uint64_t stream = 0) {
  std::seed_seq sequence{seed, seed >> 32, stream, stream >> 32};
  return Random(sequence);
}

inline double Uniform(Random& random, double low, double high) {
  return std::uniform_real_distribution<double>(low, high)(random);
}

inline double LogUniform(Random& random, double low, double high) {
  return low * std::pow(high / low, Uniform(random, 0, 1));
}

inline double Normal(Random& random, double sigma) {
  return sigma * std::normal_distribution<double>()(random);
}

inline bool Chance(Random& random, double share) { return Uniform(random, 0, 1) < share; }

inline double AnyAngle(Random& random) { return Uniform(random, 0, 2 * std::numbers::pi); }

// From 0 to count - 1.
inline size_t Pick(Random& random, size_t count) {
  return std::uniform_int_distribution<size_t>(0, count - 1)(random);
}

}  // namespace rbserve
