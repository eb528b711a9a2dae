#include "trainer/sets/set_writer.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

// Appends a binary table. As in cfitsio, a call does nothing once `status` is set.
class TableWriter {
 public:
  struct Column {
    const char* name;
    std::string form;
  };

  TableWriter(FitsFile& file, const char* name, size_t rows, std::vector<Column> columns,
              int& status)
      : file_(file.handle()), status_(status) {
    std::vector<char*> names;
    std::vector<char*> forms;
    for (Column& column : columns) {
      names.push_back(const_cast<char*>(column.name));
      forms.push_back(column.form.data());
    }
    fits_create_tbl(file_, BINARY_TBL, rows, columns.size(), names.data(), forms.data(), nullptr,
                    name, &status_);
  }

  // Each call fills the next column.
  void Add(std::vector<double> values) {
    fits_write_col_dbl(file_, ++column_, 1, 1, values.size(), values.data(), &status_);
  }
  void Add(std::vector<std::string> values) {
    std::vector<char*> texts(values.size());
    std::ranges::transform(values, texts.begin(), [](std::string& text) { return text.data(); });
    fits_write_col_str(file_, ++column_, 1, 1, texts.size(), texts.data(), &status_);
  }

 private:
  fitsfile* file_;
  int& status_;
  int column_ = 0;
};

template <typename Value, typename Items, typename Get>
std::vector<Value> Each(const Items& items, Get get) {
  std::vector<Value> values(items.size());
  std::ranges::transform(items, values.begin(), get);
  return values;
}

std::string TextForm(const std::vector<std::string>& values) {
  size_t longest = 1;
  for (const std::string& value : values) longest = std::max(longest, value.size());
  return absl::StrCat(longest, "A");
}

void WriteRows(FitsFile& file, const std::vector<SetRow>& rows, int& status) {
  const auto origins = Each<std::string>(rows, [](const SetRow& row) { return row.origin; });
  TableWriter table(file, "ROWS", rows.size(),
                    {{"LABEL", "B"},
                     {"GROUP", "J"},
                     {"X", "D"},
                     {"Y", "D"},
                     {"SNR", "E"},
                     {"MAGNITUDE", "E"},
                     {"ORIGIN", TextForm(origins)}},
                    status);
  table.Add(Each<double>(rows, [](const SetRow& row) { return row.real; }));
  table.Add(Each<double>(rows, [](const SetRow& row) { return row.group; }));
  table.Add(Each<double>(rows, [](const SetRow& row) { return row.position.x; }));
  table.Add(Each<double>(rows, [](const SetRow& row) { return row.position.y; }));
  table.Add(Each<double>(rows, [](const SetRow& row) { return row.snr; }));
  table.Add(Each<double>(rows, [](const SetRow& row) { return row.magnitude; }));
  table.Add(origins);
}

void WriteGroups(FitsFile& file, const std::vector<SetGroup>& groups, int& status) {
  // FITS text is ASCII.
  const auto names =
      Each<std::string>(groups, [](const SetGroup& group) { return absl::CHexEscape(group.name); });
  const auto fields = Each<std::string>(
      groups, [](const SetGroup& group) { return absl::CHexEscape(group.field); });
  const std::string stars = absl::StrCat(kPatternStars, "E");
  TableWriter table(file, "GROUPS", groups.size(),
                    {{"NAME", TextForm(names)},
                     {"STAR_X", stars},
                     {"STAR_Y", stars},
                     {"FIELD", TextForm(fields)}},
                    status);
  table.Add(names);
  for (const auto axis : {&Position::x, &Position::y}) {
    std::vector<double> values(groups.size() * kPatternStars, kMissing);
    for (size_t i = 0; i < groups.size(); ++i) {
      std::ranges::transform(groups[i].pattern, &values[i * kPatternStars], axis);
    }
    table.Add(values);
  }
  table.Add(fields);
}

}  // namespace

SetWriter::SetWriter(const fs::path& path, SetIndex index, bool overwrite)
    : path_(path), index_(std::move(index)), overwrite_(overwrite), staging_(path.parent_path()) {}

absl::StatusOr<std::unique_ptr<SetWriter>> SetWriter::Create(const fs::path& path, SetIndex index,
                                                             bool overwrite) {
  RB_RETURN_IF_ERROR(PrepareOutputFile(path, overwrite));
  std::array<LONGLONG, 4> shape = {index.size, index.size, std::ssize(index.planes),
                                   std::ssize(index.rows)};
  const std::string planes = absl::StrJoin(PlaneNames(index.planes), ",");
  std::unique_ptr<SetWriter> writer(new SetWriter(path, std::move(index), overwrite));
  RB_ASSIGN_OR_RETURN(writer->file_,
                      About(path.string(), FitsFile::Create(writer->staging_.path())));
  fitsfile* file = writer->file_->handle();
  int status = 0;
  fits_create_imgll(file, FLOAT_IMG, shape.size(), shape.data(), &status);
  fits_write_key_lng(file, "RBSETVER", kSetFormatVersion, "rbserve training set format", &status);
  fits_write_key_str(file, "PLANES", planes.c_str(), "along axis 3", &status);
  RB_RETURN_IF_ERROR(About(path.string(), FitsStatus(status)));
  return writer;
}

absl::Status SetWriter::Append(absl::Span<float> pixels) {
  if (pixels.size() != index_.planes.size() * index_.size * index_.size) {
    return absl::InternalError("a stamp does not have the set's planes and size");
  }

  int status = 0;
  fits_write_img_flt(file_->handle(), 0, 1 + written_ * pixels.size(), pixels.size(), pixels.data(),
                     &status);
  ++written_;
  return About(path_.string(), FitsStatus(status));
}

absl::Status SetWriter::Commit() {
  if (written_ != index_.rows.size()) return absl::InternalError("some stamps were not written");
  int status = 0;
  WriteRows(*file_, index_.rows, status);
  WriteGroups(*file_, index_.groups, status);
  RB_RETURN_IF_ERROR(About(path_.string(), FitsStatus(status)));
  RB_RETURN_IF_ERROR(About(path_.string(), file_->Close()));
  return staging_.Commit(path_, overwrite_);
}

}  // namespace rbserve
