#include "trainer/sets/catalogue_cuts.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/frames/catalogued.h"

namespace rbserve {
namespace {

// With a wrong SEEING_FWHM, SExtractor calls stars extended and cosmic rays stars.
bool ClassStarMissesTheStars(const std::vector<CatalogueRow>& rows,
                             const std::vector<Source>& measured) {
  int stars = 0;
  int missed = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Source& source = measured[i];
    if (source.flags != 0 || source.stellarity < 0.5 || !source.IsThick() || source.snr() < 20)
      continue;
    ++stars;
    missed += rows[i].class_star < 0.5;
  }
  return stars >= 5 && missed > 0.75 * stars;
}

void TakeMeasurements(const CatalogueRow& row, Source& source) {
  if (!std::isnan(row.flux)) source.flux = row.flux;
  if (!std::isnan(row.flux) && row.flux_error > 0) source.flux_error = row.flux_error;
  if (!std::isnan(row.flags)) source.flags = row.flags != 0 ? kCrowded : 0;
  if (!std::isnan(row.fwhm)) source.fwhm = std::clamp(row.fwhm, 0.0, 1e9);
  if (!std::isnan(row.isophotal_area)) source.area = std::clamp(row.isophotal_area, 0.0, 1e9);
}

}  // namespace

absl::StatusOr<CatalogueUse> UseCatalogue(const std::string& name, const SubtractedFrame& frame,
                                          const FrameOptions& options, double least_class_star) {
  RB_ASSIGN_OR_RETURN(const std::vector<CatalogueRow> rows, ReadCatalogueOn(name, frame));
  CatalogueUse use;
  Catalogued best = MeasureAt(rows, frame.science, options.science_threshold);
  Catalogued other = MeasureAt(rows, frame.difference, options.difference_threshold);
  if (frame.science.frame.image.empty() || other.matches > best.matches) {
    use.plane = Plane::kDifference;
    best = std::move(other);
  }
  if (!best.fits) return Invalid(name, ": ", DescribeMisfit(best));

  const bool stars = use.plane == Plane::kScience;
  const Image& image = (stars ? frame.science : frame.difference).frame.image;
  use.class_star_ignored = stars && ClassStarMissesTheStars(rows, best.sources);
  for (size_t i = 0; i < rows.size(); ++i) {
    Source& source = best.sources[i];
    if (image.Covers(source.position)) {
      TakeMeasurements(rows[i], source);
    } else if (!stars) {
      continue;  // It has no stamp. Among the stars, its flag removes it.
    }
    if (!std::isnan(rows[i].class_star) && !use.class_star_ignored) {
      source.stellarity = rows[i].class_star >= least_class_star;
    }
    use.sources.push_back(source);
  }
  return use;
}

absl::Status AssignCatalogue(std::vector<FrameFiles>& frames, const FrameOptions& options,
                             int threads) {
  RB_RETURN_IF_ERROR(ReadCatalogue(frames[0].catalogue).status());
  if (frames.size() == 1) return absl::OkStatus();
  std::vector<size_t> matches(frames.size());
  ParallelFor(frames.size(), threads, [&](size_t i) {
    // A frame that cannot be read is named when its turn comes.
    auto detected =
        ReadAndDetect(frames[i], i == 0 ? Plane::kScience : Plane::kDifference, options);
    if (!detected.ok()) return;
    const SubtractedFrame frame{.science = *std::move(detected)};
    const auto rows = ReadCatalogueOn(frames[0].catalogue, frame);
    if (rows.ok()) matches[i] = MeasureAt(*rows, frame.science, options.science_threshold).matches;
  });
  std::swap(frames[0].catalogue,
            frames[std::ranges::max_element(matches) - matches.begin()].catalogue);
  return absl::OkStatus();
}

}  // namespace rbserve
