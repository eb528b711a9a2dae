#include "common/formats/fits_stamps.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/formats/cutout.h"
#include "common/formats/fits_images.h"
#include "common/formats/fits_quantisation.h"
#include "common/formats/frame.h"
#include "common/formats/stamp_layout.h"
#include "common/image/missing.h"

namespace rbserve {
namespace {

struct Part {
  int hdu = 0;
  StampLayout layout;
};

absl::StatusOr<Candidate> ReadRow(FitsFile& file, const std::vector<Part>& parts, int64_t row) {
  Candidate candidate;
  for (const auto& [hdu, layout] : parts) {
    std::vector<float> values(layout.RowSize());
    RB_RETURN_IF_ERROR(file.MoveTo(hdu));
    RB_RETURN_IF_ERROR(file.ReadPixels(row * values.size(), absl::MakeSpan(values)));
    Candidate part = layout.Unpack(values);
    int64_t slice = row * layout.planes.size();
    for (const Plane plane : layout.planes) {
      candidate[plane] = std::move(part[plane]);
      // With the planes interleaved, a tile is no part of one stamp.
      if (layout.planes_last) continue;
      RB_RETURN_IF_ERROR(MarkQuantisedFills(file, slice++, MarkMissing, candidate[plane]));
      UndoAsinhScaling(file, candidate[plane]);
    }
  }
  if (const auto x = file.Number("CRPIX1"), y = file.Number("CRPIX2");
      x && y && file.Number(kRubinCard)) {
    candidate.position = {*x, *y};
  }
  return candidate;
}

// The plane of each of several images: by their names, or else as --planes says.
absl::StatusOr<std::vector<Plane>> PlanesOfImages(const std::vector<ImageHdu>& images,
                                                  const std::vector<Plane>& named) {
  if (!named.empty()) return ChoosePlanes(images.size(), named);
  std::vector<Plane> planes;
  for (const ImageHdu& image : images) {
    if (!image.plane() || std::ranges::count(planes, *image.plane()) > 0) {
      return Invalid("the names of the file's ", images.size(), " images (", DescribeImages(images),
                     ") do not tell their planes; give their order with --planes, or choose one");
    }
    planes.push_back(*image.plane());
  }
  return planes;
}

absl::StatusOr<Part> MakePart(const ImageHdu& image, StampOptions options) {
  // "SCI" only says "the data", and difference images often carry it.
  if (options.planes.empty() && image.plane() && image.name != "SCI") {
    options.planes = {*image.plane()};
  }
  // An axis of length 1 tells one triplet (1×3×H×W) from three stamps (3×1×H×W).
  const std::vector<int64_t>& shape =
      image.slices() > 1 && image.stored_shape.size() == 4 ? image.stored_shape : image.shape;
  RB_ASSIGN_OR_RETURN(StampLayout layout,
                      StampLayout::Infer({shape.rbegin(), shape.rend()}, options));
  return Part{image.index, std::move(layout)};
}

}  // namespace

absl::Status ReadFitsStamps(const std::string& name, const StampOptions& options, RowSink sink) {
  const FitsName parsed = FitsName::Parse(name);
  const auto check = [&](int64_t width, int64_t height) {
    // A selector may mean another image than the first.
    if (!parsed.selectors.empty()) return CheckFrameSize(width, height);
    return CheckNoFrame(width, height, kMaxStampSide);
  };
  RB_ASSIGN_OR_RETURN(FitsFile file, FitsFile::Open(parsed.path, check));
  RB_ASSIGN_OR_RETURN(std::vector<ImageHdu> images, ListImages(file));
  if (parsed.selectors.size() > 1) return Invalid("a file of stamps takes one [selector]");
  if (parsed.selectors.empty()) {
    // --planes may be naming images beside SCI.
    std::vector<ImageHdu> named = images;
    std::erase_if(named, [](const ImageHdu& image) { return image.IsAuxiliary(); });
    images = named.size() > 1 && named.size() == options.planes.size() ? named : DataImages(images);
  } else {
    RB_ASSIGN_OR_RETURN(const ImageHdu selected, SelectImage(images, parsed.selectors[0]));
    images = {selected};
  }

  std::vector<Part> parts;
  if (images.size() == 1) {
    RB_ASSIGN_OR_RETURN(parts.emplace_back(), MakePart(images[0], options));
  } else {
    RB_ASSIGN_OR_RETURN(const std::vector<Plane> planes, PlanesOfImages(images, options.planes));
    for (size_t i = 0; i < images.size(); ++i) {
      RB_ASSIGN_OR_RETURN(parts.emplace_back(),
                          MakePart(images[i], {{planes[i]}, options.position}));
      if (parts[i].layout.rows != parts[0].layout.rows) {
        return Invalid("HDU ", parts[i].hdu, " holds ", parts[i].layout.rows, " stamps but HDU ",
                       parts[0].hdu, " holds ", parts[0].layout.rows);
      }
    }
  }
  const StampLayout& layout = parts[0].layout;
  for (int64_t row = 0; row < layout.rows; ++row)
    sink(layout.Id(name, row), ReadRow(file, parts, row));
  return absl::OkStatus();
}

}  // namespace rbserve
