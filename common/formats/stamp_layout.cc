#include "common/formats/stamp_layout.h"

#include "absl/strings/str_join.h"
#include "common/base/status.h"
#include "common/image/limits.h"

namespace rbserve {
namespace {

// No survey cuts stamps so large, and scoring the middle of a frame would mean nothing.
constexpr int kSmallestFrameSide = 256;

}  // namespace

absl::StatusOr<std::vector<Plane>> ChoosePlanes(int64_t count, const std::vector<Plane>& named) {
  if (!named.empty()) {
    if (std::ssize(named) == count) return named;
    return Invalid("--planes names ", named.size(), " but each candidate has ", count);
  }
  if (count == 1) return std::vector{Plane::kDifference};
  if (count == 3) return std::vector(kAllPlanes.begin(), kAllPlanes.end());
  return Invalid("each candidate has ", count, " planes; name them with --planes");
}

absl::Status CheckNoFrame(int64_t width, int64_t height, int largest_side) {
  if (std::max(width, height) <= largest_side) return absl::OkStatus();
  return Invalid("at ", width, "×", height,
                 " this is a whole frame, not a stamp; use rb-client scan (--position makes a "
                 "stamp of an image of up to ",
                 kMaxStampSide, " pixels a side)");
}

std::string StampLayout::Id(const std::string& file, int64_t row) const {
  return has_rows ? absl::StrCat(file, ":", row) : file;
}

absl::StatusOr<StampLayout> StampLayout::Infer(std::vector<int64_t> shape,
                                               const StampOptions& options) {
  const std::vector<Plane>& named = options.planes;
  const std::string described = absl::StrCat("the array is ", absl::StrJoin(shape, "×"));
  if (shape.size() < 2 || shape.size() > 4) {
    return Invalid(described, ", but stamps are H×W, N×H×W, N×3×H×W or N×H×W×3");
  }
  if (shape.size() == 2) {
    RB_RETURN_IF_ERROR(CheckNoFrame(shape[1], shape[0],
                                    options.position ? kMaxStampSide : kSmallestFrameSide - 1));
  }
  StampLayout layout;
  // No stamp is three pixels wide, so a last axis that short holds planes.
  layout.planes_last = shape.size() > 2 && shape.back() <= 3;
  if (shape.size() == 3 && !layout.planes_last && shape[0] == 3 && named.empty()) {
    return Invalid(described,
                   ", which may be one triplet or three stamps; say which with --planes "
                   "science,reference,difference or --planes difference");
  }
  const bool has_planes =
      shape.size() == 4 || layout.planes_last || (shape.size() == 3 && named.size() > 1);
  layout.has_rows = shape.size() == (has_planes ? 4 : 3);
  if (layout.has_rows) {
    layout.rows = shape.front();
    shape.erase(shape.begin());
  }
  int64_t planes = 1;
  if (has_planes) {
    const auto axis = layout.planes_last ? shape.end() - 1 : shape.begin();
    planes = *axis;
    shape.erase(axis);
  }
  if (planes > 3) return Invalid(described, ", but a candidate has at most 3 planes");
  if (layout.rows == 0) return Invalid(described, ", so it holds no stamps");
  RB_ASSIGN_OR_RETURN(layout.planes, ChoosePlanes(planes, named));
  if (planes == 1 && named.empty()) layout.planes = {options.lone_plane};
  RB_RETURN_IF_ERROR(CheckStampSize(shape[1], shape[0]));
  layout.height = shape[0];
  layout.width = shape[1];
  return layout;
}

Candidate StampLayout::Unpack(absl::Span<const float> values) const {
  Candidate candidate;
  const size_t area = width * height;
  for (size_t p = 0; p < planes.size(); ++p) {
    Image stamp(width, height);
    for (size_t i = 0; i < area; ++i) {
      stamp.pixels()[i] = values[planes_last ? i * planes.size() + p : p * area + i];
    }
    candidate[planes[p]] = std::move(stamp);
  }
  return candidate;
}

}  // namespace rbserve
