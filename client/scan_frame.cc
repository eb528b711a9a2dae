#include "client/scan_frame.h"

#include <algorithm>

#include "client/cards.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/frames/astrometry.h"
#include "common/page/picture.h"
#include "common/sky/bright_stars.h"

namespace rbserve {
namespace {

bool HasSaturatedCore(const DetectedFrame& science, Position at) {
  return science.found.saturation &&
         std::ranges::any_of(Crop(science.frame.image, at, 3).pixels(),
                             [&](float pixel) { return pixel >= *science.found.saturation; });
}

// On a set pixel of some file's own mask, whose bits have no known meaning.
bool IsOnOwnMask(const SubtractedFrame& frame, Position at) {
  const auto touches = [](const std::optional<Mask>& mask, Position on_mask) {
    return mask && mask->Touches(on_mask);
  };
  return touches(frame.science.frame.own_mask, at) ||
         touches(frame.difference.frame.own_mask, at) ||
         (frame.alignment && touches(frame.reference_own_mask, frame.alignment->to_reference(at)));
}

absl::StatusOr<Candidate> StampsOf(const Target& target, const SubtractedFrame& frame, int size) {
  const Image& difference = frame.difference.frame.image;
  const Position at = target.source.position;
  if (!difference.Holds(at)) {
    return Invalid("the position ", at.x, ", ", at.y, " is not on the ", SizeText(difference),
                   " frame, whose first pixel is 1, 1");
  }
  Candidate candidate = frame.Stamps(at, size);
  candidate.difference_is_dip = target.is_dip;
  return candidate;
}

std::vector<bool> NearBright(const std::vector<Target>& targets, const DetectedFrame& science) {
  std::vector<Source> sources;
  sources.reserve(targets.size());
  for (const Target& target : targets) {
    // A search tree cannot hold NaN, and a row that is off the frame gets no flags.
    sources.push_back(science.frame.image.Holds(target.source.position) ? target.source : Source());
  }
  return FindNearBright(science.found, sources);
}

ScannedFrame Measure(const FrameFiles& files, const SubtractedFrame& frame,
                     const std::vector<Target>& targets) {
  const Frame& science = frame.science.frame;
  const Frame& difference = frame.difference.frame;
  absl::StatusOr<Astrometry> astrometry = Astrometry::Of(frame);
  const Calibration& calibration = difference.calibration;
  // A difference sometimes inherits its reference's date.
  const Frame& dated = science.mjd || !science.mjd_doubt.ok() ? science : difference;
  const std::optional<double> mjd = dated.mjd;
  const auto in_doubt = [&](const absl::Status& why, const char* what, const char* advice = "") {
    if (!absl::IsInvalidArgument(why)) return false;
    Warn(absl::StrCat(files.science, ": no ", what, ": ", why.message(), advice));
    return true;
  };
  ScannedFrame scanned{
      .fwhm = frame.science.found.fwhm,
      .has_wcs = astrometry.ok() || in_doubt(astrometry.status(), "ra and dec"),
      .has_zero_point = calibration.zero_point ||
                        in_doubt(difference.zero_point_doubt, "mag", "; give --zero-point"),
      .has_mjd = mjd || in_doubt(dated.mjd_doubt, "mjd")};
  for (const auto& [source, is_dip, number] : targets) {
    scanned.has_numbers |= number.has_value();
    const bool placed = astrometry.ok() && difference.image.Holds(source.position);
    scanned.rows.push_back({.position = source.position,
                            .flux = is_dip ? -source.flux : source.flux,
                            .snr = source.snr(),
                            .sky = placed ? astrometry->ToSky(source.position) : std::nullopt,
                            .magnitude = calibration.Magnitude(source.flux),
                            .mjd = mjd,
                            .field = files.field,
                            .number = number});
  }
  return scanned;
}

}  // namespace

void FrameScanner::Score(const FrameFiles& files, const SubtractedFrame& frame,
                         const std::vector<Target>& targets, std::vector<ScanRow>& rows) {
  const std::scoped_lock lock(mutex_);
  scorer_.SetSink(
      [next = rows.begin()](const v1::Result& result) mutable { next++->result = result; });
  for (size_t i = 0; i < rows.size(); ++i) {
    scorer_.Add(absl::StrCat(files.science, ":", i), StampsOf(targets[i], frame, scorer_.size()));
  }
  scorer_.Flush();
}

absl::StatusOr<ScannedFrame> FrameScanner::Scan(const FrameFiles& files,
                                                const SubtractedFrame& frame) {
  if (frame.reference.empty() && scorer_.Needs(Plane::kReference)) {
    return Invalid(files.science, ": ", scorer_.model(),
                   " looks at the reference too; give --reference, or use a model of the "
                   "difference alone, such as one from --recipe forest");
  }
  RB_ASSIGN_OR_RETURN(const std::vector<Target> targets,
                      FindTargets(files, frame, settings_.frames, settings_.targets));
  ScannedFrame scanned = Measure(files, frame, targets);
  std::vector<ScanRow>& rows = scanned.rows;
  Score(files, frame, targets, rows);

  const std::vector<bool> near_bright = NearBright(targets, frame.science);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].result.has_prediction()) continue;
    v1::Prediction& prediction = *rows[i].result.mutable_prediction();
    if (targets[i].is_dip) prediction.add_flags("negative");
    if (near_bright[i]) prediction.add_flags("near_bright");
    if (HasSaturatedCore(frame.science, rows[i].position)) prediction.add_flags("saturated");
    if (IsOnOwnMask(frame, rows[i].position)) prediction.add_flags("masked");
  }
  std::ranges::stable_sort(rows, std::greater(), &ScanRow::score);
  for (ScanRow& row : absl::MakeSpan(rows).subspan(0, settings_.pictured)) {
    const bool on_frame = frame.science.frame.image.Holds(row.position);
    row.pictures = StampPictures(on_frame ? frame.Stamps(row.position, kPictureSize) : Candidate());
  }
  return scanned;
}

}  // namespace rbserve
