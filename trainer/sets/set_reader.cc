#include "trainer/sets/set_reader.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/fits_images.h"
#include "common/image/limits.h"

namespace rbserve {
namespace {

// Reads a binary table by column name. As in cfitsio, a call does nothing once `status` is set.
class TableReader {
 public:
  TableReader(FitsFile& file, std::string name, int& status)
      : file_(file.handle()), status_(status) {
    fits_movnam_hdu(file_, BINARY_TBL, name.data(), 0, &status_);
    fits_get_num_rowsll(file_, &rows_, &status_);
  }

  size_t rows() const { return rows_; }

  bool Has(std::string name) const {
    int column = 0;
    int status = 0;
    return fits_get_colnum(file_, CASEINSEN, name.data(), &column, &status) == 0;
  }

  std::vector<double> Numbers(std::string name, size_t per_row = 1) {
    std::vector<double> values(rows_ * per_row);
    fits_read_col_dbl(file_, Column(std::move(name)), 1, 1, values.size(), kMissing, values.data(),
                      &any_null_, &status_);
    return values;
  }

  std::vector<std::string> Texts(std::string name) {
    const int column = Column(std::move(name));
    int width = 0;
    fits_get_col_display_width(file_, column, &width, &status_);
    std::vector<std::string> values(rows_);
    std::string buffer(width + 1, '\0');
    for (LONGLONG row = 0; row < rows_ && status_ == 0; ++row) {
      char* text = buffer.data();
      fits_read_col_str(file_, column, row + 1, 1, 1, nullptr, &text, &any_null_, &status_);
      values[row] = text;
    }
    return values;
  }

 private:
  int Column(std::string name) {
    int column = 0;
    fits_get_colnum(file_, CASEINSEN, name.data(), &column, &status_);
    return column;
  }

  fitsfile* file_;
  int& status_;
  LONGLONG rows_ = 0;
  int any_null_ = 0;
};

// No frame is so large, and beyond it coordinates would overflow the integers made from them.
bool IsPlausible(Position at) { return std::abs(at.x) < 1e9 && std::abs(at.y) < 1e9; }

absl::StatusOr<std::vector<SetGroup>> ReadGroups(FitsFile& file) {
  int status = 0;
  TableReader table(file, "GROUPS", status);
  const std::vector<std::string> names = table.Texts("NAME");
  const std::vector<double> x = table.Numbers("STAR_X", kPatternStars);
  const std::vector<double> y = table.Numbers("STAR_Y", kPatternStars);
  const std::vector<std::string> fields =
      table.Has("FIELD") ? table.Texts("FIELD") : std::vector<std::string>(table.rows());
  RB_RETURN_IF_ERROR(About("the GROUPS table", FitsStatus(status)));
  std::vector<SetGroup> groups(table.rows());
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!absl::CUnescape(names[i], &groups[i].name)) groups[i].name = names[i];
    if (!absl::CUnescape(fields[i], &groups[i].field)) groups[i].field = fields[i];
    for (size_t star = i * kPatternStars; star < (i + 1) * kPatternStars; ++star) {
      if (IsPlausible({x[star], y[star]})) groups[i].pattern.push_back({x[star], y[star]});
    }
  }
  return groups;
}

absl::StatusOr<std::vector<SetRow>> ReadRows(FitsFile& file, size_t groups) {
  int status = 0;
  TableReader table(file, "ROWS", status);
  const std::vector<double> label = table.Numbers("LABEL");
  const std::vector<double> group = table.Numbers("GROUP");
  const std::vector<double> x = table.Numbers("X");
  const std::vector<double> y = table.Numbers("Y");
  const std::vector<double> snr = table.Numbers("SNR");
  const std::vector<double> magnitude = table.Numbers("MAGNITUDE");
  const std::vector<std::string> origin = table.Texts("ORIGIN");
  RB_RETURN_IF_ERROR(About("the ROWS table", FitsStatus(status)));
  std::vector<SetRow> rows(table.rows());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (label[i] != 0 && label[i] != 1) {
      return Invalid("row ", i, " has the label ", label[i], ", not 1 (real) or 0 (bogus)");
    }
    if (!(group[i] >= 0 && group[i] < groups)) {
      return Invalid("row ", i, " is in group ", group[i], " but there are ", groups, " groups");
    }
    rows[i] = {
        .real = label[i] == 1,
        .group = static_cast<int>(group[i]),
        .position = IsPlausible({x[i], y[i]}) ? Position{x[i], y[i]} : Position{kMissing, kMissing},
        .snr = static_cast<float>(snr[i]),
        .magnitude = static_cast<float>(magnitude[i]),
        .origin = origin[i]};
  }
  return rows;
}

// Leaves `file` at the stamps.
absl::StatusOr<SetIndex> ReadIndex(FitsFile& file) {
  const std::optional<double> version = file.Number("RBSETVER");
  if (!version)
    return Invalid(
        "this is not a training set; rb-trainer inject, quick-build and import-set make them");
  if (*version != kSetFormatVersion) {
    return Invalid("its format version is ", *version, " but this release reads up to ",
                   kSetFormatVersion, "; upgrade rbserve");
  }
  SetIndex index;
  RB_ASSIGN_OR_RETURN(index.planes,
                      ParsePlanes(absl::StrSplit(file.Text("PLANES").value_or(""), ',')));
  RB_ASSIGN_OR_RETURN(const std::vector<int64_t> shape, file.ImageShape());
  if (shape.size() != 4 || shape[0] != shape[1] || shape[2] != std::ssize(index.planes)) {
    return Invalid("its stamps are not an array of rows × planes × side × side");
  }
  RB_RETURN_IF_ERROR(CheckStampSize(shape[0], shape[1]));
  index.size = shape[0];
  RB_RETURN_IF_ERROR(ListImages(file).status());  // Finds a cut-off file.
  RB_ASSIGN_OR_RETURN(index.groups, ReadGroups(file));
  RB_ASSIGN_OR_RETURN(index.rows, ReadRows(file, index.groups.size()));
  if (std::ssize(index.rows) != shape[3]) {
    return Invalid("it has ", shape[3], " stamps but ", index.rows.size(), " rows in its table");
  }
  RB_RETURN_IF_ERROR(file.MoveTo(0));
  return index;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SetReader>> SetReader::Open(const fs::path& path) {
  RB_RETURN_IF_ERROR(CheckInputFile(path));
  RB_ASSIGN_OR_RETURN(FitsFile file, About(path.string(), FitsFile::Open(path)));
  RB_ASSIGN_OR_RETURN(SetIndex index, About(path.string(), ReadIndex(file)));
  return std::unique_ptr<SetReader>(new SetReader(path, std::move(file), std::move(index)));
}

absl::StatusOr<Candidate> SetReader::Read(size_t row) const {
  Candidate candidate;
  const size_t area = index_.size * index_.size;
  size_t first = row * index_.planes.size() * area;
  const std::scoped_lock lock(mutex_);
  for (const Plane plane : index_.planes) {
    candidate[plane] = Image(index_.size, index_.size);
    RB_RETURN_IF_ERROR(
        About(path_.string(), file_.ReadPixels(first, absl::MakeSpan(candidate[plane].pixels()))));
    first += area;
  }
  return candidate;
}

}  // namespace rbserve
