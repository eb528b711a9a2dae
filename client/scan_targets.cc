#include "client/scan_targets.h"

#include "common/base/status.h"
#include "common/frames/catalogued.h"

namespace rbserve {
namespace {

// Noise alone must not turn a row round.
constexpr double kLeastDipSnr = 3;

absl::StatusOr<DetectedFrame> FindDips(const Frame& difference, const FrameOptions& options) {
  return DetectIn({.image = Negated(difference.image),
                   .calibration = difference.calibration,
                   .is_bayer = difference.is_bayer},
                  Plane::kDifference, options);
}

// The sum of the 3×3 pixels around `at`, above the sky.
double Core(const DetectedFrame& frame, Position at) {
  if (!frame.found.signal.Holds(at)) return 0;
  double sum = 0;
  for (const float pixel : PresentPixels(Crop(frame.found.signal, at, 3))) sum += pixel;
  return sum;
}

absl::StatusOr<std::vector<Target>> FromCatalogue(const std::string& name,
                                                  const SubtractedFrame& frame,
                                                  const DetectedFrame& negated,
                                                  const FrameOptions& options, bool forced) {
  RB_ASSIGN_OR_RETURN(const std::vector<CatalogueRow> rows, ReadCatalogueOn(name, frame));
  // A catalogue's own fluxes may be the science frame's, and not those of the change.
  const Catalogued peaks = MeasureAt(rows, frame.difference, options.difference_threshold);
  const Catalogued dips = MeasureAt(rows, negated, options.difference_threshold);
  if (!forced && !peaks.fits && !dips.fits &&
      !MeasureAt(rows, frame.science, options.science_threshold).fits) {
    return Invalid(name, ": ", DescribeMisfit(peaks),
                   negated.frame.image.empty() ? "; if it lists dips, give --negative" : "",
                   "; if its positions are meant as they are, give --forced");
  }
  std::vector<Target> targets(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const CatalogueRow& row = rows[i];
    Target& target = targets[i];
    target.is_dip = Core(negated, row.position) > 0 && dips.sources[i].snr() > kLeastDipSnr;
    target.source = (target.is_dip ? dips : peaks).sources[i];
    if (std::abs(row.number) < 1e15) target.number = row.number;
  }
  return targets;
}

}  // namespace

absl::StatusOr<std::vector<Target>> FindTargets(const FrameFiles& files,
                                                const SubtractedFrame& frame,
                                                const FrameOptions& options, TargetOptions wanted) {
  DetectedFrame negated;
  if (wanted.negative) {
    RB_ASSIGN_OR_RETURN(negated, About(files.science, FindDips(frame.difference.frame, options)));
  }
  if (!files.catalogue.empty())
    return FromCatalogue(files.catalogue, frame, negated, options, wanted.forced);
  std::vector<Target> targets;
  targets.reserve(frame.difference.found.sources.size() + negated.found.sources.size());
  for (const Source& source : frame.difference.found.sources) targets.push_back({source});
  for (const Source& source : negated.found.sources) targets.push_back({source, true});
  return targets;
}

}  // namespace rbserve
