#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "common/formats/frame.h"
#include "trainer/simulate/detector.h"
#include "trainer/simulate/field.h"
#include "trainer/simulate/optics.h"

namespace rbserve {

// A real source: light that one exposure has and the reference lacks.
struct Change {
  std::string_view kind;
  Position position;
  double flux = 0;  // Negative where a star has faded.
  double snr = 0;   // Of the best possible measurement.
  Mixture motion = {{}};
};

// One frame of a field. Safe to call from many threads.
class SimulatedExposure {
 public:
  static SimulatedExposure Reference(const Telescope& telescope, const Field& field, int size,
                                     Random& random);
  // With its own seeing, sky and pointing.
  static SimulatedExposure Science(const Telescope& telescope, const Field& field, int size,
                                   Random& random);

  // The noise is the same each time.
  Frame Read(const std::vector<Change>& changes = {}) const;

  int size() const { return light_.width(); }
  double fwhm() const { return optics_.fwhm(); }
  double sky_noise() const;
  // The share of a source's light that reaches it.
  double transparency() const { return conditions_.transparency; }
  // Where a place in the field lands.
  Position Project(Position in_field) const;
  // At the frame's middle, centred and of flux 1.
  Image PsfImage(int side) const;
  // Of a PSF fit at `at`, with the noise of whatever is there.
  double FluxError(Position at) const;
  std::optional<Artefact> ArtefactAt(Position at) const;

 private:
  struct Conditions {
    OpticsTraits optics;
    DetectorTraits detector;
    StarErrors errors{0, 0};
    double fwhm = 0;
    double sky = 0;
    double exposures = 1;
    double transparency = 1;
    Position pointing;
    double rotation = 0;
    double distortion = 0;
  };

  SimulatedExposure(const Conditions& conditions, const Field& field, int size, Random& random);
  void AddLight(const Mixture& shape, Position at, double flux, Image& image) const;
  void AddStars(const std::vector<SkyObject>& stars, Random& random);
  void AddArtefacts(Random& random);
  std::string WcsRecords() const;

  Conditions conditions_;
  Optics optics_;
  Detector detector_;
  Image light_;
  std::vector<std::optional<Artefact>> artefacts_;  // Of each pixel.
};

}  // namespace rbserve
