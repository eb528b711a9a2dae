// Adds sources of known brightness to a science frame, and finds them in its difference.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "common/base/random.h"
#include "common/frames/subtractor.h"
#include "common/sky/psf.h"

namespace rbserve {

enum class Host { kSky, kStar, kGalaxy };

struct InjectorOptions {
  // Magnitudes where they are given, and else the S/N. Both are even in the logarithm of flux.
  std::optional<std::array<double, 2>> magnitudes;
  std::array<double, 2> snr = {6, 1000};
  double hosted = 0.3;  // The share that lies on a star or a galaxy.
};

struct Injection {
  Position position;
  double flux = 0;
  double snr = 0;  // Of a PSF fit on empty sky.
  Host host = Host::kSky;
  std::optional<Source> recovered;
};

struct InjectedFrame {
  Image science;
  Image difference;
  std::vector<Injection> injections;
};

class Injector {
 public:
  // `frame` has a subtraction of our own, and outlives the injector. Injections stand so far apart
  // that none is in another's stamp of `stamp_size`.
  static absl::StatusOr<Injector> Make(const SubtractedFrame& frame, const InjectorOptions& options,
                                       int stamp_size);

  const Psf& psf() const { return psf_; }

  // Up to `count` sources, as there is room.
  absl::StatusOr<InjectedFrame> Inject(size_t count, const FrameOptions& detection,
                                       Random& random) const;

 private:
  Injector(const SubtractedFrame& frame, const InjectorOptions& options, Psf psf, int stamp_size);

  std::vector<Injection> Place(size_t count, Random& random) const;
  Injection Propose(Random& random) const;
  void Draw(Injection& injection, Image& science, Random& random) const;

  const SubtractedFrame& frame_;
  InjectorOptions options_;
  Psf psf_;
  double spacing_;
  double gain_;
  std::vector<Source> hosts_;
};

}  // namespace rbserve
