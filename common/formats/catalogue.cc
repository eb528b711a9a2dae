#include "common/formats/catalogue.h"

#include <algorithm>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/catalogue_columns.h"

namespace rbserve {
namespace {

// The first pair that a catalogue has.
constexpr std::array<std::pair<const char*, const char*>, 4> kPositions = {
    {{"X_IMAGE", "Y_IMAGE"},
     {"XWIN_IMAGE", "YWIN_IMAGE"},
     {"X_IMAGE_DBL", "Y_IMAGE_DBL"},
     {"X", "Y"}}};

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
  for (const auto& [x, y] : kPositions) wanted.insert(wanted.end(), {x, y});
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
absl::Status CheckOneImage(CatalogueColumns& columns) {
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
  RB_ASSIGN_OR_RETURN(CatalogueColumns columns, ReadColumns(FitsName::Parse(name)));
  const auto position = std::ranges::find_if(kPositions, [&](const auto& pair) {
    return columns.contains(pair.first) && columns.contains(pair.second);
  });
  if (position == kPositions.end()) {
    return Invalid(name, ": it has neither X_IMAGE and Y_IMAGE nor XWIN_IMAGE and YWIN_IMAGE");
  }
  RB_RETURN_IF_ERROR(About(name, CheckOneImage(columns)));
  const std::vector<double>& x = columns[position->first];
  const std::vector<double>& y = columns[position->second];
  std::vector<CatalogueRow> rows(x.size());
  for (size_t i = 0; i < rows.size(); ++i) rows[i].position = {x[i], y[i]};
  for (const auto& [column, member] : kMeasures) {
    const std::vector<double>& values = columns[column];
    for (size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) rows[i].*member = values[i];
    }
  }
  return rows;
}

}  // namespace rbserve
