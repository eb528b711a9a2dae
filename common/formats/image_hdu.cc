#include "common/formats/image_hdu.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {

ImageHdu ImageHdu::Of(int index, std::string_view name, std::vector<int64_t> stored_shape) {
  ImageHdu hdu{.index = index, .name = absl::AsciiStrToUpper(name), .shape = stored_shape};
  if (hdu.name == "COMPRESSED_IMAGE") hdu.name.clear();  // fpack's word for no name.
  for (size_t axis = hdu.shape.size(); axis-- > 0 && hdu.shape.size() > 2;) {
    if (hdu.shape[axis] == 1) hdu.shape.erase(hdu.shape.begin() + axis);
  }
  hdu.stored_shape = std::move(stored_shape);
  return hdu;
}

int64_t ImageHdu::slices() const {
  int64_t count = 1;
  for (size_t axis = 2; axis < shape.size(); ++axis) count *= shape[axis];
  return count;
}

std::optional<Plane> ImageHdu::plane() const {
  if (name == "SCI" || name == "SCIENCE" || name == "NEW") return Plane::kScience;
  if (name == "REF" || name == "REFERENCE" || name == "TEMPLATE") return Plane::kReference;
  if (name == "DIFF" || name == "DIFFERENCE" || name == "SUB") return Plane::kDifference;
  return std::nullopt;
}

bool ImageHdu::IsMask() const {
  static const RE2 kMask("(.*[_. -])?(MASK|MSK|DQ|DQMASK|BPM|FLAGS?|QUALITY)");
  return RE2::FullMatch(name, kMask);
}

bool ImageHdu::IsAuxiliary() const {
  static const RE2 kOther(
      "(.*[_. -])?(WEIGHTS?|WHT|WGT|ERR|ERROR|VAR|VARIANCE|IVAR|INVVAR|UNCERT|UNCERTAINTY|SIGMA|"
      "RMS|NOISE|CON|CTX|PSF|PSFIMAGE|BKG|BACKGROUND|WCSDVARR|D2IMARR)");
  return IsMask() || RE2::FullMatch(name, kOther);
}

std::vector<ImageHdu> DataImages(const std::vector<ImageHdu>& images) {
  std::vector<ImageHdu> data = images;
  std::erase_if(data, [](const ImageHdu& image) { return !image.plane(); });
  // With no other plane beside it, SCI only says "the data".
  if (!data.empty() && std::ranges::count(data, "SCI", &ImageHdu::name) == std::ssize(data)) {
    return data;
  }
  data = images;
  std::erase_if(data, [](const ImageHdu& image) { return image.IsAuxiliary(); });
  return data.empty() ? images : data;
}

absl::StatusOr<ImageHdu> SelectImage(const std::vector<ImageHdu>& images,
                                     const std::string& selector) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(absl::AsciiStrToUpper(selector), absl::MaxSplits(',', 1));
  const std::string_view name = absl::StripAsciiWhitespace(parts.first);
  std::vector<ImageHdu> matches;
  std::ranges::copy_if(images, std::back_inserter(matches), [&](const ImageHdu& image) {
    int number = 0;
    if (absl::SimpleAtoi(selector, &number)) return image.index == number;
    return image.name == name &&
           (parts.second.empty() ||
            (absl::SimpleAtoi(parts.second, &number) && image.version == number));
  });
  if (matches.size() == 1) return matches.front();
  return Invalid("[", selector, "] names ", matches.empty() ? "no image" : "several images",
                 "; the file has ", DescribeImages(images));
}

std::string DescribeImages(const std::vector<ImageHdu>& images) {
  constexpr size_t kMostShown = 8;
  std::string text;
  for (size_t i = 0; i < std::min(images.size(), kMostShown); ++i) {
    const ImageHdu& image = images[i];
    absl::StrAppend(&text, i > 0 ? ", [" : "[", image.index, "]");
    if (image.name.empty()) continue;
    const bool repeated = std::ranges::count(images, image.name, &ImageHdu::name) > 1;
    absl::StrAppend(&text, " or [", image.name, repeated ? absl::StrCat(",", image.version) : "",
                    "]");
  }
  if (images.size() > kMostShown) {
    absl::StrAppend(&text, " and ", images.size() - kMostShown, " more");
  }
  return text;
}

}  // namespace rbserve
