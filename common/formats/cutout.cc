#include "common/formats/cutout.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "common/base/status.h"
#include "common/formats/fits_header.h"
#include "common/formats/image_hdu.h"
#include "common/formats/inflate.h"
#include "common/image/limits.h"

namespace rbserve {
namespace {

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

// gzip ends with the size of its contents.
size_t ClaimedSize(std::string_view gzip) {
  uint32_t size = 0;
  if (gzip.size() >= sizeof(size)) std::memcpy(&size, gzip.end() - sizeof(size), sizeof(size));
  return size;
}

absl::StatusOr<std::string> Gunzip(std::string_view gzip) {
  constexpr size_t kBestRatio = 1032;  // Of deflate.
  const size_t claimed = ClaimedSize(gzip);
  if (claimed <= kMaxCutoutBytes) {
    absl::StatusOr<std::string> bytes = Inflate(gzip, Wrapper::kGzip, claimed);
    if (bytes.ok() && bytes->size() == claimed) return bytes;
  } else if (claimed <= kBestRatio * gzip.size()) {
    return Invalid("the cutout inflates to ", claimed, " bytes but the limit is ", kMaxCutoutBytes);
  }
  return Invalid("the cutout's gzip data are cut off, damaged or in several parts");
}

struct Hdu {
  FitsHeader header;
  std::string_view data;
};

// Leaves in `bytes` what follows them.
absl::StatusOr<std::vector<Hdu>> SplitHdus(std::string_view& bytes) {
  if (!bytes.starts_with("SIMPLE")) return Invalid("the cutout is not a FITS file");
  std::vector<Hdu> hdus;
  do {
    RB_ASSIGN_OR_RETURN(FitsHeader header, FitsHeader::Parse(bytes));
    const size_t size = header.data_bytes();
    bytes.remove_prefix(std::min(header.size(), bytes.size()));
    if (size > bytes.size()) {
      if (header.IsImage())
        RB_RETURN_IF_ERROR(CheckStampSize(header.shape()[0], header.shape()[1]));
      return Invalid("the cutout is cut off: it has ", bytes.size(),
                     " bytes of data but its header calls for ", size);
    }
    hdus.push_back({std::move(header), bytes.substr(0, size)});
    bytes.remove_prefix(std::min<size_t>(WholeBlocks(size), bytes.size()));
  } while (bytes.starts_with("XTENSION"));
  return hdus;
}

absl::StatusOr<ImageHdu> ChooseImage(const std::vector<Hdu>& hdus) {
  std::vector<ImageHdu> images;
  for (size_t i = 0; i < hdus.size(); ++i) {
    const FitsHeader& header = hdus[i].header;
    if (header.Text("ZIMAGE") == "T" && images.empty()) {
      return Invalid("the cutout is tile-compressed; send it plain or gzipped");
    }
    if (!header.IsImage()) continue;
    images.push_back(ImageHdu::Of(i, header.Text("EXTNAME").value_or(""), header.shape()));
  }
  if (images.empty()) return Invalid("the cutout holds no image");
  images = DataImages(images);
  // A survey may add extensions to its primary image whose names we have yet to learn.
  const auto is_addition = [](const ImageHdu& hdu) { return !hdu.name.empty() && !hdu.plane(); };
  if (images.size() > 1 &&
      (images[0].index > 0 || !std::all_of(images.begin() + 1, images.end(), is_addition))) {
    return Invalid("the cutout holds ", images.size(), " images, and a stamp is one");
  }
  if (images[0].slices() > 1) return Invalid("the cutout is a cube, and a stamp is one image");
  return images[0];
}

struct Linear {
  double scale;
  double zero;
  std::optional<double> blank;
};

template <typename T>
void Convert(std::string_view data, const Linear& physical, Image& image) {
  const char* next = data.data();
  for (float& pixel : image.pixels()) {
    std::array<char, sizeof(T)> native;
    std::reverse_copy(next, next + sizeof(T), native.begin());
    next += sizeof(T);
    const double stored = std::bit_cast<T>(native);
    const bool blank = std::is_integral_v<T> && stored == physical.blank;
    pixel = blank ? kMissing : stored * physical.scale + physical.zero;
  }
}

absl::StatusOr<Image> ReadPixels(const Hdu& hdu, int64_t width, int64_t height) {
  RB_RETURN_IF_ERROR(CheckStampSize(width, height));
  RB_ASSIGN_OR_RETURN(const auto scale, hdu.header.Number("BSCALE"));
  RB_ASSIGN_OR_RETURN(const auto zero, hdu.header.Number("BZERO"));
  const int bitpix = hdu.header.bitpix();
  Linear physical{scale.value_or(1), zero.value_or(0)};
  if (bitpix > 0) {
    RB_ASSIGN_OR_RETURN(physical.blank, hdu.header.Number("BLANK"));
  }
  Image image(width, height);
  const auto convert = bitpix == 8     ? Convert<uint8_t>
                       : bitpix == 16  ? Convert<int16_t>
                       : bitpix == 32  ? Convert<int32_t>
                       : bitpix == 64  ? Convert<int64_t>
                       : bitpix == -32 ? Convert<float>
                                       : Convert<double>;
  convert(hdu.data, physical, image);
  return image;
}

}  // namespace

absl::StatusOr<Cutout> ParseCutout(std::string_view bytes) {
  std::string inflated;
  if (IsGzip(bytes)) {
    RB_ASSIGN_OR_RETURN(inflated, Gunzip(bytes));
    bytes = inflated;
  } else if (bytes.size() > kMaxCutoutBytes) {
    return Invalid("the cutout has ", bytes.size(), " bytes but the limit is ", kMaxCutoutBytes);
  }
  RB_ASSIGN_OR_RETURN(const std::vector<Hdu> hdus, SplitHdus(bytes));
  RB_ASSIGN_OR_RETURN(const ImageHdu chosen, ChooseImage(hdus));
  const Hdu& hdu = hdus[chosen.index];
  Cutout cutout{.is_rubins = hdu.header.Text(kRubinCard).has_value(),
                .has_stray_bytes = !bytes.empty()};
  RB_ASSIGN_OR_RETURN(cutout.image, ReadPixels(hdu, chosen.width(), chosen.height()));
  const auto x = hdu.header.Number("CRPIX1").value_or(std::nullopt);
  const auto y = hdu.header.Number("CRPIX2").value_or(std::nullopt);
  if (x && y) cutout.reference_pixel = {*x, *y};
  return cutout;
}

absl::Status PlaceSource(Position at, std::optional<Position>& source) {
  if (source && Distance(at, *source) > 0.5) {
    return Invalid("the cutouts are not aligned: the source is at ", source->x, ", ", source->y,
                   " in one and at ", at.x, ", ", at.y, " in another");
  }
  source = at;
  return absl::OkStatus();
}

size_t InflatedSize(std::string_view bytes) {
  return IsGzip(bytes) && ClaimedSize(bytes) <= kMaxCutoutBytes ? ClaimedSize(bytes) : bytes.size();
}

}  // namespace rbserve
