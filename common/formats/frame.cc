#include "common/formats/frame.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <numbers>

#include "absl/strings/numbers.h"
#include "common/base/files.h"
#include "common/base/staging.h"
#include "common/base/status.h"
#include "common/formats/exposure_time.h"
#include "common/formats/fits_file.h"
#include "common/formats/fits_images.h"
#include "common/formats/fits_quantisation.h"
#include "common/formats/wcs_cards.h"
#include "common/image/bayer.h"
#include "common/image/limits.h"
#include "common/image/missing.h"
#include "re2/re2.h"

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

struct OpenImage {
  FitsFile file;  // At the chosen HDU.
  std::vector<ImageHdu> images;
  Choice choice;
  HeaderCards primary;
};

absl::StatusOr<OpenImage> Open(const FitsName& name, const Preference& preferred,
                               SizeCheck check = CheckFrameSize) {
  RB_ASSIGN_OR_RETURN(FitsFile file, FitsFile::Open(name.path, check));
  HeaderCards primary = file.Header();
  RB_ASSIGN_OR_RETURN(std::vector<ImageHdu> images, ListImages(file));
  RB_ASSIGN_OR_RETURN(Choice choice, ChooseImage(images, name, preferred));
  RB_RETURN_IF_ERROR(check(choice.hdu.width(), choice.hdu.height()));
  RB_RETURN_IF_ERROR(file.MoveTo(choice.hdu.index));
  return OpenImage{std::move(file), std::move(images), std::move(choice), std::move(primary)};
}

Preference ForRole(Plane role) {
  return [role](const ImageHdu& hdu) { return hdu.plane() == role; };
}

void MarkFrameFills(Image& image) {
  MarkMissing(image);
  MarkZeroHoles(image);
}

// Mosaic cameras keep what their chips share in the primary header.
void ReadHeaderValues(const HeaderCards& own, const HeaderCards& primary, Frame& frame) {
  HeaderCards all = own;
  all.Inherit(primary);
  HeaderCards first = own;  // With only what qualifies its own values.
  for (const HeaderCard& card : primary.all()) {
    const bool qualifies = card.key == "TIMESYS" || card.key == "EXPTIME" || card.key == "BUNIT" ||
                           card.key.starts_with("MAGZERO_") || card.key == "L1ZPSRC";
    if (qualifies && !own.Has(card.key)) first.Add(card);
  }
  const auto settle = [&](auto read, std::optional<double>& value, absl::Status& doubt) {
    absl::StatusOr<double> result = read(first);
    if (absl::IsNotFound(result.status())) result = read(all);
    if (result.ok()) value = *result;
    if (!absl::IsNotFound(result.status())) doubt = result.status();
  };
  frame.calibration = Calibration{ReadGain(own), ReadSaturation(own)}.Or(
      {ReadGain(primary), ReadSaturation(primary)});
  settle(ReadZeroPoint, frame.calibration.zero_point, frame.zero_point_doubt);
  settle(ReadMjd, frame.mjd, frame.mjd_doubt);
  frame.flux_scale = ReadHotpantsFluxScale(all);
  frame.wcs.cards = WcsCards(InheritWcs(own, primary));
}

absl::StatusOr<bool> IsBayer(const HeaderCards& own, const OpenImage& open, const Image& image) {
  static const RE2 kBayer("RGGB|BGGR|GRBG|GBRG");
  static const RE2 kLarger("[RGB]{9,}");
  for (const std::string& pattern : {own.Word("BAYERPAT"), open.primary.Word("BAYERPAT")}) {
    // A cube's slice has been debayered already.
    if (open.choice.hdu.slices() > 1) break;
    if (RE2::FullMatch(pattern, kBayer)) return true;
    if (RE2::FullMatch(pattern, kLarger)) {
      return Invalid("its BAYERPAT is not a 2×2 pattern; debayer it first");
    }
  }
  return HasBayerPattern(image);
}

absl::StatusOr<Mask> ReadMaskAt(OpenImage& open, const Choice& choice,
                                std::optional<MaskBits> bits) {
  RB_RETURN_IF_ERROR(open.file.MoveTo(choice.hdu.index));
  if (!bits) bits = ReadMaskBits(open.file.Header());
  if (!bits) bits = ReadMaskBits(open.primary);
  // HST gives SDQFLAGS in the SCI extension alone.
  for (const ImageHdu& other : open.images) {
    if (bits || other.name != "SCI" || other.version != choice.hdu.version) continue;
    RB_RETURN_IF_ERROR(open.file.MoveTo(other.index));
    bits = ReadMaskBits(open.file.Header());
  }
  RB_RETURN_IF_ERROR(open.file.MoveTo(choice.hdu.index));
  return ReadMaskPixels(open.file, choice.hdu.width(), choice.hdu.height(), choice.slice, bits);
}

