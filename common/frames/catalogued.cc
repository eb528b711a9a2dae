#include "common/frames/catalogued.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/frames/astrometry.h"
#include "common/sky/forced.h"
#include "common/sky/point_index.h"
#include "common/sky/stellarity.h"

namespace rbserve {
namespace {

// Less than the diagonal of a pixel, so that positions which count from 0 do not match.
constexpr double kMatchRadius = 1;
// Chance gives about 1% in a crowded field, and another threshold or filter costs far less than
// this.
constexpr double kLeastMatched = 0.3;

}  // namespace

absl::StatusOr<std::vector<CatalogueRow>> ReadCatalogueOn(const std::string& name,
                                                          const SubtractedFrame& frame) {
  RB_ASSIGN_OR_RETURN(std::vector<CatalogueRow> rows, ReadCatalogue(name));
  if (rows.empty() || !rows[0].sky) return rows;
  RB_ASSIGN_OR_RETURN(Astrometry astrometry,
                      About(name + ": its RA and Dec need a WCS", Astrometry::Of(frame)));
  for (CatalogueRow& row : rows) row.position = astrometry.ToPixel(*row.sky).value_or(row.position);
  return rows;
}

Catalogued MeasureAt(const std::vector<CatalogueRow>& rows, const DetectedFrame& frame,
                     float threshold) {
  const Detections& found = frame.found;
  const PointIndex ours(Positions(found.sources));
  Catalogued catalogued;
  // Our own detections lead, because they tell the stars' shape.
  std::vector<Source> sources = found.sources;
  std::vector<size_t> unmatched_rows;
  for (const CatalogueRow& row : rows) {
    Source& source = catalogued.sources.emplace_back();
    source = {.position = row.position, .flux = NAN, .flux_error = NAN, .flags = kTruncated};
    if (!found.signal.Covers(row.position)) continue;
    source = MeasureForced(frame.frame.image, found, row.position, threshold);
    if (const std::optional<size_t> match = ours.NearestWithin(row.position, kMatchRadius)) {
      const int area = source.area;
      source = found.sources[*match];
      source.position = row.position;
      source.area = area;
      ++catalogued.matches;
    } else {
      unmatched_rows.push_back(catalogued.sources.size() - 1);
      sources.push_back(source);
    }
  }
  MeasureStellarity(found.signal, sources);
  for (size_t i = 0; i < unmatched_rows.size(); ++i) {
    catalogued.sources[unmatched_rows[i]].stellarity = sources[found.sources.size() + i].stellarity;
  }
  const size_t possible = std::min(rows.size(), std::max<size_t>(found.sources.size(), 1));
  catalogued.fits = catalogued.matches >= kLeastMatched * possible;
  return catalogued;
}

std::string DescribeMisfit(const Catalogued& catalogued) {
  return absl::StrCat("only ", catalogued.matches, " of its ", catalogued.sources.size(),
                      " positions lie on a source, so it may be of another field, have x and y "
                      "swapped, or count pixels from 0 and not from 1");
}

}  // namespace rbserve
