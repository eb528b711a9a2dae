#include "common/image/input.h"

#include <algorithm>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/image/missing.h"

namespace rbserve {
namespace {

absl::StatusOr<Position> LocateSource(const Candidate& candidate, const Image& stamp) {
  if (!candidate.position) {
    if (stamp.width() != stamp.height()) {
      return Invalid("the stamp is ", SizeText(stamp),
                     ", so it was probably cut off and its middle is not the source; give the "
                     "source's position");
    }
    return Middle(stamp);
  }
  const auto [x, y] = *candidate.position;
  // Written so that NaN fails.
  if (x >= 0.5 && x < stamp.width() + 0.5 && y >= 0.5 && y < stamp.height() + 0.5) {
    return *candidate.position;
  }
  return Invalid("the position ", x, ", ", y, " is not on the ", SizeText(stamp),
                 " stamp, whose first pixel is 1, 1");
}

absl::Status CheckScorable(const Image& crop, std::string_view name) {
  const float centre = crop(crop.width() / 2, crop.height() / 2);
  if (std::isnan(centre)) {
    const bool blank = PresentPixels(crop).empty();
    return Invalid("the ", name, " stamp",
                   blank ? " has only missing pixels" : "'s centre is a missing pixel");
  }
  if (IsConstant(crop)) return Invalid("the ", name, " stamp is constant");
  return absl::OkStatus();
}

// Whether a whole outer row or column is missing.
bool RunsOffEdge(const Image& crop) {
  const int last = crop.width() - 1;
  const auto blank = [&](int x, int y, int dx, int dy) {
    for (int i = 0; i <= last; ++i) {
      if (!std::isnan(crop(x + i * dx, y + i * dy))) return false;
    }
    return true;
  };
  return blank(0, 0, 1, 0) || blank(0, last, 1, 0) || blank(0, 0, 0, 1) || blank(last, 0, 0, 1);
}

// Whether the central 3×3 pixels average more than 3 sigma below the sky.
bool IsDeepDip(const Image& crop) {
  const std::vector<float> core = PresentPixels(Crop(crop, Middle(crop), 3));
  double level = 0;
  for (const float pixel : core) level += double{pixel} / core.size();
  // Spares most stamps two medians.
  const auto above = std::ranges::count_if(crop.pixels(), [&](float p) { return p > level; });
  const auto below = std::ranges::count_if(crop.pixels(), [&](float p) { return p < level; });
  if (above <= below) return false;
  const std::vector<float> present = PresentPixels(crop);
  const double sky = Median(present);
  return level < sky - 3 * RobustSigma(present, sky);
}

// In double, because the squares of values near 1e30 or 1e-25 do not fit a float.
void ScaleSignedLog(const Image& crop, int side, absl::Span<float> out) {
  const std::vector<float>& pixels = crop.pixels();
  const double median = Median(PresentPixels(crop));
  const auto excess = [&](float pixel) { return std::isnan(pixel) ? 0 : pixel - median; };
  double sum = 0;
  double squares = 0;
  for (const float pixel : pixels) {
    sum += excess(pixel);
    squares += excess(pixel) * excess(pixel);
  }
  const double mean = sum / pixels.size();
  const double sigma = std::sqrt(squares / pixels.size() - mean * mean);
  const int margin = (crop.width() - side) / 2;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const float deviation = excess(crop(margin + x, margin + y)) / sigma;
      out[y * side + x] = std::copysign(std::log10(1 + std::abs(deviation)), deviation);
    }
  }
}

void CopyMiddle(const Image& crop, int side, absl::Span<float> out) {
  std::ranges::copy(Crop(crop, Middle(crop), side).pixels(), out.begin());
}

void ScaleAsinh(const Image& crop, int side, absl::Span<float> out) {
  // Far past any real contrast, and its square still fits a float.
  constexpr double kLargest = 1e9;
  const auto [level, sigma] = SkyOf(crop);
  CopyMiddle(crop, side, out);
  for (float& pixel : out) {
    const double excess = std::isnan(pixel) || sigma == 0 ? 0 : (pixel - level) / sigma;
    const float size = std::min(std::abs(excess), kLargest);
    // std::asinh takes three times as long.
    pixel = std::copysign(std::log(size + std::sqrt(size * size + 1)), excess);
  }
}

struct ScalingRule {
  std::string_view name;
  // Writes the middle `side` × `side` pixels.
  void (*apply)(const Image& crop, int side, absl::Span<float> out);
};

// In the order of `Scaling`. Manifests store the names.
constexpr std::array kScalings = {ScalingRule{"signed-log", ScaleSignedLog},
                                  ScalingRule{"asinh", ScaleAsinh},
                                  ScalingRule{"none", CopyMiddle}};

}  // namespace

Sky SkyOf(const Image& stamp) {
  const std::vector<float> present = PresentPixels(stamp);
  if (present.empty()) return {};
  Sky sky{.level = Median(present)};
  sky.sigma = RobustSigma(present, sky.level);
  if (sky.sigma > 0) return sky;
  constexpr double kSigmaOverMeanDeviation = 1.2533;
  for (const float pixel : present) {
    sky.sigma += kSigmaOverMeanDeviation * std::abs(pixel - sky.level) / present.size();
  }
  return sky;
}

std::string_view ScalingName(Scaling scaling) { return kScalings[static_cast<int>(scaling)].name; }

absl::StatusOr<Scaling> ParseScaling(std::string_view name) {
  const auto rule = std::ranges::find(kScalings, name, &ScalingRule::name);
  if (rule == kScalings.end()) return Invalid("this release knows no scaling \"", name, "\"");
  return static_cast<Scaling>(rule - kScalings.begin());
}

absl::StatusOr<Image> CropToSource(const Candidate& candidate, Plane plane, Plane like, int size) {
  Image stamp = candidate[plane];
  if (!stamp.SameSize(candidate[like])) {
    return Invalid("the ", PlaneName(plane), " stamp is ", SizeText(stamp), " but the ",
                   PlaneName(like), " stamp is ", SizeText(candidate[like]));
  }
  RB_ASSIGN_OR_RETURN(const Position source, LocateSource(candidate, stamp));
  MarkMissing(stamp);  // Before the crop, which could leave too little of a strip to know it by.
  return Crop(stamp, source, size);
}

absl::StatusOr<View> CropToView(const Candidate& candidate, const InputSpec& spec) {
  View view;
  bool dip = false;
  for (const Plane plane : spec.planes) {
    const std::string_view name = PlaneName(plane);
    if (candidate[plane].empty()) {
      return Invalid("the model needs a ", name, " stamp, and there is none");
    }
    RB_ASSIGN_OR_RETURN(Image crop, CropToSource(candidate, plane, spec.planes.front(), spec.size));
    RB_RETURN_IF_ERROR(CheckScorable(crop, name));
    if (plane == Plane::kDifference) {
      if (candidate.difference_is_dip) crop = Negated(std::move(crop));
      dip = IsDeepDip(crop);
    }
    view.planes.push_back(std::move(crop));
  }
  if (std::ranges::any_of(view.planes, RunsOffEdge)) view.flags.emplace_back("edge");
  if (dip) view.flags.emplace_back("dip");
  return view;
}

void AppendInput(const View& view, const InputSpec& spec, Batch& batch) {
  const absl::Span<float> row = batch.AddRow();
  const size_t area = spec.RowSide() * spec.RowSide();
  for (size_t i = 0; i < view.planes.size(); ++i) {
    kScalings[static_cast<int>(spec.scaling)].apply(view.planes[i], spec.RowSide(),
                                                    row.subspan(i * area, area));
  }
}

}  // namespace rbserve
