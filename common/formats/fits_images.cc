#include "common/formats/fits_images.h"

#include <unistd.h>

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

bool Exists(const std::string& name) { return access(name.c_str(), F_OK) == 0; }

// cfitsio takes a file that ends early for one with fewer HDUs.
absl::Status CheckComplete(FitsFile& file) {
  int status = 0;
  LONGLONG end = 0;
  RB_RETURN_IF_ERROR(
      FitsStatus(fits_get_hduaddrll(file.handle(), nullptr, nullptr, &end, &status)));
  const LONGLONG size = file.handle()->Fptr->filesize;
  if (size >= end) return absl::OkStatus();
  return absl::DataLossError(
      absl::StrCat("the file is cut off: it has ", size, " bytes but its header calls for ", end));
}

}  // namespace

FitsName FitsName::Parse(const std::string& name) {
  std::string path = name;
  std::vector<std::string> selectors;
  while (!Exists(path) && path.ends_with(']') && path.rfind('[') != std::string::npos) {
    const size_t open = path.rfind('[');
    selectors.insert(selectors.begin(), path.substr(open + 1, path.size() - open - 2));
    path.resize(open);
  }
  if (!Exists(path)) return {.path = name};
  return {.path = path, .selectors = selectors};
}

std::string WithoutFitsEndings(std::string name) {
  static const RE2 kEndings(R"((?i)(\.(fits?|fts|fz|gz|bz2|z))+$)", RE2::Latin1);
  RE2::Replace(&name, kEndings, "");
  return name;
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
      "RMS|NOISE|CON|CTX|PSF|BKG|BACKGROUND|WCSDVARR|D2IMARR)");
  return IsMask() || RE2::FullMatch(name, kOther);
}

absl::StatusOr<std::vector<ImageHdu>> ListImages(FitsFile& file) {
  std::vector<ImageHdu> images;
  int index = 0;
  for (;; ++index) {
    const absl::Status moved = file.MoveTo(index);
    if (absl::IsOutOfRange(moved)) break;
    RB_RETURN_IF_ERROR(moved);
    RB_RETURN_IF_ERROR(CheckComplete(file));
    RB_ASSIGN_OR_RETURN(std::vector<int64_t> shape, file.ImageShape());
    if (shape.size() < 2 || std::ranges::count(shape, 0) > 0) continue;
    double pixels = 1;
    for (const int64_t length : shape) pixels *= length;
    if (pixels > 1e15) return Invalid("HDU ", index, " claims ", pixels, " pixels");
    const std::vector<int64_t> stored_shape = shape;
    for (size_t axis = shape.size(); axis-- > 0 && shape.size() > 2;) {
      if (shape[axis] == 1) shape.erase(shape.begin() + axis);
    }
    std::string name = absl::AsciiStrToUpper(file.Text("EXTNAME").value_or(""));
    if (name == "COMPRESSED_IMAGE") name.clear();  // fpack's word for no name.
    const double version = std::clamp(file.Number("EXTVER").value_or(1), 0.0, 1e9);
    images.push_back({index, name, static_cast<int>(version), shape, stored_shape});
  }
  if (images.empty()) {
    return Invalid(index > 1 ? "the file holds a table or a spectrum, and no image"
                             : "the file holds a header and no image");
  }
  return images;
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
