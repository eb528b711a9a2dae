#include "trainer/simulate/exposure.h"

#include <algorithm>
#include <format>

namespace rbserve {
namespace {

constexpr double kZeroPoint = 27;

}  // namespace

SimulatedExposure SimulatedExposure::Reference(const Telescope& telescope, const Field& field,
                                               int size, Random& random) {
  return {{.optics = telescope.reference_optics,
           .detector = telescope.reference,
           .fwhm = telescope.reference_optics.fwhm,
           .sky = telescope.sky,
           .exposures = telescope.reference_exposures},
          field,
          size,
          random};
}

SimulatedExposure SimulatedExposure::Science(const Telescope& telescope, const Field& field,
                                             int size, Random& random) {
  const double dither = telescope.dither;
  const bool varied = telescope.varied_sources;
  return {{.optics = telescope.optics,
           .detector = telescope.science,
           .errors = telescope.errors,
           .fwhm = std::clamp(telescope.optics.fwhm * LogUniform(random, 0.8, 1.25), 1.5, 8.0),
           .sky = telescope.sky * LogUniform(random, 0.6, 1.6),
           .transparency = varied ? Uniform(random, 0.6, 1) : 1,
           .pointing = {Uniform(random, -dither, dither), Uniform(random, -dither, dither)},
           .rotation = varied ? Uniform(random, -4, 4) / size : 0,
           .distortion = telescope.distortion},
          field,
          size,
          random};
}

SimulatedExposure::SimulatedExposure(const Conditions& conditions, const Field& field, int size,
                                     Random& random)
    : conditions_(conditions),
      optics_(conditions.optics, conditions.fwhm, size, random),
      detector_(conditions.detector, conditions.exposures, size, random),
      light_(size, size, conditions.sky),
      artefacts_(light_.pixels().size()) {
  AddStars(field.stars, random);
  for (const SkyObject& galaxy : field.galaxies) {
    const Position at = Project(galaxy.position);
    AddLight(Convolved(galaxy.shape, optics_.At(at)), at, galaxy.flux * transparency(), light_);
  }
  for (const SkyObject& nebula : field.nebulae) {
    AddLight(nebula.shape, Project(nebula.position), nebula.flux * transparency(), light_);
  }
  AddArtefacts(random);
}

double SimulatedExposure::sky_noise() const {
  return std::sqrt(conditions_.sky / conditions_.detector.gain / conditions_.exposures);
}

Position SimulatedExposure::Project(Position in_field) const {
  constexpr double kWavenumber = 0.06;
  const double middle = (size() + 1) / 2.0;
  const double x = in_field.x - middle;
  const double y = in_field.y - middle;
  const double cos = std::cos(conditions_.rotation);
  const double sin = std::sin(conditions_.rotation);
  return {middle + conditions_.pointing.x + x * cos - y * sin +
              conditions_.distortion * std::sin(kWavenumber * (x + y / 2)),
          middle + conditions_.pointing.y + x * sin + y * cos +
              conditions_.distortion * std::cos(kWavenumber * (y - x / 3))};
}

void SimulatedExposure::AddLight(const Mixture& shape, Position at, double flux,
                                 Image& image) const {
  const Position shift = detector_.shift();
  Draw(shape, {at.x - shift.x, at.y - shift.y}, flux, 0.03 * sky_noise(), image);
}

void SimulatedExposure::AddStars(const std::vector<SkyObject>& stars, Random& random) {
  const StarErrors& errors = conditions_.errors;
  const double zenith = AnyAngle(random);
  for (const SkyObject& star : stars) {
    // Refraction moves a star towards the zenith by an amount that its colour sets.
    double slip = fwhm() * errors.shift * Normal(random, 1);
    double direction = zenith + Normal(random, 0.5);
    if (Chance(random, errors.displaced)) {
      slip = LogUniform(random, 0.2 * fwhm(), 11);
      direction = AnyAngle(random);
    }
    Position at = Project(star.position);
    at = {at.x + slip * std::cos(direction), at.y + slip * std::sin(direction)};
    const double flux = star.flux * transparency() * (1 + errors.flux * Normal(random, 1));
    const double filled =
        std::min(flux / (1.5 * fwhm() * fwhm()) / conditions_.detector.saturation, 1.0);
    const double width = 1 + errors.width * Normal(random, 1) + errors.fatter * filled;
    AddLight(Magnified(optics_.At(at), width), at, flux, light_);
    AddLight(optics_.spikes(), at, flux, light_);
  }
}

void SimulatedExposure::AddArtefacts(Random& random) {
  const float noise = sky_noise();
  for (const auto& [artefact, density] : conditions_.detector.artefacts) {
    if (density == 0) continue;
    Image layer(size(), size());
    for (int i = 0; i < density * size() * size(); ++i) {
      AddArtefact(artefact, fwhm(), layer, random);
    }
    for (size_t i = 0; i < artefacts_.size(); ++i) {
      light_.pixels()[i] += noise * layer.pixels()[i];
      if (std::abs(layer.pixels()[i]) > 1 && !artefacts_[i]) artefacts_[i] = artefact;
    }
  }
}

// One arcsecond a pixel, with north up in the reference.
std::string SimulatedExposure::WcsRecords() const {
  std::string cards;
  const auto add = [&](std::string_view key, const auto& value) {
    cards += std::format("{:8}= {:<70}", key, value);
  };
  const auto add_real = [&](std::string_view key, double value) {
    add(key, std::format("{:.12E}", value));
  };
  add("CTYPE1", "'RA---TAN'");
  add("CTYPE2", "'DEC--TAN'");
  add_real("CRVAL1", 150);
  add_real("CRVAL2", -30);
  add_real("CRPIX1", (size() + 1) / 2.0 + conditions_.pointing.x);
  add_real("CRPIX2", (size() + 1) / 2.0 + conditions_.pointing.y);
  const double cos = std::cos(conditions_.rotation) / 3600;
  const double sin = std::sin(conditions_.rotation) / 3600;
  add_real("CD1_1", -cos);
  add_real("CD1_2", -sin);
  add_real("CD2_1", -sin);
  add_real("CD2_2", cos);
  return cards;
}

Frame SimulatedExposure::Read(const std::vector<Change>& changes) const {
  Image light = light_;
  for (const Change& change : changes) {
    AddLight(Convolved(optics_.At(change.position), change.motion), change.position, change.flux,
             light);
    AddLight(optics_.spikes(), change.position, change.flux, light);
  }
  const DetectorTraits& detector = conditions_.detector;
  // Resampling rounds off the flat tops, so pipelines then give a lower level.
  const double saturation = detector.saturation * (detector.resampled ? 0.9 : 1);
  return {.image = detector_.Read(std::move(light)),
          .calibration = {detector.gain * conditions_.exposures, saturation,
                          kZeroPoint + 2.5 * std::log10(transparency())},
          .wcs = {HeaderCards(WcsRecords())}};
}

Image SimulatedExposure::PsfImage(int side) const {
  Image psf(side, side);
  AddLight(optics_.At(Middle(light_)), Middle(psf), 1e7 * sky_noise(), psf);
  return Normalised(detector_.Resampled(std::move(psf)));
}

double SimulatedExposure::FluxError(Position at) const {
  Image psf(4 * static_cast<int>(fwhm()) + 5, 4 * static_cast<int>(fwhm()) + 5);
  Draw(optics_.At(at), Middle(psf), 1, 1e-5, psf);
  const Image light = Crop(light_, at, psf.width());
  double information = 0;
  for (size_t i = 0; i < psf.pixels().size(); ++i) {
    const double level = std::fmax(light.pixels()[i], conditions_.sky);
    information += psf.pixels()[i] * psf.pixels()[i] / level;
  }
  return 1 / std::sqrt(information * conditions_.detector.gain * conditions_.exposures);
}

std::optional<Artefact> SimulatedExposure::ArtefactAt(Position at) const {
  for (const int i : {4, 1, 3, 5, 7, 0, 2, 6, 8}) {
    const int x = NearestIndex(at.x) + i % 3 - 1;
    const int y = NearestIndex(at.y) + i / 3 - 1;
    if (!light_.Contains(x, y)) continue;
    if (const auto& found = artefacts_[static_cast<size_t>(y) * size() + x]) return found;
  }
  return std::nullopt;
}

}  // namespace rbserve
