#include "common/image/asinh.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/image/asinh.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "hwy/contrib/algo/transform-inl.h"
#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace rbserve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Far past any real contrast, and its square still fits a float.
constexpr float kLargest = 1e9;

void Apply(float* pixels, size_t count, double level, double sigma) {
  // In double, because a sigma near 1e-40 has no inverse in a float. This loop vectorises itself.
  const double inverse = 1 / sigma;
  for (size_t i = 0; i < count; ++i) pixels[i] = (pixels[i] - level) * inverse;
  hn::Transform(hn::ScalableTag<float>(), pixels, count, [](auto d, auto excess) HWY_ATTR {
    const auto size =
        hn::Min(hn::Abs(hn::IfThenZeroElse(hn::IsNaN(excess), excess)), hn::Set(d, kLargest));
    const auto root = hn::Sqrt(hn::MulAdd(size, size, hn::Set(d, 1)));
    return hn::CopySignToAbs(hn::Log(d, hn::Add(size, root)), excess);
  });
}

}  // namespace
}  // namespace rbserve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rbserve {

HWY_EXPORT(Apply);

void AsinhInPlace(absl::Span<float> pixels, double level, double sigma) {
  HWY_DYNAMIC_DISPATCH(Apply)(pixels.data(), pixels.size(), level, sigma);
}

}  // namespace rbserve
#endif
