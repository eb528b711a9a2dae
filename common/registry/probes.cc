#include "common/registry/probes.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/random.h"
#include "common/base/status.h"
#include "common/model/score.h"

namespace rbserve {
namespace {

struct Probe {
  double peak;  // In units of the noise.
  double sigma_x;
  double sigma_y;
  double dip;  // The depth of a negative copy beside it, as a share of the peak.
};

constexpr std::array<Probe, 8> kProbes = {{{4, 1.2, 1.2, 0},
                                           {6, 2, 1.7, 0},
                                           {30, 1.5, 1.5, 0},
                                           {300, 2.5, 2, 0},
                                           {20, 1.5, 1.5, 0.3},
                                           {50, 1.8, 1.8, 1},
                                           {10, 6, 0.7, 0},
                                           {40, 0.3, 0.3, 0}}};

}  // namespace

std::string MakeProbes(const InputSpec& spec) {
  Random random = MakeRandom(1);
  std::vector<float> pixels;
  const int half = spec.size / 2;
  for (const Probe& probe : kProbes) {
    const auto blob = [&](double x, double y) {
      return std::exp(-(std::pow(x / probe.sigma_x, 2) + std::pow(y / probe.sigma_y, 2)) / 2);
    };
    for (const Plane plane : spec.planes) {
      const double peak = plane == Plane::kReference ? 0 : probe.peak;
      for (int y = -half; y < spec.size - half; ++y) {
        for (int x = -half; x < spec.size - half; ++x) {
          pixels.push_back(100 + Normal(random, 1) +
                           peak * (blob(x, y) - probe.dip * blob(x - 3, y - 1)));
        }
      }
    }
  }
  return std::string(AsBytes(pixels));
}

std::vector<Candidate> ReadProbes(const InputSpec& spec, std::string_view probes) {
  const std::vector<float> pixels = FromBytes<float>(probes);
  const size_t area = spec.size * spec.size;
  std::vector<Candidate> candidates(pixels.size() / (spec.planes.size() * area));
  const float* next = pixels.data();
  for (Candidate& candidate : candidates) {
    for (const Plane plane : spec.planes) {
      candidate[plane] = Image(spec.size, spec.size);
      std::copy_n(next, area, candidate[plane].pixels().begin());
      next += area;
    }
  }
  return candidates;
}

absl::StatusOr<std::vector<float>> ScoreProbes(const Model& model, std::string_view probes) {
  const std::vector<Candidate> stamps = ReadProbes(model.input(), probes);
  std::vector<float> scores;
  for (const auto& result :
       ScoreCandidates(model, stamps.size(), [&](size_t row) { return stamps[row]; })) {
    RB_RETURN_IF_ERROR(About("a probe stamp", result.status()));
    scores.push_back(result->score);
  }
  return scores;
}

}  // namespace rbserve
