#include "trainer/simulate/field.h"

#include <algorithm>

namespace rbserve {
namespace {

// A disc with a bulge of any weight. A large one has knots of star formation.
Mixture GalaxyShape(double radius, Random& random) {
  const double elongation = LogUniform(random, 1, 4);
  const double angle = AnyAngle(random);
  const double bulge = LogUniform(random, 0.01, 0.6);
  Mixture shape = {{1, {}, Covariance::Ellipse(radius, elongation, angle)},
                   {0.45, {}, Covariance::Ellipse(0.45 * radius, elongation, angle)},
                   {bulge, {}, Covariance::Ellipse(0.18 * radius, std::sqrt(elongation), angle)},
                   {bulge / 4, {}, Covariance::Ellipse(0.05 * radius)}};
  for (int i = 0; i < radius / 2 - 2; ++i) {
    shape.push_back({LogUniform(random, 0.002, 0.03),
                     {Normal(random, 0.6 * radius), Normal(random, 0.6 * radius)},
                     Covariance::Ellipse(radius * Uniform(random, 0.03, 0.2))});
  }
  return WithUnitFlux(std::move(shape));
}

}  // namespace

Field MakeField(const Telescope& telescope, int size, Random& random) {
  const FieldTraits& traits = telescope.field;
  const double fwhm = telescope.optics.fwhm;
  const double margin = telescope.dither + 2 * fwhm;
  const auto count = [&](double density) -> int {
    return std::ceil(density * std::pow(size + 2 * margin, 2));
  };
  const auto anywhere = [&] {
    return Position{Uniform(random, -margin, size + margin),
                    Uniform(random, -margin, size + margin)};
  };
  const double unit = telescope.FluxError();
  const double saturating = 1.5 * fwhm * fwhm * (telescope.science.saturation - telescope.sky);

  Field field;
  const double rarest = std::pow(traits.faintest_snr * unit / (3 * saturating), traits.slope);
  for (int i = count(traits.stars); i > 0; --i) {
    field.stars.push_back(
        {anywhere(),
         unit * traits.faintest_snr * std::pow(Uniform(random, rarest, 1), -1 / traits.slope)});
  }
  for (int i = count(traits.bright_stars); i > 0; --i) {
    field.stars.push_back({anywhere(), Chance(random, 0.05)
                                           ? saturating * LogUniform(random, 1, 40)
                                           : LogUniform(random, 15 * unit, 1.3 * saturating)});
  }
  for (int i = count(traits.galaxies); i > 0; --i) {
    const double radius = LogUniform(random, 1.2, traits.largest_galaxy);
    const double flux = unit * LogUniform(random, 10, 600) * (1 + std::pow(radius / fwhm, 1.5));
    field.galaxies.push_back({anywhere(), flux, GalaxyShape(radius, random)});
  }
  for (int i = traits.nebulosity > 0 ? count(1e-4) : 0; i > 0; --i) {
    const Mixture shape = {
        {1,
         {},
         Covariance::Ellipse(Uniform(random, 8, 35), Uniform(random, 1, 3), AnyAngle(random))}};
    const double level = traits.nebulosity * telescope.SkyNoise() * Uniform(random, 0.2, 1);
    field.nebulae.push_back({anywhere(), level / CentralValue(shape), shape});
  }
  return field;
}

}  // namespace rbserve
