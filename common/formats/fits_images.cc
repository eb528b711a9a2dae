#include "common/formats/fits_images.h"

#include <unistd.h>

#include <algorithm>

#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

bool Exists(const std::string& name) { return access(name.c_str(), F_OK) == 0; }

}  // namespace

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

absl::StatusOr<std::vector<ImageHdu>> ListImages(FitsFile& file) {
  std::vector<ImageHdu> images;
  int index = 0;
  for (;; ++index) {
    const absl::Status moved = file.MoveTo(index);
    if (absl::IsOutOfRange(moved)) break;
    RB_RETURN_IF_ERROR(moved);
    RB_ASSIGN_OR_RETURN(std::vector<int64_t> shape, file.ImageShape());
    // Fetching the rest would not help a frame that is too large.
    const absl::Status complete = CheckComplete(file);
    if (!complete.ok() && shape.size() >= 2) RB_RETURN_IF_ERROR(CheckFrameSize(shape[0], shape[1]));
    RB_RETURN_IF_ERROR(complete);
    if (shape.size() < 2 || std::ranges::count(shape, 0) > 0) continue;
    double pixels = 1;
    for (const int64_t length : shape) pixels *= length;
    if (pixels > 1e15) return Invalid("HDU ", index, " claims ", pixels, " pixels");
    images.push_back(ImageHdu::Of(index, file.Text("EXTNAME").value_or(""), std::move(shape)));
    images.back().version = std::clamp(file.Number("EXTVER").value_or(1), 0.0, 1e9);
  }
  if (images.empty()) {
    return Invalid(index > 1 ? "the file holds a table or a spectrum, and no image"
                             : "the file holds a header and no image");
  }
  return images;
}

}  // namespace rbserve
