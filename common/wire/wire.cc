#include "common/wire/wire.h"

#include <cstring>

#include "common/base/bytes.h"
#include "common/base/status.h"
#include "common/formats/cutout.h"
#include "common/image/limits.h"

namespace rbserve {
namespace {

const v1::Stamp& StampOf(const v1::Candidate& wire, Plane plane) {
  if (plane == Plane::kScience) return wire.science();
  return plane == Plane::kReference ? wire.reference() : wire.difference();
}

v1::Stamp& MutableStampOf(v1::Candidate& wire, Plane plane) {
  if (plane == Plane::kScience) return *wire.mutable_science();
  return plane == Plane::kReference ? *wire.mutable_reference() : *wire.mutable_difference();
}

absl::StatusOr<Image> ImageFromWire(const v1::Pixels& pixels) {
  RB_RETURN_IF_ERROR(CheckStampSize(pixels.width(), pixels.height()));
  const size_t bytes = sizeof(float) * pixels.width() * pixels.height();
  if (pixels.data().size() != bytes) {
    return Invalid("the data are ", pixels.data().size(), " bytes, but ", pixels.width(), "×",
                   pixels.height(), " float32 pixels are ", bytes);
  }
  Image image(pixels.width(), pixels.height());
  std::memcpy(image.pixels().data(), pixels.data().data(), bytes);
  return image;
}

}  // namespace

v1::Candidate CandidateToWire(const Candidate& candidate, absl::Span<const Plane> planes) {
  v1::Candidate wire;
  for (const Plane plane : planes) {
    const Image& image = candidate[plane];
    if (image.empty()) continue;
    v1::Pixels& pixels = *MutableStampOf(wire, plane).mutable_pixels();
    pixels.set_width(image.width());
    pixels.set_height(image.height());
    pixels.set_data(AsBytes(image.pixels()));
  }
  if (candidate.position) {
    wire.mutable_position()->set_x(candidate.position->x);
    wire.mutable_position()->set_y(candidate.position->y);
  }
  wire.set_difference_is_dip(candidate.difference_is_dip);
  return wire;
}

absl::StatusOr<Candidate> CandidateFromWire(const v1::Candidate& wire,
                                            absl::Span<const Plane> planes) {
  Candidate candidate{.difference_is_dip = wire.difference_is_dip()};
  if (wire.has_position()) candidate.position = {wire.position().x(), wire.position().y()};
  for (const Plane plane : planes) {
    const v1::Stamp& stamp = StampOf(wire, plane);
    if (stamp.has_pixels()) {
      RB_ASSIGN_OR_RETURN(candidate[plane], About(PlaneName(plane), ImageFromWire(stamp.pixels())));
    } else if (stamp.has_fits()) {
      RB_ASSIGN_OR_RETURN(Cutout cutout, About(PlaneName(plane), ParseCutout(stamp.fits())));
      candidate[plane] = std::move(cutout.image);
      if (wire.has_position() || !cutout.is_rubins || !cutout.reference_pixel) continue;
      RB_RETURN_IF_ERROR(PlaceSource(*cutout.reference_pixel, candidate.position));
    }
  }
  return candidate;
}

size_t InflatedSize(const v1::Candidate& wire) {
  size_t size = wire.ByteSizeLong();
  for (const Plane plane : kAllPlanes) {
    const std::string& fits = StampOf(wire, plane).fits();
    size += std::max(InflatedSize(fits), fits.size()) - fits.size();
  }
  return size;
}

}  // namespace rbserve
