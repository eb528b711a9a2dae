#include "trainer/simulate/survey.h"

#include <algorithm>
#include <format>
#include <numbers>

namespace rbserve {
namespace {

constexpr double kGain = 1.5;
constexpr float kSaturation = 60000;
constexpr double kZeroPoint = 27;
constexpr double kDither = 12;
constexpr double kReferenceExposures = 8;

double AnyAngle(Random& random) { return Uniform(random, 0, std::numbers::pi); }

Position Anywhere(Random& random, double size, double margin) {
  return {Uniform(random, 1 + margin, size - margin), Uniform(random, 1 + margin, size - margin)};
}

// One arcsecond a pixel, with north up.
std::string WcsHeader(int size, Position pointing) {
  std::string cards;
  const auto add = [&](std::string_view key, const auto& value) {
    cards += std::format("{:8}= {:<70}", key, value);
  };
  add("CTYPE1", "'RA---TAN'");
  add("CTYPE2", "'DEC--TAN'");
  add("CRVAL1", "150.0");
  add("CRVAL2", "-30.0");
  add("CRPIX1", (size + 1) / 2.0 + pointing.x);
  add("CRPIX2", (size + 1) / 2.0 + pointing.y);
  add("CDELT1", -1 / 3600.0);
  add("CDELT2", 1 / 3600.0);
  return cards;
}

void Saturate(Image& image) {
  for (float& pixel : image.pixels()) pixel = std::min(pixel, kSaturation);
}

}  // namespace

Survey::Survey(const SurveyOptions& options) : options_(options) {
  Random random = MakeRandom(options.seed);
  const int count = std::pow(options.size + 2 * kDither, 2) / 600;
  for (int i = 0; i < count; ++i) {
    // Counts that double with every two magnitudes or so.
    Object object{.position = Anywhere(random, options.size, -kDither),
                  .flux = 1500 * std::pow(Uniform(random, 0.04, 1), -2.3),
                  .shape = {.fwhm = 0}};
    if (i % 10 == 0) {
      object.shape = {Uniform(random, 4, 9), Uniform(random, 1, 2.5), AnyAngle(random), 2.5};
      object.flux = LogUniform(random, 5e3, 1e5);
    }
    objects_.push_back(object);
  }
}

void Survey::Draw(const Object& object, Position offset, const Profile& psf, Image& image) {
  const Position at{object.position.x + offset.x, object.position.y + offset.y};
  if (object.shape.fwhm > 0) return AddGalaxy(image, at, object.flux, object.shape, psf);
  AddSource(image, at, object.flux, psf);
}

Frame Survey::Reference() const {
  Random random = MakeRandom(options_.seed, UINT64_MAX);
  Image image(options_.size, options_.size, 500);
  for (const Object& object : objects_) Draw(object, {}, {.fwhm = 2.8}, image);
  AddNoise(image, kGain, kReferenceExposures, random);
  Saturate(image);
  return {std::move(image),
          {kGain * kReferenceExposures, kSaturation, kZeroPoint},
          59000.25,
          WcsHeader(options_.size, {})};
}

Visit Survey::Observe(int number) const {
  Random random = MakeRandom(options_.seed, number + 1);
  const int size = options_.size;
  const Profile psf{Uniform(random, 2.6, 4.2), Uniform(random, 1, 1.15), AnyAngle(random)};
  const Position pointing{Uniform(random, -kDither, kDither), Uniform(random, -kDither, kDither)};
  const double sky = Uniform(random, 300, 1200);
  Image science(size, size, sky);
  Image reference = science;
  for (const Object& object : objects_) {
    Draw(object, pointing, psf, science);
    Profile matched = psf;
    matched.fwhm *= 1 + Normal(random, 0.04);
    matched.elongation *= 1 + Normal(random, 0.05);
    const double slip = Uniform(random, 0.04, 0.2);
    const double direction = 2 * AnyAngle(random);
    Draw(object, {pointing.x + slip * std::cos(direction), pointing.y + slip * std::sin(direction)},
         matched, reference);
  }

  Visit visit;
  // A matched filter sees the noise of about 3.3 FWHM² pixels of a Moffat profile.
  const double noise = std::sqrt(sky / kGain * (1 + 1 / kReferenceExposures) * 3.3) * psf.fwhm;
  for (int i = 0; i < options_.transients; ++i) {
    const double flux = noise * LogUniform(random, 20, 150);
    visit.transients.push_back({.position = Anywhere(random, size, 15),
                                .flux = flux,
                                .snr = flux / std::sqrt(noise * noise + flux / kGain)});
    AddSource(science, visit.transients.back().position, flux, psf);
  }
  AddNoise(science, kGain, 1, random);
  AddNoise(reference, kGain, kReferenceExposures, random);
  for (int i = 0; i < size * size / 8000; ++i) {
    const Position start = Anywhere(random, size, 0);
    const double length = i % 3 == 0 ? 0 : Uniform(random, 1, 9);
    const double angle = AnyAngle(random);
    AddTrack(science, start, length, angle, LogUniform(random, 300, 5000));
  }
  Saturate(science);
  Saturate(reference);

  Image difference = science;
  for (size_t i = 0; i < difference.pixels().size(); ++i) {
    difference.pixels()[i] -= reference.pixels()[i];
  }
  const double mjd = 60000.25 + number;
  visit.science = {
      std::move(science), {kGain, kSaturation, kZeroPoint}, mjd, WcsHeader(size, pointing)};
  visit.difference = {
      std::move(difference), {.gain = kGain, .zero_point = kZeroPoint}, mjd, visit.science.header};
  return visit;
}

}  // namespace rbserve