// Of the masks of the image's shape: the one of its EXTVER, or else the one that follows it.
std::optional<ImageHdu> FindOwnMask(const std::vector<ImageHdu>& images, const ImageHdu& image) {
  std::vector<ImageHdu> masks;
  std::ranges::copy_if(images, std::back_inserter(masks), [&](const ImageHdu& hdu) {
    return hdu.IsMask() && hdu.index != image.index && hdu.shape == image.shape &&
           hdu.version == image.version;
  });
  const std::vector<ImageHdu> data = DataImages(images);
  const auto is_peer = [&](const ImageHdu& hdu) { return hdu.version == image.version; };
  if (masks.size() == 1 && std::ranges::count_if(data, is_peer) <= 1) return masks[0];
  for (const ImageHdu& mask : masks) {
    const auto is_between = [&](const ImageHdu& hdu) {
      return hdu.index > image.index && hdu.index < mask.index;
    };
    if (mask.index > image.index && std::ranges::none_of(data, is_between)) return mask;
  }
  return std::nullopt;
}

absl::StatusOr<Frame> ReadChosenFrame(const FitsName& name, Plane role,
                                      std::optional<MaskBits> mask_bits) {
  RB_ASSIGN_OR_RETURN(OpenImage open, Open(name, ForRole(role)));
  const auto& [hdu, slice] = open.choice;
  Frame frame{.image = Image(hdu.width(), hdu.height())};
  std::vector<float>& pixels = frame.image.pixels();
  RB_RETURN_IF_ERROR(open.file.ReadPixels(slice * pixels.size(), absl::MakeSpan(pixels)));
  RB_RETURN_IF_ERROR(MarkQuantisedFills(open.file, slice, MarkFrameFills, frame.image));
  MarkFrameFills(frame.image);
  UndoAsinhScaling(open.file, frame.image);

  const HeaderCards own = open.file.Header();
  ReadHeaderValues(own, open.primary, frame);
  RB_ASSIGN_OR_RETURN(frame.is_bayer, IsBayer(own, open, frame.image));
  frame.wcs.tables = ReadLookupTables(open.file, own, open.images);
  if (const std::optional<ImageHdu> mask = FindOwnMask(open.images, hdu)) {
    RB_ASSIGN_OR_RETURN(frame.own_mask, ReadMaskAt(open, {*mask, slice}, mask_bits));
  }
  return frame;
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
  // A solution that is in doubt stays so, and one that lacks its tables must not look whole.
  const HeaderCards wcs = CurrentSolution(frame.wcs.cards).value_or(frame.wcs.cards);
  for (const HeaderCard& card : wcs.all()) {
    if (frame.wcs.tables.ok()) fits_write_record(file.handle(), card.record.c_str(), &status);
  }
  std::vector<float> pixels = frame.image.pixels();  // cfitsio swaps bytes in place.
  fits_write_img_flt(file.handle(), 0, 1, pixels.size(), pixels.data(), &status);
  RB_RETURN_IF_ERROR(FitsStatus(status));
  if (frame.wcs.tables.ok()) RB_RETURN_IF_ERROR(WriteLookupTables(file, *frame.wcs.tables));
  return file.Close();
}

}  // namespace

absl::StatusOr<Frame> ReadFrame(const std::string& name, Plane role,
                                std::optional<MaskBits> mask_bits) {
  const FitsName parsed = FitsName::Parse(name);
  RB_RETURN_IF_ERROR(CheckInputFile(parsed.path));
  return About(name, ReadChosenFrame(parsed, role, mask_bits));
}

int64_t CountFramePixels(const std::string& name, Plane role) {
  const FitsName parsed = FitsName::Parse(name);
  if (!CheckInputFile(parsed.path).ok()) return 0;
  int64_t pixels = 0;
  // The error stops a compressed file from being unpacked.
  Open(parsed, ForRole(role), [&](int64_t width, int64_t height) {
    if (CheckFrameSize(width, height).ok()) pixels = width * height;
    return absl::CancelledError();
  }).IgnoreError();
  return pixels;
}

absl::StatusOr<Mask> ReadMask(const std::string& name, std::optional<MaskBits> bits) {
  const FitsName parsed = FitsName::Parse(name);
  RB_RETURN_IF_ERROR(CheckInputFile(parsed.path));
  RB_ASSIGN_OR_RETURN(OpenImage open, About(name, Open(parsed, &ImageHdu::IsMask)));
  return About(name, ReadMaskAt(open, open.choice, bits));
}

void UndoAsinhScaling(FitsFile& file, Image& image) {
  const std::optional<double> soften = file.Number("BSOFTEN");
  const std::optional<double> offset = soften > 0 ? file.Number("BOFFSET") : std::nullopt;
  // A value of 25 would be 10^10 BSOFTEN. Tools that make a stack linear may leave its cards.
  const auto is_linear = [](float pixel) { return std::isfinite(pixel) && std::abs(pixel) > 25; };
  if (!offset || std::ranges::any_of(image.pixels(), is_linear)) return;
  for (float& pixel : image.pixels()) {
    pixel = *offset + 2 * *soften * std::sinh(0.4 * std::numbers::ln10 * pixel);
  }
}

absl::Status WriteFrame(const Frame& frame, const fs::path& path, bool overwrite) {
  RB_RETURN_IF_ERROR(PrepareOutputFile(path, overwrite));
  Staging staging(path.parent_path());
  RB_RETURN_IF_ERROR(staging.status());
  RB_RETURN_IF_ERROR(About(path.string(), WriteNewFile(frame, staging.path())));
  return staging.Commit(path, overwrite);
}

}  // namespace rbserve
