#include "trainer/simulate/artefacts.h"

#include <algorithm>
#include <array>

namespace rbserve {
namespace {

constexpr double kFaintest = 0.03;

// Where one artefact is drawn.
struct Site {
  void Add(double dx, double dy, double value) const {
    const int x = NearestIndex(at.x + dx);
    const int y = NearestIndex(at.y + dy);
    if (layer.Contains(x, y)) layer(x, y) += value;
  }
  void AddSpot(double dx, double dy, double sigma, double flux) const {
    Draw({{1, {dx, dy}, Covariance::Ellipse(sigma)}}, at, flux, kFaintest, layer);
  }

  Image& layer;
  Position at;
  double fwhm;
};

double AnySign(Random& random) { return Chance(random, 0.5) ? 1 : -1; }

// A spot, a straight track or a worm. In a thick detector its charge diffuses.
void CosmicRay(const Site& site, Random& random) {
  const double length = Chance(random, 0.25) ? 0.5 : LogUniform(random, 1, 20);
  const double level = LogUniform(random, 6, 400);
  const double wander = Chance(random, 0.35) ? 0.5 : 0;
  const double diffusion = Chance(random, 0.4) ? Uniform(random, 0.3, 0.2 * site.fwhm + 0.1) : 0;
  double angle = AnyAngle(random);
  Position at;
  for (int step = 0; step < 2 * length; ++step) {
    const double charge = level / 2 * std::exp(Normal(random, 0.5));
    if (diffusion > 0) {
      site.AddSpot(at.x, at.y, std::min(diffusion, 0.7), 2 * charge);
    } else {
      site.Add(at.x, at.y, charge);
    }
    angle += Normal(random, 1) * wander;
    at = {at.x + std::cos(angle) / 2, at.y + std::sin(angle) / 2};
  }
}

void BadPixels(const Site& site, double level, Random& random) {
  site.Add(0, 0, level);
  while (Chance(random, 0.35)) {
    site.Add(Normal(random, 0.8), Normal(random, 0.8), level * Uniform(random, 0.1, 1));
  }
}

void HotPixel(const Site& site, Random& random) {
  const double level =
      Chance(random, 0.7) ? LogUniform(random, 4, 30) : LogUniform(random, 30, 800);
  BadPixels(site, level, random);
  if (!Chance(random, 0.15)) return;
  // Its charge trails behind it in the readout.
  const double tail = LogUniform(random, 0.5, 6);
  for (int y = 1; y < 5 * tail; ++y) site.Add(0, y, 0.4 * level * std::exp(-y / tail));
}

// A ragged patch with a sharp edge.
void Patch(const Site& site, double level, Random& random) {
  const double roughness = Uniform(random, 0.25, 0.8);
  std::vector<std::array<int, 2>> pixels = {{0, 0}};
  const double upright = Uniform(random, 0.2, 0.8);
  for (const size_t area = LogUniform(random, 3, 40); pixels.size() < area;) {
    std::array<int, 2> next = pixels[Pick(random, pixels.size())];
    next[Chance(random, upright)] += AnySign(random);
    if (std::ranges::count(pixels, next) == 0) pixels.push_back(next);
  }
  for (const auto [x, y] : pixels) site.Add(x, y, level * std::exp(Normal(random, roughness)));
}

void Blemish(const Site& site, Random& random) { Patch(site, LogUniform(random, 3, 40), random); }

// Dead pixels, dust, or a star's negative from crosstalk or from a flat field.
void DarkSpot(const Site& site, Random& random) {
  const double depth = -LogUniform(random, 3, 40);
  const size_t kind = Pick(random, 3);
  if (kind == 0) BadPixels(site, 1.5 * depth, random);
  if (kind == 1) Patch(site, depth, random);
  if (kind == 2) {
    const double sigma = site.fwhm / kFwhmOverSigma * LogUniform(random, 0.6, 1.5);
    site.AddSpot(0, 0, sigma, 6 * depth * sigma * sigma);
  }
}

void BadColumn(const Site& site, Random& random) {
  const double level = AnySign(random) * LogUniform(random, 1.5, 40);
  const double roughness = LogUniform(random, 0.05, 1);
  const int length = LogUniform(random, 10, 300);
  const int width = Chance(random, 0.7) ? 1 : Uniform(random, 2, 5);
  const bool upright = Chance(random, 0.7);
  for (int along = -length / 2; along < length / 2; ++along) {
    const double value = level * (1 + Normal(random, roughness));
    for (int across = 0; across < width; ++across) {
      site.Add(upright ? across : along, upright ? along : across, value);
    }
  }
}

// Steady, or glinting as it tumbles.
void Satellite(const Site& site, Random& random) {
  const double length = LogUniform(random, std::max(6 * site.fwhm, 22.0), 400);
  const double sigma = site.fwhm / kFwhmOverSigma * Uniform(random, 0.9, 1.6);
  const double level = LogUniform(random, 0.8, 40);
  const double angle = AnyAngle(random);
  const double period = Uniform(random, 2.2 * site.fwhm, std::max(2.5 * site.fwhm, 13.0));
  const double glinting = Chance(random, 0.5) ? LogUniform(random, 0.5, 20) : 0;
  const double steady = LogUniform(random, 0.003, 0.15);
  for (int step = 0; step < 2 * length; ++step) {
    const double along = (step - length) / 2;
    const double glint = steady + std::exp(glinting * (std::cos(6.283 * along / period) - 1));
    site.AddSpot(along * std::cos(angle), along * std::sin(angle), sigma,
                 1.25 * level * sigma * glint * (1 + glinting / 4));
  }
}

// An image of the pupil, far out of focus.
void Ghost(const Site& site, Random& random) {
  const double radius = LogUniform(random, 1.5 * site.fwhm + 2, 45);
  const double hole = Chance(random, 0.7) ? radius * Uniform(random, 0.3, 0.8) : -9;
  const double level = LogUniform(random, 1, 15);
  const double tilt = Uniform(random, 0, 0.6) / radius;
  const int reach = radius + 2;
  for (int y = -reach; y <= reach; ++y) {
    for (int x = -reach; x <= reach; ++x) {
      const double r = std::hypot(x, y);
      site.Add(x, y, level * (1 + tilt * x) * std::clamp(std::min(radius - r, r - hole), 0.0, 1.0));
    }
  }
}

// Bias that changes from row to row, pickup, or a step between two amplifiers.
void Banding(const Site& site, Random& random) {
  const size_t kind = Pick(random, 3);
  const bool rows = Chance(random, 0.5);
  const double level = kind == 2 ? LogUniform(random, 0.5, 8) : LogUniform(random, 0.15, 0.9);
  const double frequency = LogUniform(random, 0.5, 3.1);
  const int reach = Uniform(random, 40, 160);
  for (int across = -reach; across < reach; ++across) {
    const double value =
        std::array{Normal(random, 1), std::sin(frequency * across), across < 0 ? -0.5 : 0.5}[kind];
    for (int along = -reach; along < reach; ++along) {
      site.Add(rows ? along : across, rows ? across : along, level * value);
    }
  }
}

struct Kind {
  std::string_view name;
  void (*draw)(const Site&, Random&);
};

// In the order of `Artefact`.
constexpr std::array kKinds = {Kind{"cosmic ray", CosmicRay}, Kind{"hot pixel", HotPixel},
                               Kind{"blemish", Blemish},      Kind{"dark spot", DarkSpot},
                               Kind{"bad column", BadColumn}, Kind{"satellite", Satellite},
                               Kind{"ghost", Ghost},          Kind{"banding", Banding}};

}  // namespace

std::string_view ArtefactName(Artefact artefact) { return kKinds[static_cast<int>(artefact)].name; }

void AddArtefact(Artefact artefact, double fwhm, Image& layer, Random& random) {
  const Position at{Uniform(random, 0.5, layer.width() + 0.5),
                    Uniform(random, 0.5, layer.height() + 0.5)};
  kKinds[static_cast<int>(artefact)].draw({layer, at, fwhm}, random);
}

}  // namespace rbserve
