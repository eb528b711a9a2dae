#include "common/formats/frame.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "absl/strings/numbers.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/fits_file.h"
#include "common/formats/fits_images.h"
#include "common/formats/fits_quantisation.h"
#include "common/formats/wcs.h"
#include "common/image/limits.h"
#include "common/image/missing.h"

namespace rbserve {
namespace {

using Preference = std::function<bool(const ImageHdu&)>;

struct Choice {
  ImageHdu hdu;
  int64_t slice = 0;
};

std::vector<ImageHdu> LikelyImages(const std::vector<ImageHdu>& images,
                                   const Preference& preferred) {
  std::vector<ImageHdu> likely;
  std::ranges::copy_if(images, std::back_inserter(likely), preferred);
  return likely.empty() ? DataImages(images) : likely;
}

absl::StatusOr<Choice> ChooseImage(const std::vector<ImageHdu>& images, const FitsName& name,
                                   const Preference& preferred) {
  const std::vector<ImageHdu> likely = LikelyImages(images, preferred);
  absl::Span<const std::string> selectors = name.selectors;
  const std::string file = name.path.filename();
  int64_t slice = 1;
  // Where the file's one image is a cube, a lone number means a slice and not an HDU.
  const bool slice_alone = likely.size() == 1 && likely[0].slices() > 1 && selectors.size() == 1 &&
                           absl::SimpleAtoi(selectors[0], &slice);
  ImageHdu hdu = likely[0];
  if (!selectors.empty() && !slice_alone) {
    RB_ASSIGN_OR_RETURN(hdu, SelectImage(images, selectors[0]));
    selectors.remove_prefix(1);
  } else if (likely.size() > 1) {
    return Invalid("the file holds ", likely.size(), " images; choose one, as in ", file, "[",
                   hdu.index, "], from ", DescribeImages(likely));
  }
  if (selectors.empty() && hdu.slices() == 1) return Choice{hdu};
  if (selectors.size() != 1 || !absl::SimpleAtoi(selectors[0], &slice) || slice < 1 ||
      slice > hdu.slices()) {
    if (hdu.slices() == 1) return Invalid("the image is no cube, so it takes one [selector]");
    return Invalid("the image is a cube; choose a slice from 1 to ", hdu.slices(), ", as in ", file,
                   name.selectors.empty() || slice_alone ? "" : absl::StrCat("[", hdu.index, "]"),
                   "[2]");
  }
  return Choice{hdu, slice - 1};
}

// A mask's zeros are no fill.
enum class Fills { kMark, kKeep };

absl::StatusOr<Frame> ReadChosenImage(const FitsName& name, const Preference& preferred,
                                      Fills fills) {
  RB_ASSIGN_OR_RETURN(FitsFile file, FitsFile::Open(name.path));
  RB_ASSIGN_OR_RETURN(const std::vector<ImageHdu> images, ListImages(file));
  RB_ASSIGN_OR_RETURN(const Choice choice, ChooseImage(images, name, preferred));
  RB_RETURN_IF_ERROR(CheckFrameSize(choice.hdu.width(), choice.hdu.height()));
  RB_RETURN_IF_ERROR(file.MoveTo(choice.hdu.index));
  Frame frame{.image = Image(choice.hdu.width(), choice.hdu.height()),
              .calibration = ReadCalibration(file),
              .mjd = ReadMjd(file),
              .header = file.HeaderCards()};
  std::vector<float>& pixels = frame.image.pixels();
  RB_RETURN_IF_ERROR(file.ReadPixels(choice.slice * pixels.size(), absl::MakeSpan(pixels)));

  if (fills == Fills::kMark) {
    RB_RETURN_IF_ERROR(MarkQuantisedFills(file, choice.slice, frame.image));
    MarkMissing(frame.image);
  }

  // Mosaic cameras keep what their chips share in the primary header.
  const bool inherits_wcs = file.Text("INHERIT") == "T" && !file.Text("CTYPE1");
  RB_RETURN_IF_ERROR(file.MoveTo(0));
  frame.calibration = frame.calibration.Or(ReadCalibration(file));
  if (!frame.mjd) frame.mjd = ReadMjd(file);
  if (inherits_wcs) frame.header = file.HeaderCards();
  return frame;
}

absl::StatusOr<Frame> Read(const std::string& name, const Preference& preferred, Fills fills) {
  const FitsName parsed = FitsName::Parse(name);
  RB_RETURN_IF_ERROR(CheckInputFile(parsed.path));
  return About(name, ReadChosenImage(parsed, preferred, fills));
}

absl::Status WriteNewFile(const Frame& frame, const fs::path& path) {
  RB_ASSIGN_OR_RETURN(FitsFile file, FitsFile::Create(path));
  int status = 0;
  std::array<LONGLONG, 2> shape = {frame.image.width(), frame.image.height()};
  fits_create_imgll(file.handle(), FLOAT_IMG, shape.size(), shape.data(), &status);
  const auto write_key = [&](const char* key, std::optional<double> value) {
    if (value) fits_write_key_dbl(file.handle(), key, *value, -15, nullptr, &status);
  };
  write_key("GAIN", frame.calibration.gain);
  write_key("SATURATE", frame.calibration.saturation);
  write_key("MAGZP", frame.calibration.zero_point);
  write_key("MJD-OBS", frame.mjd);
  for (const std::string& card : WcsCards(frame.header)) {
    fits_write_record(file.handle(), card.c_str(), &status);
  }
  std::vector<float> pixels = frame.image.pixels();  // cfitsio swaps bytes in place.
  fits_write_img_flt(file.handle(), 0, 1, pixels.size(), pixels.data(), &status);
  RB_RETURN_IF_ERROR(FitsStatus(status));
  return file.Close();
}

}  // namespace

absl::StatusOr<Frame> ReadFrame(const std::string& name, Plane role) {
  return Read(name, [role](const ImageHdu& hdu) { return hdu.plane() == role; }, Fills::kMark);
}

absl::StatusOr<Image> ReadMask(const std::string& name) {
  RB_ASSIGN_OR_RETURN(Frame frame, Read(name, &ImageHdu::IsMask, Fills::kKeep));
  return std::move(frame.image);
}

absl::Status ApplyMask(const Image& mask, Image& image) {
  if (!mask.SameSize(image)) {
    return Invalid("the mask is ", SizeText(mask), " but the frame is ", SizeText(image));
  }
  for (size_t i = 0; i < mask.pixels().size(); ++i) {
    if (mask.pixels()[i] != 0) image.pixels()[i] = kMissing;
  }
  return absl::OkStatus();
}

absl::Status WriteFrame(const Frame& frame, const fs::path& path, bool overwrite) {
  RB_RETURN_IF_ERROR(PrepareOutputFile(path, overwrite));
  Staging staging(path.parent_path());
  RB_RETURN_IF_ERROR(About(path.string(), WriteNewFile(frame, staging.path())));
  return staging.Commit(path, overwrite);
}

}  // namespace rbserve
