#include "client/scan_frame.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/astrometry.h"
#include "common/page/picture.h"
#include "common/sky/bright_stars.h"

namespace rbserve {
namespace {

constexpr int kPictureSize = 41;

absl::StatusOr<std::vector<Source>> FindDips(const Frame& difference, const FrameOptions& options) {
  RB_ASSIGN_OR_RETURN(
      DetectedFrame dips,
      DetectIn({Negated(difference.image), difference.calibration}, Plane::kDifference, options));
  return std::move(dips.found.sources);
}

bool HasSaturatedCore(const DetectedFrame& science, Position at) {
  return science.found.saturation &&
         std::ranges::any_of(Crop(science.frame.image, at, 3).pixels(),
                             [&](float pixel) { return pixel >= *science.found.saturation; });
}

ScannedFrame Measure(const FrameFiles& files, const SubtractedFrame& frame,
                     const std::vector<Source>& sources, size_t first_dip) {
  const Frame& science = frame.science.frame;
  const Frame& difference = frame.difference.frame;
  absl::StatusOr<Astrometry> astrometry = Astrometry::Of(frame);
  if (absl::IsInvalidArgument(astrometry.status())) {
    Say(absl::StrCat(files.science, ": no ra and dec: ", astrometry.status().message()));
  }
  const Calibration calibration = difference.calibration.Or(science.calibration);
  // A difference sometimes inherits its reference's date.
  const std::optional<double> mjd = science.mjd ? science.mjd : difference.mjd;
  ScannedFrame scanned{.fwhm = frame.science.found.fwhm,
                       .has_wcs = astrometry.ok(),
                       .has_zero_point = calibration.zero_point.has_value(),
                       .has_mjd = mjd.has_value()};
  for (const Source& source : sources) {
    scanned.rows.push_back(
        {.position = source.position,
         .flux = scanned.rows.size() < first_dip ? source.flux : -source.flux,
         .snr = source.snr(),
         .sky = astrometry.ok() ? astrometry->ToSky(source.position) : std::nullopt,
         .magnitude = calibration.Magnitude(source.flux),
         .mjd = mjd,
         .field = files.field});
  }
  return scanned;
}

}  // namespace

void FrameScanner::Score(const FrameFiles& files, const SubtractedFrame& frame,
                         std::vector<ScanRow>& rows, size_t first_dip) {
  const std::scoped_lock lock(mutex_);
  scorer_.SetSink(
      [next = rows.begin()](const v1::Result& result) mutable { next++->result = result; });
  for (size_t i = 0; i < rows.size(); ++i) {
    Candidate candidate = frame.Stamps(rows[i].position, scorer_.size());
    candidate.difference_is_dip = i >= first_dip;
    scorer_.Add(absl::StrCat(files.science, ":", i), candidate);
  }
  scorer_.Flush();
}

absl::StatusOr<ScannedFrame> FrameScanner::Scan(const FrameFiles& files,
                                                const SubtractedFrame& frame) {
  if (frame.reference.empty() && std::ranges::count(scorer_.planes(), Plane::kReference) > 0) {
    return Invalid(files.science, ": ", scorer_.model(),
                   " looks at the reference too; give --reference, or use a model of the "
                   "difference alone, such as one from --recipe forest");
  }
  std::vector<Source> sources = frame.difference.found.sources;
  const size_t first_dip = sources.size();
  if (settings_.negative) {
    RB_ASSIGN_OR_RETURN(const std::vector<Source> dips,
                        About(files.science, FindDips(frame.difference.frame, settings_.frames)));
    sources.insert(sources.end(), dips.begin(), dips.end());
  }
  ScannedFrame scanned = Measure(files, frame, sources, first_dip);
  std::vector<ScanRow>& rows = scanned.rows;
  Score(files, frame, rows, first_dip);

  const std::vector<bool> near_bright = FindNearBright(frame.science.found, sources);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].result.has_prediction()) continue;
    v1::Prediction& prediction = *rows[i].result.mutable_prediction();
    if (i >= first_dip) prediction.add_flags("negative");
    if (near_bright[i]) prediction.add_flags("near_bright");
    if (HasSaturatedCore(frame.science, rows[i].position)) prediction.add_flags("saturated");
  }
  std::ranges::stable_sort(rows, std::greater(), &ScanRow::score);
  for (ScanRow& row : absl::MakeSpan(rows).subspan(0, settings_.pictured)) {
    row.pictures = StampPictures(frame.Stamps(row.position, kPictureSize));
  }
  return scanned;
}

}  // namespace rbserve
