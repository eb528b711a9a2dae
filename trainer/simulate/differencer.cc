#include "trainer/simulate/differencer.h"

#include "common/base/status.h"
#include "common/image/missing.h"

namespace rbserve {
namespace {

// The best affine one, with an error of `slip`.
Transform TrueTransform(const SimulatedExposure& now, Position slip) {
  std::vector<StarPair> pairs;
  for (int y = 0; y <= 16; ++y) {
    for (int x = 0; x <= 16; ++x) {
      const Position in_field{x * now.size() / 16.0, y * now.size() / 16.0};
      pairs.push_back({now.Project(in_field), {in_field.x + slip.x, in_field.y + slip.y}});
    }
  }
  return Transform::Fit(pairs, 1);
}

FourierSubtraction::Side Modelled(const SimulatedExposure& exposure, int side, double scale,
                                  const PipelineTraits& pipeline, Random& random) {
  Image psf = exposure.PsfImage(side);
  const double peak = std::ranges::max(psf.pixels());
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      if (Distance({x + 1.0, y + 1.0}, Middle(psf)) > 2.5 * exposure.fwhm()) continue;
      psf(x, y) += peak * pipeline.psf_noise * Normal(random, 1);
    }
  }
  return {Normalised(std::move(psf)), scale * exposure.sky_noise()};
}

}  // namespace

absl::StatusOr<Differencer> Differencer::Fit(const PipelineTraits& pipeline,
                                             const SimulatedExposure& now,
                                             const SimulatedExposure& before,
                                             const DetectedFrame& detected, Random& random) {
  RB_ASSIGN_OR_RETURN(const DetectedFrame science, DetectIn(now.Read(), Plane::kScience, {}));
  const Exposure reference{detected.frame.image, detected.found};
  const absl::StatusOr<Alignment> alignment = Align(science.found, detected.found);
  Differencer self;
  self.masks_saturation_ = pipeline.masks_saturation;
  if (alignment.ok() && pipeline.method == Method::kOurs) {
    absl::StatusOr<Subtraction> fit =
        Subtraction::Fit({science.frame.image, science.found}, reference, *alignment);
    if (fit.ok()) self.ours_ = *std::move(fit);
  }
  if (self.ours_ || (alignment.ok() && pipeline.misregistration == 0)) {
    self.to_reference_ = alignment->to_reference;
  } else {
    const double slip = pipeline.misregistration * now.fwhm();
    const double angle = AnyAngle(random);
    self.to_reference_ = TrueTransform(now, {slip * std::cos(angle), slip * std::sin(angle)});
  }
  self.reference_ = AlignedReference(reference, self.to_reference_, now.size(), now.size());
  if (self.ours_) return self;

  const double scale = now.transparency() * (1 + pipeline.flux_error * Normal(random, 1));
  Image scaled = self.reference_;
  for (float& pixel : scaled.pixels()) pixel *= scale;
  const int side = 2 * std::ceil(5 * std::max(now.fwhm(), before.fwhm())) + 9;
  const FourierSubtraction::Side ours = Modelled(now, side, 1, pipeline, random);
  const FourierSubtraction::Side theirs = Modelled(before, side, scale, pipeline, random);
  self.theirs_.emplace(pipeline.method == Method::kOurs ? Method::kZogy : pipeline.method, scaled,
                       ours, theirs, LogUniform(random, 0.005, 0.15));
  return self;
}

Image Differencer::Difference(const Image& science) const {
  if (theirs_) return theirs_->Difference(science);
  if (masks_saturation_) return ours_->Difference(science);
  return ours_->Difference(MissingWhere(science, reference_), Subtraction::Masking::kMissingOnly);
}

}  // namespace rbserve
