#include "common/formats/wcs_lookup.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/formats/fits_file.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

using Stage = LookupTable::Stage;

constexpr std::array kStages = {Stage::kDetector, Stage::kOptics};

struct Keys {
  const char* kind;
  const char* parameters;
  const char* extension;
};

Keys KeysOf(Stage stage) {
  return stage == Stage::kDetector ? Keys{"D2IMDIS", "D2IM", "D2IMARR"}
                                   : Keys{"CPDIS", "DP", "WCSDVARR"};
}

// From the card 'EXTVER: 2' among the axis's parameters. Each axis of the table must be the
// frame's.
absl::StatusOr<int> TableVersion(const HeaderCards& header, const std::string& key) {
  static const RE2 kVersion(R"(EXTVER: *(\d+)\.?0*)");
  static const RE2 kAxis(R"(AXIS\.(\d): *(\d)\.?0*)");
  int version = 1;
  for (const HeaderCard& card : header.all()) {
    if (card.key != key) continue;
    RE2::FullMatch(card.Word(), kVersion, &version);
    if (int own = 0, frames = 0;
        RE2::FullMatch(card.Word(), kAxis, &own, &frames) && own != frames) {
      return Invalid(key, " gives a lookup table's axes in another order than the frame's");
    }
  }
  return version;
}

// Bilinear, and constant beyond the grid.
double OffsetAt(const LookupTable& table, Position at) {
  const auto on_grid = [&](int axis, double pixel, int length) {
    const double index = (pixel - table.crval[axis]) / table.cdelt[axis] + table.crpix[axis] - 1;
    return std::isnan(index) ? 0 : std::clamp<double>(index, 0, length - 1);
  };
  const Image& grid = table.offsets;
  const double x = on_grid(0, at.x, grid.width());
  const double y = on_grid(1, at.y, grid.height());
  const int left = x;
  const int bottom = y;
  const auto along_row = [&](int row) {
    return std::lerp(grid(left, row), grid(std::min(left + 1, grid.width() - 1), row), x - left);
  };
  return std::lerp(along_row(bottom), along_row(std::min(bottom + 1, grid.height() - 1)),
                   y - bottom);
}

}  // namespace

absl::StatusOr<std::vector<LookupTable>> ReadLookupTables(FitsFile& file, const HeaderCards& header,
                                                          const std::vector<ImageHdu>& images) {
  for (const char* key : {"AXISCORR", "CQDIS1", "CQDIS2"}) {
    if (header.Has(key)) return Invalid(key, " names a distortion that rbserve does not apply");
  }
  std::vector<LookupTable> tables;
  for (int i = 0; i < 4; ++i) {
    LookupTable table{.stage = kStages[i / 2], .axis = i % 2};
    const Keys keys = KeysOf(table.stage);
    const std::string key = absl::StrCat(keys.kind, table.axis + 1);
    if (!header.Has(key)) continue;
    if (header.Word(key) != "LOOKUP") {
      return Invalid(key, " names a distortion that rbserve does not apply");
    }
    RB_ASSIGN_OR_RETURN(const int version,
                        TableVersion(header, absl::StrCat(keys.parameters, table.axis + 1)));
    const absl::StatusOr<ImageHdu> hdu =
        SelectImage(images, absl::StrCat(keys.extension, ",", version));
    if (!hdu.ok()) return Invalid(key, " names a lookup table, but there is no ", keys.extension);
    RB_RETURN_IF_ERROR(CheckFrameSize(hdu->width(), hdu->height()));
    RB_RETURN_IF_ERROR(file.MoveTo(hdu->index));
    table.offsets = Image(hdu->width(), hdu->height());
    RB_RETURN_IF_ERROR(file.ReadPixels(0, absl::MakeSpan(table.offsets.pixels())));
    for (int axis = 0; axis < 2; ++axis) {
      table.crpix[axis] = file.Number(absl::StrCat("CRPIX", axis + 1)).value_or(0);
      table.crval[axis] = file.Number(absl::StrCat("CRVAL", axis + 1)).value_or(0);
      table.cdelt[axis] = file.Number(absl::StrCat("CDELT", axis + 1)).value_or(1);
    }
    tables.push_back(std::move(table));
  }
  return tables;
}

absl::Status WriteLookupTables(FitsFile& file, const std::vector<LookupTable>& tables) {
  int status = 0;
  const auto write = [&](const HeaderCards& cards) {
    for (const HeaderCard& card : cards.all()) {
      fits_write_record(file.handle(), card.record.c_str(), &status);
    }
  };
  for (const LookupTable& table : tables) {
    const Keys keys = KeysOf(table.stage);
    HeaderCards cards;
    cards.Add(absl::StrCat(keys.kind, table.axis + 1), "Lookup");
    for (const std::string& parameter : std::array<std::string, 4>{
             absl::StrCat("EXTVER: ", table.axis + 1), "NAXES: 2", "AXIS.1: 1", "AXIS.2: 2"}) {
      cards.Add(absl::StrCat(keys.parameters, table.axis + 1), parameter);
    }
    write(cards);
  }
  for (LookupTable table : tables) {
    std::array<LONGLONG, 2> shape = {table.offsets.width(), table.offsets.height()};
    fits_create_imgll(file.handle(), FLOAT_IMG, shape.size(), shape.data(), &status);
    HeaderCards cards;
    cards.Add("EXTNAME", KeysOf(table.stage).extension);
    cards.Add("EXTVER", table.axis + 1);
    for (int axis = 0; axis < 2; ++axis) {
      cards.Add(absl::StrCat("CRPIX", axis + 1), table.crpix[axis]);
      cards.Add(absl::StrCat("CRVAL", axis + 1), table.crval[axis]);
      cards.Add(absl::StrCat("CDELT", axis + 1), table.cdelt[axis]);
    }
    write(cards);
    std::vector<float>& offsets = table.offsets.pixels();
    fits_write_img_flt(file.handle(), 0, 1, offsets.size(), offsets.data(), &status);
  }
  return FitsStatus(status);
}

Position ApplyLookupTables(const std::vector<LookupTable>& tables, Position at) {
  for (const Stage stage : kStages) {
    const Position before = at;
    for (const LookupTable& table : tables) {
      if (table.stage == stage) (table.axis == 0 ? at.x : at.y) += OffsetAt(table, before);
    }
  }
  return at;
}

}  // namespace rbserve
