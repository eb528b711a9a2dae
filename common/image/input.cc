#include "common/image/input.h"

#include <algorithm>

#include "common/base/statistics.h"
#include "common/base/status.h"
#include "common/base/vectorised.h"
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
  if (stamp.Holds(*candidate.position)) return *candidate.position;
  const auto [x, y] = *candidate.position;
  return Invalid("the position ", x, ", ", y, " is not on the ", SizeText(stamp),
                 " stamp, whose first pixel is 1, 1");
}

absl::Status CheckVaries(const Image& stamp, std::string_view name) {
  if (!IsConstant(stamp)) return absl::OkStatus();
  return Invalid("the ", name, " stamp",
                 PresentPixels(stamp).empty() ? " has only missing pixels" : " is constant");
}

absl::Status CheckScorable(const Image& crop, std::string_view name) {
  if (std::isnan(crop(crop.width() / 2, crop.height() / 2)) && !PresentPixels(crop).empty()) {
    return Invalid("the ", name, " stamp's centre is a missing pixel");
  }
  return CheckVaries(crop, name);
}

// Whether a whole outer row or column is missing.
bool RunsOffEdge(const Image& crop) {
  if (crop.empty()) return false;
  const int last = crop.width() - 1;
  const auto blank = [&](int x, int y, int dx, int dy) {
    for (int i = 0; i <= last; ++i) {
      if (!std::isnan(crop(x + i * dx, y + i * dy))) return false;
    }
    return true;
  };
  return blank(0, 0, 1, 0) || blank(0, last, 1, 0) || blank(0, 0, 0, 1) || blank(last, 0, 0, 1);
}

RB_VECTORISED bool MostlyAtOrAbove(const Image& image, float level) {
  int lead = 0;
  for (const float pixel : image.pixels()) lead += (pixel >= level) - (pixel < level);
  return lead > 0;
}

// The first pixel and the length of what a model of `size` sees on one axis, if it pads for itself.
std::pair<int, int> Window(int length, double source, int size) {
  if (length <= size) return {0, length};
  const int first = NearestIndex(source) - size / 2;
  return {std::max(first, 0), std::min(first + size, length) - std::max(first, 0)};
}

absl::StatusOr<Image> MarkedStamp(const Candidate& candidate, Plane plane, Plane like) {
  Image stamp = candidate[plane];
  if (!stamp.SameSize(candidate[like])) {
    return Invalid("the ", PlaneName(plane), " stamp is ", SizeText(stamp), " but the ",
                   PlaneName(like), " stamp is ", SizeText(candidate[like]));
  }
  MarkMissing(stamp);  // Before the crop, which could leave too little of a strip to know it by.
  return stamp;
}

RB_VECTORISED void RestoreLargest(const std::vector<float>& raw, std::vector<float>& marked) {
  std::transform(raw.begin(), raw.end(), marked.begin(), marked.begin(),
                 [](float before, float after) { return IsLargestFloat(before) ? before : after; });
}

// What braai takes: the whole stamp or, of a larger one, what a survey's cutout would have held.
absl::StatusOr<Image> WholeStamp(const Candidate& candidate, Plane plane, const InputSpec& spec) {
  RB_ASSIGN_OR_RETURN(Image stamp, MarkedStamp(candidate, plane, spec.planes.front()));
  RB_RETURN_IF_ERROR(CheckVaries(stamp, PlaneName(plane)));
  // braai does not know this fill, and its scores depend on that.
  RestoreLargest(candidate[plane].pixels(), stamp.pixels());
  if (std::max(stamp.width(), stamp.height()) <= spec.size) return stamp;
  RB_ASSIGN_OR_RETURN(const Position source, LocateSource(candidate, stamp));
  const auto [left, width] = Window(stamp.width(), source.x, spec.size);
  const auto [bottom, height] = Window(stamp.height(), source.y, spec.size);
  Image window(width, height);
  for (int y = 0; y < height; ++y) std::copy_n(&stamp(left, bottom + y), width, &window(0, y));
  RB_RETURN_IF_ERROR(CheckVaries(window, PlaneName(plane)));
  return window;
}

// braai pads a small stamp on its high sides, which is right only for one that a chip's edge cut
// off. Its source is then as far from the other side as in a whole stamp.
absl::Status CheckCutOffAtEdge(const Image& stamp, std::optional<Position> source, int size) {
  const int middle = size / 2 + 1;
  const auto fits = [&](int length, std::optional<double> at) {
    if (length >= size) return true;
    if (!at) return length >= middle && stamp.width() != stamp.height();
    return length >= middle - 1 &&
           std::min(std::abs(*at - middle), std::abs(length + 1 - *at - middle)) <= 1.5;
  };
  if (fits(stamp.width(), source ? std::optional(source->x) : std::nullopt) &&
      fits(stamp.height(), source ? std::optional(source->y) : std::nullopt)) {
    return absl::OkStatus();
  }
  return Invalid("the stamp is ", SizeText(stamp), " but the model needs ", size, "×", size,
                 ", or such a stamp that a chip's edge has cut off");
}

