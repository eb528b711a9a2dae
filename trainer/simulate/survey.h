// Repeated visits to one synthetic field, whose truth is known.
#pragma once

#include <cstdint>
#include <vector>

#include "common/formats/frame.h"
#include "trainer/simulate/render.h"

namespace rbserve {

struct SurveyOptions {
  int size = 512;
  int transients = 1;  // In each visit.
  uint64_t seed = 1;
};

struct Transient {
  Position position;
  double flux = 0;
  double snr = 0;  // Of the best possible measurement.
};

struct Visit {
  Frame science;
  // The science frame less a model of the reference whose PSF and registration are slightly off.
  Frame difference;
  std::vector<Transient> transients;
};

// Stars and galaxies, seen with changing seeing, sky and pointing, with cosmic rays, hot pixels and
// saturation. Safe to call from many threads.
class Survey {
 public:
  explicit Survey(const SurveyOptions& options);

  // A deep frame of the field with nothing new in it.
  Frame Reference() const;

  // The same number always gives the same visit.
  Visit Observe(int number) const;

 private:
  struct Object {
    Position position;
    double flux = 0;
    Profile shape;  // A star's FWHM is 0.
  };

  static void Draw(const Object& object, Position offset, const Profile& psf, Image& image);

  SurveyOptions options_;
  std::vector<Object> objects_;
};

}  // namespace rbserve
