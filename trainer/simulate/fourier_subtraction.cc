#include "trainer/simulate/fourier_subtraction.h"

#include <algorithm>

#include "common/base/statistics.h"

namespace rbserve {
namespace {

using Complex = std::complex<float>;
using Spectrum = cv::Mat_<Complex>;

Spectrum Transformed(const cv::Mat& pixels) {
  Spectrum spectrum;
  cv::dft(pixels, spectrum, cv::DFT_COMPLEX_OUTPUT);
  return spectrum;
}

// Missing pixels count as sky, which leaves rings around a masked star as it does in real
// pipelines.
Spectrum OfFrame(const Image& image, cv::Size padded) {
  const float sky = Median(PresentPixels(image));
  cv::Mat_<float> pixels(padded, 0);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      if (!std::isnan(image(x, y))) pixels(y, x) = image(x, y) - sky;
    }
  }
  return Transformed(pixels);
}

Spectrum OfPsf(const Image& psf, cv::Size padded) {
  const int half = psf.width() / 2;
  cv::Mat_<float> pixels(padded, 0);
  for (int y = 0; y < psf.height(); ++y) {
    for (int x = 0; x < psf.width(); ++x) {
      pixels((y - half + padded.height) % padded.height,
             (x - half + padded.width) % padded.width) += psf(x, y);
    }
  }
  return Transformed(pixels);
}

// The kernel that turns `from` into `to`.
Complex Ratio(Complex to, Complex from, float damping) {
  const float floor = damping * damping;
  return to * std::conj(from) * (1 + floor) / (std::norm(from) + floor);
}

}  // namespace

FourierSubtraction::FourierSubtraction(Method method, const Image& reference, const Side& now,
                                       const Side& before, double damping)
    : reference_(reference),
      padded_(cv::getOptimalDFTSize(reference.width() + now.psf.width() / 2),
              cv::getOptimalDFTSize(reference.height() + now.psf.width() / 2)),
      science_filter_(OfPsf(now.psf, padded_)),
      filtered_reference_(OfFrame(reference, padded_)) {
  const Spectrum old_psf = OfPsf(before.psf, padded_);
  const bool blurs_science =
      std::ranges::max(now.psf.pixels()) > 1.15 * std::ranges::max(before.psf.pixels());
  const float variance = std::pow(now.noise, 2);
  const float old_variance = std::pow(before.noise, 2);
  const float floor = damping / 10;
  for (size_t i = 0; i < old_psf.total(); ++i) {
    const Complex psf = science_filter_[0][i];
    const Complex old = old_psf[0][i];
    Complex ours = old;
    Complex theirs = psf;
    if (method == Method::kZogy) {
      // Zackay, Ofek and Gal-Yam (2016), equation 13, in the science frame's units.
      ours += floor;
      theirs += floor;
      const float spread =
          std::sqrt((variance * std::norm(ours) + old_variance * std::norm(theirs)) /
                    (variance + old_variance)) +
          1e-12F;
      // Their phases are dropped together, so that noise stays where it was.
      const Complex unit = std::conj(ours) / (std::abs(ours) + 1e-12F);
      ours *= unit / spread;
      theirs *= unit / spread;
    } else if (method == Method::kOneKernel) {
      ours = blurs_science ? Ratio(old, psf, damping) : 1;
      theirs = blurs_science ? 1 : Ratio(psf, old, damping);
    }
    science_filter_[0][i] = ours;
    filtered_reference_[0][i] *= theirs;
  }
}

Image FourierSubtraction::Difference(const Image& science) const {
  Spectrum spectrum = OfFrame(science, padded_);
  cv::mulSpectrums(spectrum, science_filter_, spectrum, 0);
  spectrum -= filtered_reference_;
  cv::Mat_<float> pixels;
  cv::idft(spectrum, pixels, cv::DFT_REAL_OUTPUT | cv::DFT_SCALE);
  Image difference(science.width(), science.height(), kMissing);
  for (int y = 0; y < science.height(); ++y) {
    for (int x = 0; x < science.width(); ++x) {
      if (!std::isnan(science(x, y) + reference_(x, y))) difference(x, y) = pixels(y, x);
    }
  }
  return difference;
}

}  // namespace rbserve