// A stamp that is cut off, and has no position, has no centre to check.
absl::StatusOr<View> UnplacedView(const Candidate& candidate, const InputSpec& spec) {
  View view{.flags = {"edge"}};
  for (const Plane plane : spec.planes) {
    RB_ASSIGN_OR_RETURN(Image stamp, WholeStamp(candidate, plane, spec));
    view.planes.push_back(Upright(std::move(stamp), plane, candidate));
  }
  return view;
}

absl::StatusOr<View> CentredView(const Candidate& candidate, const InputSpec& spec) {
  const Plane like = spec.IsMasked() ? Plane::kDifference : spec.planes.front();
  View view;
  bool dip = false;
  for (const Plane plane : spec.planes) {
    Image crop;
    if (!candidate[plane].empty()) {
      RB_ASSIGN_OR_RETURN(crop, CropToSource(candidate, plane, like, spec.size));
    }
    if (!spec.CanLack(plane)) {
      RB_RETURN_IF_ERROR(CheckScorable(crop, PlaneName(plane)));
    } else if (IsConstant(crop)) {
      crop = {};
      view.flags.push_back(absl::StrCat("no_", PlaneName(plane)));
    }
    view.planes.push_back(Upright(std::move(crop), plane, candidate));
    if (plane == Plane::kDifference) dip = IsDeepDip(view.planes.back());
  }
  if (std::ranges::any_of(view.planes, RunsOffEdge)) view.flags.emplace_back("edge");
  if (dip) view.flags.emplace_back("dip");
  return view;
}

RB_VECTORISED void MapMissing(const Image& crop, int side, absl::Span<float> map) {
  Scale(crop, Scaling::kNone, side, map);
  for (float& pixel : map) pixel = std::isnan(pixel) ? 1.0F : 0.0F;
}

void ScaleMasked(const View& view, const InputSpec& spec, absl::Span<float> row) {
  const int side = spec.RowSide();
  const size_t area = side * side;
  const absl::Span<float> masks = row.last(row.size() / 2);
  std::ranges::fill(masks, 1);
  for (size_t i = 0; i < view.planes.size(); ++i) {
    const Image& crop = view.planes[i];
    if (crop.empty()) continue;
    const size_t start = static_cast<size_t>(spec.planes[i]) * area;
    Scale(crop, spec.scaling, side, row.subspan(start, area));
    MapMissing(crop, side, masks.subspan(start, area));
  }
}

}  // namespace

bool IsDeepDip(const Image& crop) {
  const std::vector<float> core = PresentPixels(Crop(crop, Middle(crop), 3));
  double level = 0;
  for (const float pixel : core) level += double{pixel} / core.size();
  // Spares most stamps two medians.
  if (!MostlyAtOrAbove(crop, level)) return false;
  const std::vector<float> present = PresentPixels(crop);
  const double sky = Median(present);
  return level < sky - 3 * RobustSigma(present, sky);
}

Image Upright(Image stamp, Plane plane, const Candidate& candidate) {
  if (plane == Plane::kDifference && candidate.difference_is_dip) return Negated(std::move(stamp));
  return stamp;
}

absl::StatusOr<Image> CropToSource(const Candidate& candidate, Plane plane, Plane like, int size) {
  RB_ASSIGN_OR_RETURN(Image stamp, MarkedStamp(candidate, plane, like));
  RB_ASSIGN_OR_RETURN(const Position source, LocateSource(candidate, stamp));
  if (!candidate.position && stamp.width() == size) return stamp;
  return Crop(stamp, source, size);
}

absl::StatusOr<View> CropToView(const Candidate& candidate, const InputSpec& spec) {
  for (const Plane plane : spec.planes) {
    if (!candidate[plane].empty() || spec.CanLack(plane)) continue;
    return Invalid("the model needs a ", PlaneName(plane), " stamp, and there is none");
  }
  if (spec.scaling != Scaling::kBraai) return CentredView(candidate, spec);
  const Image& first = candidate[spec.planes.front()];
  RB_RETURN_IF_ERROR(CheckCutOffAtEdge(first, candidate.position, spec.size));
  if (!candidate.position && std::min(first.width(), first.height()) < spec.size) {
    return UnplacedView(candidate, spec);
  }
  // The same checks and flags as for any model, but other pixels.
  RB_ASSIGN_OR_RETURN(View view, CentredView(candidate, spec));
  RB_ASSIGN_OR_RETURN(View whole, UnplacedView(candidate, spec));
  view.planes = std::move(whole.planes);
  return view;
}

void AppendInput(const View& view, const InputSpec& spec, Batch& batch) {
  const absl::Span<float> row = batch.AddRow();
  if (spec.IsMasked()) return ScaleMasked(view, spec, row);
  const size_t area = spec.RowSide() * spec.RowSide();
  for (size_t i = 0; i < view.planes.size(); ++i) {
    Scale(view.planes[i], spec.scaling, spec.RowSide(), row.subspan(i * area, area));
  }
}

}  // namespace rbserve
