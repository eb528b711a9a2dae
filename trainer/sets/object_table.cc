#include "trainer/sets/object_table.h"

#include <set>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/fits_images.h"
#include "common/formats/sky_columns.h"

namespace rbserve {
namespace {

class FrameNames {
 public:
  explicit FrameNames(const std::vector<FrameFiles>& frames) {
    for (size_t i = 0; i < frames.size(); ++i) {
      whole_[FileIdentity(frames[i].science)].insert(i);
      const std::string name =
          WithoutFitsEndings(fs::absolute(frames[i].science).lexically_normal());
      for (size_t slash = 0; slash != std::string::npos; slash = name.find('/', slash + 1)) {
        ends_[name.substr(slash + 1)].insert(i);
      }
    }
  }

  std::set<size_t> Find(const fs::path& name, const fs::path& table_folder) const {
    for (const fs::path& path : {table_folder / name, name}) {
      if (const auto found = whole_.find(FileIdentity(path)); found != whole_.end()) {
        return found->second;
      }
    }
    const auto found = ends_.find(WithoutFitsEndings(name.lexically_normal()));
    return found == ends_.end() ? std::set<size_t>() : found->second;
  }

 private:
  std::map<fs::path, std::set<size_t>> whole_;
  std::map<std::string, std::set<size_t>> ends_;
};

absl::StatusOr<KnownObject> ReadObject(const CsvTable& table, size_t row) {
  RB_ASSIGN_OR_RETURN(const std::optional<SkyPosition> sky, ReadSkyPosition(table, row));
  RB_ASSIGN_OR_RETURN(const std::optional<double> x, table.Number(row, "x"));
  RB_ASSIGN_OR_RETURN(const std::optional<double> y, table.Number(row, "y"));
  RB_ASSIGN_OR_RETURN(const std::optional<double> magnitude, table.Number(row, "magnitude"));
  KnownObject object{.magnitude = static_cast<float>(magnitude.value_or(NAN))};
  object.sky = sky;
  if (x && y) object.pixel = {*x, *y};
  if (!object.sky && !object.pixel) return table.Error(row, "it needs ra and dec, or x and y");
  return object;
}

}  // namespace

absl::StatusOr<ObjectTable> ReadObjectTable(const std::string& path,
                                            const std::vector<FrameFiles>& frames) {
  RB_ASSIGN_OR_RETURN(const CsvTable table,
                      CsvTable::Read(path, {{"frame", "science", "file", "filename", "image"},
                                            RaNames(),
                                            DecNames(),
                                            {"x", "ximage", "xwinimage"},
                                            {"y", "yimage", "ywinimage"},
                                            {"magnitude", "mag"}}));
  if (!(table.Has("ra") && table.Has("dec")) && !(table.Has("x") && table.Has("y"))) {
    return table.LacksColumns("ra and dec, in degrees or sexagesimal, or x and y");
  }
  const FrameNames names(frames);
  std::map<std::string_view, std::set<size_t>> found;
  ObjectTable objects;
  for (size_t row = 0; row < table.rows(); ++row) {
    RB_ASSIGN_OR_RETURN(const KnownObject object, ReadObject(table, row));
    if (!table.Has("frame")) {
      objects.fixed.push_back(object);
      continue;
    }
    const std::string_view name = table.Text(row, "frame");
    if (name.empty()) return table.Error(row, "it names no frame");
    if (!found.contains(name)) found[name] = names.Find(name, table.path().parent_path());
    const std::set<size_t>& fits = found[name];
    if (fits.size() > 1) {
      return table.Error(row,
                         absl::StrCat(name, " may be ", frames[*fits.begin()].science, " or ",
                                      frames[*fits.rbegin()].science, "; give more of its path"));
    }
    if (!fits.empty()) {
      objects.by_frame[*fits.begin()].push_back(object);
    } else if (objects.in_other_frames++ == 0) {
      objects.first_other_frame = name;
    }
  }
  return objects;
}

}  // namespace rbserve
