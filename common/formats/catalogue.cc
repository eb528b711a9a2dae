#include "common/formats/catalogue.h"

#include <algorithm>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/catalogue_columns.h"
#include "common/formats/csv_table.h"

namespace rbserve {
namespace {

enum class Coordinates { kFromOne, kFromZero, kSky };

struct PositionColumns {
  const char* x;
  const char* y;
  Coordinates coordinates = Coordinates::kFromOne;
};

// The first pair that a catalogue has. Those from 0 are photutils's.
constexpr std::array kPositions = {
    PositionColumns{"X_IMAGE", "Y_IMAGE"},
    PositionColumns{"XWIN_IMAGE", "YWIN_IMAGE"},
    PositionColumns{"X_IMAGE_DBL", "Y_IMAGE_DBL"},
    PositionColumns{"XCENTROID", "YCENTROID", Coordinates::kFromZero},
    PositionColumns{"X_CENTROID", "Y_CENTROID", Coordinates::kFromZero},
    PositionColumns{"X", "Y"},
    PositionColumns{"X_FIT", "Y_FIT", Coordinates::kFromZero},
    PositionColumns{"RA", "DEC", Coordinates::kSky},
    PositionColumns{"ALPHA_J2000", "DELTA_J2000", Coordinates::kSky},
    PositionColumns{"RAJ2000", "DEJ2000", Coordinates::kSky}};

constexpr std::array<std::pair<const char*, double CatalogueRow::*>, 7> kMeasures = {
    {{"NUMBER", &CatalogueRow::number},
     {"FLUX_AUTO", &CatalogueRow::flux},
     {"FLUXERR_AUTO", &CatalogueRow::flux_error},
     {"FLAGS", &CatalogueRow::flags},
     {"FWHM_IMAGE", &CatalogueRow::fwhm},
     {"CLASS_STAR", &CatalogueRow::class_star},
     {"ISOAREA_IMAGE", &CatalogueRow::isophotal_area}}};

// Tells the images of a mosaic apart.
constexpr const char* kExtension = "EXT_NUMBER";

absl::StatusOr<CatalogueColumns> ReadColumns(const FitsName& name) {
  std::vector<std::string> wanted = {kExtension};
  for (const PositionColumns& pair : kPositions) wanted.insert(wanted.end(), {pair.x, pair.y});
  for (const auto& measure : kMeasures) wanted.emplace_back(measure.first);
  RB_RETURN_IF_ERROR(CheckInputFile(name.path));
  const std::string start = FirstBytes(name.path, 6);
  if (start == "SIMPLE" || start.starts_with('\x1f') || start.starts_with("BZh")) {
    return ReadFitsColumns(name, wanted);
  }
  if (name.selectors.empty()) return ReadTextColumns(name.path, wanted);
  return Invalid(name.path.string(), ": only a FITS catalogue takes a [selector]");
}

// SExtractor writes the chips of a mosaic one after another, and numbers each from 1.
absl::Status CheckOneImage(std::map<std::string, std::vector<double>>& columns) {
  const std::vector<double>& extensions = columns[kExtension];
  if (std::ranges::count(columns["NUMBER"], 1) < 2 &&
      std::ranges::none_of(extensions,
                           [&](double one) { return std::abs(one - extensions[0]) > 0; })) {
    return absl::OkStatus();
  }
  return Invalid(
      "it lists the sources of several images, going by NUMBER and EXT_NUMBER; give each "
      "image its own catalogue, or use FITS_LDAC and choose a table, as in cat.fits[2]");
}

}  // namespace

absl::StatusOr<std::vector<CatalogueRow>> ReadCatalogue(const std::string& name) {
  RB_ASSIGN_OR_RETURN(CatalogueColumns read, ReadColumns(FitsName::Parse(name)));
  auto& columns = read.values;
  const auto position = std::ranges::find_if(kPositions, [&](const PositionColumns& pair) {
    return columns.contains(pair.x) && columns.contains(pair.y);
  });
  if (position == kPositions.end()) {
    return Invalid(name, ": ", DescribeLackingColumns(read.headings, kPositionColumns));
  }
  RB_RETURN_IF_ERROR(About(name, CheckOneImage(columns)));
  const std::vector<double>& x = columns[position->x];
  const std::vector<double>& y = columns[position->y];
  std::vector<CatalogueRow> rows(x.size());
  const int offset = position->coordinates == Coordinates::kFromZero ? 1 : 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (position->coordinates == Coordinates::kSky) {
      rows[i] = {.position = {NAN, NAN}, .sky = SkyPosition{x[i], y[i]}};
    } else {
      rows[i].position = {x[i] + offset, y[i] + offset};
    }
  }
  for (const auto& [column, member] : kMeasures) {
    const std::vector<double>& values = columns[column];
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) rows[i].*member = values[i];
    }
  }
  return rows;
}

}  // namespace rbserve
