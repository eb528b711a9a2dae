#include "common/sky/subtract.h"

#include <opencv2/imgproc.hpp>

#include "common/base/parallel.h"
#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/image/missing.h"
#include "common/sky/background.h"
#include "common/sky/convolve.h"
#include "common/sky/decorrelate.h"
#include "common/sky/kernel_stars.h"
#include "common/sky/resample.h"

namespace rbserve {
namespace {

// A near tie goes to convolving the reference, which leaves cosmic rays sharp.
constexpr double kClearlySharper = 0.95;

// A bad pixel spoils those that the kernel spreads it to.
MaskedImage Blur(const MaskedImage& image, int radius, absl::FunctionRef<Image(Position)> kernel_at,
                 int threads = 1) {
  const auto reach_at = [&](Position at) {
    Image kernel = kernel_at(at);
    for (float& weight : kernel.pixels()) weight = std::abs(weight);
    return Normalised(std::move(kernel));
  };
  MaskedImage blurred;
  ParallelFor(2, threads, [&](size_t i) {
    if (i == 0) blurred.pixels = Convolve(image.pixels, radius, kernel_at);
    if (i == 1) blurred.badness = Convolve(image.badness, radius, reach_at);
  });
  std::ranges::transform(blurred.badness.pixels(), image.badness.pixels(),
                         blurred.badness.pixels().begin(),
                         [](float spread, float own) { return std::max(spread, own); });
  return blurred;
}

Image Whiten(const Image& difference, const Image& kernel) {
  Image filled = difference;
  std::ranges::transform(filled.pixels(), filled.pixels().begin(), ZeroIfMissing);
  return MissingWhere(Convolve(filled, kernel.width() / 2, [&](Position) { return kernel; }),
                      difference);
}

// Masking a saturated source that the reference cannot account for would hide a bright transient.
// Its clipped pixels are a lower limit, and stay.
void KeepNewSaturatedSources(MaskedImage& science, const MaskedImage& reference,
                             double explained_peak) {
  std::vector<float>& badness = science.badness.pixels();
  if (std::ranges::count(badness, kClipped) == 0) return;
  cv::Mat_<int> labels;
  const int count =
      cv::connectedComponents(cv::Mat(science.badness.height(), science.badness.width(), CV_32F,
                                      badness.data()) == kClipped,
                              labels);
  std::vector<float> now(count);
  std::vector<float> before(count);
  for (size_t i = 0; i < badness.size(); ++i) {
    if (badness[i] != kClipped) continue;
    const int label = labels[0][i];
    now[label] = std::max(now[label], science.pixels.pixels()[i]);
    before[label] = std::max(before[label], reference.pixels.pixels()[i]);
  }
  for (size_t i = 0; i < badness.size(); ++i) {
    if (badness[i] == kClipped && before[labels[0][i]] < explained_peak * now[labels[0][i]])
      badness[i] = 0;
  }
}

}  // namespace

Image AlignedReference(const Exposure& reference, const Transform& to_reference, int width,
                       int height) {
  const Noise noise = MeasureNoise(reference.image, reference.found);
  const Image filled = MakeMasked(reference.image, noise, {}, 0).pixels;
  Image aligned(width, height);
  std::vector<Position> row(width);
  for (int y = 0; y < height; ++y) {
    to_reference.MapRow({1, y + 1.0}, row);
    InterpolateRow(filled, row, &aligned(0, y));
    for (int x = 0; x < width; ++x) {
      aligned(x, y) =
          reference.image.Covers(row[x]) ? aligned(x, y) * noise.sigma + noise.sky : kMissing;
    }
  }
  return aligned;
}

absl::StatusOr<Subtraction> Subtraction::Fit(const Exposure& science, const Exposure& reference,
                                             const Alignment& alignment, int threads) {
  const int width = science.image.width();
  const int height = science.image.height();
  Subtraction self;
  self.noise_ = MeasureNoise(science.image, science.found);
  if (std::ranges::count(science.image.pixels(), self.noise_.sky) >
      0.6 * science.image.pixels().size()) {
    return Invalid(
        "the subtraction failed: most of the frame's pixels have one value, so rounding "
        "or clipping hides its sky and its noise");
  }
  self.saturation_ = science.found.saturation;
  const Noise noise = MeasureNoise(reference.image, reference.found);
  const Seeing seeing = CompareSeeing(alignment);
  const int radius =
      std::clamp<int>(std::ceil(2.5 * std::max(seeing.science, seeing.reference)), 7, 40);

  // With a margin, the kernel finds the reference's own pixels beyond the science frame's edge.
  // Spikes would pull the kernel towards 0. The science frame's come back in the difference.
  const double zoom = alignment.to_reference.Scale();
  MaskedImage ours;
  MaskedImage theirs;
  ParallelFor(2, threads, [&](size_t i) {
    if (i == 0) {
      ours = WithoutSpikes(MakeMasked(science.image, self.noise_, self.saturation_, radius),
                           seeing.science);
    } else {
      theirs = WithoutSpikes(MakeMasked(reference.image, noise, reference.found.saturation, 0),
                             seeing.reference * zoom);
    }
  });
  theirs = Resample(theirs, alignment.to_reference, width, height, radius, threads);
  std::vector<Position> stars = ChooseKernelStars(alignment, width, height);
  for (Position& star : stars) star = {star.x + radius, star.y + radius};
  self.convolves_science_ = seeing.science < kClearlySharper * seeing.reference;
  const KernelProblem::Side now{ours, seeing.science, self.noise_.gain * self.noise_.sigma,
                                CompareFluxes(alignment) / self.noise_.sigma};
  const KernelProblem::Side before{theirs, seeing.reference, noise.gain * noise.sigma,
                                   1 / (noise.sigma * zoom * zoom)};
  RB_ASSIGN_OR_RETURN(self.fit_,
                      FitKernel({self.convolves_science_ ? now : before,
                                 self.convolves_science_ ? before : now, radius, stars}));
  // Where the reference is the blurrier frame, its peaks understate the science frame's.
  self.explained_peak_ = 0.8 * std::min(std::pow(seeing.science / seeing.reference, 2), 1.0);
  const MatchingKernel& kernel = self.fit_.kernel;
  const Image central = kernel.At(kernel.box.centre());
  if (!(Sum(central) > 0)) {
    return Invalid("the subtraction failed: no kernel turns one frame's stars into the other's");
  }
  if (self.fit_.chi2 < 0.01) {
    return Invalid("there is nothing to subtract: the frame and the reference are one exposure");
  }
  const double scale = self.convolves_science_ ? 1 / Sum(central) : Sum(central);
  self.flux_ratio_ = scale * self.noise_.sigma / noise.sigma / (zoom * zoom);

  if (!self.convolves_science_) {
    self.matched_ =
        Blur(theirs, kernel.radius, [&](Position at) { return kernel.At(at); }, threads);
    return self;
  }
  // The kernel's sum moves to the reference, so that the science frame keeps its flux.
  theirs.pixels =
      Convolve(theirs.pixels, 0, [&](Position at) { return Image(1, 1, 1 / Sum(kernel.At(at))); });
  self.matched_ = std::move(theirs);
  self.whitening_ = DecorrelationKernel(Normalised(central), scale);
  return self;
}

Image Subtraction::Difference(const Image& science, Masking masking) const {
  const MatchingKernel& kernel = fit_.kernel;
  const int margin = kernel.radius;
  MaskedImage ours = MakeMasked(science, noise_, saturation_, margin);
  KeepNewSaturatedSources(ours, matched_, explained_peak_);
  if (convolves_science_) {
    ours = Blur(ours, kernel.radius, [&](Position at) { return Normalised(kernel.At(at)); });
  }
  Image difference(science.width(), science.height(), kMissing);
  for (int y = margin; y < science.height() + margin; ++y) {
    for (int x = margin; x < science.width() + margin; ++x) {
      const bool masked = masking == Masking::kSpoilt
                              ? MaskedImage::IsSpoilt(ours.badness(x, y) + matched_.badness(x, y))
                              : std::isnan(science(x - margin, y - margin));
      if (masked) continue;
      difference(x - margin, y - margin) =
          (ours.pixels(x, y) - matched_.pixels(x, y)) * noise_.sigma;
    }
  }
  // Only a blank difference has no background, and detection names that.
  if (const absl::StatusOr<Background> background = EstimateBackground(difference);
      background.ok()) {
    for (int y = 0; y < difference.height(); ++y) {
      background->level.SubtractFrom(std::span(&difference(0, y), difference.width()), y);
    }
  }
  if (!convolves_science_) return difference;
  return Whiten(difference, whitening_);
}

Image Subtraction::Response(const Image& source, Position position) const {
  if (!convolves_science_) return source;
  const int radius = fit_.kernel.radius;
  const auto kernel_at = [&](Position) {
    return Normalised(fit_.kernel.At({position.x + radius, position.y + radius}));
  };
  return Whiten(Convolve(source, radius, kernel_at), whitening_);
}

}  // namespace rbserve
