#include "trainer/simulate/changes.h"

#include <algorithm>

namespace rbserve {
namespace {

constexpr double kLeastSnr = 5;
// A smaller change in a star cannot be told from an error in the flat field.
constexpr double kLeastAmplitude = 0.05;

class Proposer {
 public:
  Proposer(const Telescope& telescope, const Field& field, const SimulatedExposure& exposure,
           Random& random)
      : telescope_(telescope), field_(field), exposure_(exposure), random_(random) {
    for (const SkyObject& star : field.stars) {
      if (star.flux > kLeastSnr * telescope.FluxError()) stars_.push_back(&star);
    }
  }

  std::optional<Change> Next() {
    if (!telescope_.varied_sources) return New("hostless", Anywhere(15), 20, 150);
    switch (std::discrete_distribution<int>({14, 10, 16, 10, 25, 25})(random_)) {
      case 0:
        return New("hostless", Anywhere(0));
      case 1:
        return Asteroid();
      case 2:
        return InGalaxy("supernova", 0.7);
      case 3:
        return InGalaxy("nuclear", 0.02);
      case 4:
        return Variable("brightening", 1, 10);
      default:
        return Variable("fading", -1, 1);
    }
  }

 private:
  Position Anywhere(double margin) {
    const double last = exposure_.size() - margin;
    return {Uniform(random_, 1 + margin, last), Uniform(random_, 1 + margin, last)};
  }

  double FluxError(Position at) const {
    return exposure_.FluxError(at) * std::sqrt(1 + 1 / telescope_.reference_exposures);
  }

  Change WithFlux(std::string_view kind, Position at, double flux, double error) const {
    const double own_variance = std::max(flux, 0.0) / telescope_.science.gain;
    return {kind, at, flux, std::abs(flux) / std::sqrt(error * error + own_variance)};
  }

  Change New(std::string_view kind, Position at, double low, double high) {
    const double error = FluxError(at);
    return WithFlux(kind, at, error * LogUniform(random_, low, high), error);
  }

  // Most are faint, as on the sky. The brightest saturate.
  Change New(std::string_view kind, Position at) {
    const double draw = Uniform(random_, 0, 1);
    return New(kind, at, kLeastSnr, draw < 0.5 ? 25 : draw < 0.88 ? 200 : 30000);
  }

  Change Asteroid() {
    Change asteroid = New("asteroid", Anywhere(0));
    const double length = Uniform(random_, 0.2, 1.7);
    asteroid.motion = Streak(length * exposure_.fwhm(), AnyAngle(random_), exposure_.fwhm());
    asteroid.flux *= std::pow(1 + 0.46 * length * length, 0.25);
    return asteroid;
  }

  // `spread` is in units of the galaxy's size.
  std::optional<Change> InGalaxy(std::string_view kind, double spread) {
    if (field_.galaxies.empty()) return std::nullopt;
    const SkyObject& host = field_.galaxies[Pick(random_, field_.galaxies.size())];
    const Covariance& disc = host.shape[0].covariance;
    const double dx = Normal(random_, spread * std::sqrt(disc.xx));
    const double dy = dx * disc.xy / disc.xx +
                      Normal(random_, spread * std::sqrt(disc.yy - disc.xy * disc.xy / disc.xx));
    return New(kind, exposure_.Project({host.position.x + dx, host.position.y + dy}));
  }

  std::optional<Change> Variable(std::string_view kind, double sign, double most) {
    if (stars_.empty()) return std::nullopt;
    const SkyObject& star = *stars_[Pick(random_, stars_.size())];
    const Position at = exposure_.Project(star.position);
    const double flux = star.flux * exposure_.transparency();
    const double error = FluxError(at);
    const double least = std::max(kLeastAmplitude, kLeastSnr * error / flux);
    if (least >= most) return std::nullopt;
    if (Chance(random_, 0.6)) most = std::min(most, 5 * least);
    return WithFlux(kind, at, sign * flux * LogUniform(random_, least, most), error);
  }

  const Telescope& telescope_;
  const Field& field_;
  const SimulatedExposure& exposure_;
  Random& random_;
  std::vector<const SkyObject*> stars_;
};

}  // namespace

std::vector<Change> DrawChanges(const Telescope& telescope, const Field& field,
                                const SimulatedExposure& exposure, size_t count, double spacing,
                                Random& random) {
  Proposer proposer(telescope, field, exposure, random);
  std::vector<Change> changes;
  for (size_t tries = 0; tries < 100 + 4 * count && changes.size() < count; ++tries) {
    std::optional<Change> change = proposer.Next();
    if (!change) continue;
    const auto [x, y] = change->position;
    if (std::min(x, y) < 1 || std::max(x, y) > exposure.size()) continue;
    const auto crowds = [&](const Change& other) {
      return Distance(other.position, change->position) < spacing;
    };
    if (spacing == 0 || std::ranges::none_of(changes, crowds))
      changes.push_back(*std::move(change));
  }
  return changes;
}

}  // namespace rbserve
