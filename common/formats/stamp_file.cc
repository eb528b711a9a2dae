#include "common/formats/stamp_file.h"

#include <algorithm>

#include "common/base/files.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"
#include "common/formats/alert_files.h"
#include "common/formats/avro_container.h"
#include "common/formats/fits_images.h"
#include "common/formats/fits_stamps.h"
#include "common/formats/npy.h"
#include "common/formats/pictures.h"
#include "common/formats/plane_files.h"

namespace rbserve {
namespace {

using Reader = absl::Status(const std::string&, const StampOptions&, RowSink);

// For a format that says nothing of where the source is, or of its sign.
template <Reader kRead>
absl::Status Placed(const std::string& name, const StampOptions& options, RowSink sink) {
  return kRead(name, options, [&](const std::string& id, absl::StatusOr<Candidate> candidate) {
    if (candidate.ok() && options.position) candidate->position = options.position;
    if (candidate.ok()) candidate->difference_is_dip = options.difference_is_dip;
    sink(id, std::move(candidate));
  });
}

absl::Status ReadGzipped(const std::string& name, const StampOptions& options, RowSink sink) {
  return (HoldsGzippedAlerts(name) ? ReadGzippedAlerts : Placed<ReadFitsStamps>)(name, options,
                                                                                 sink);
}

struct Format {
  std::string_view magic;
  Reader* read;
  bool takes_selector = false;
};

constexpr std::array kFormats = {
    Format{"\x93NUMPY", Placed<ReadNpyStamps>},
    Format{"SIMPLE", Placed<ReadFitsStamps>, true},
    Format{"\x1f\x8b", ReadGzipped, true},
    Format{"\x1f\x9d", Placed<ReadFitsStamps>, true},  // compress
    Format{"BZh", Placed<ReadFitsStamps>, true},
    Format{"\x89PNG", Placed<ReadPngStamp>},
    Format{"\xff\xd8\xff", Placed<ReadJpegStamp>},
    Format{kAvroMagic, ReadAlertContainer},
    Format{std::string_view("\0", 1), ReadAlertPacket},
};

absl::Status ReadByContent(const std::string& name, StampOptions options, Plane lone_plane,
                           RowSink sink) {
  options.lone_plane = lone_plane;
  const FitsName parsed = FitsName::Parse(name);
  RB_RETURN_IF_ERROR(CheckInputFile(parsed.path));
  const std::string start = FirstBytes(parsed.path, 8);
  for (const Format& format : kFormats) {
    if (!start.starts_with(format.magic)) continue;
    if (!parsed.selectors.empty() && !format.takes_selector) {
      return Invalid(name, ": only a FITS file takes a [selector]");
    }
    return About(name, format.read(name, options, sink));
  }
  RB_RETURN_IF_ERROR(About(name, CheckNoTar(FirstBytes(parsed.path, 512))));
  return Invalid(name, ": this is neither .npy, FITS, PNG, JPEG nor Avro");
}

// Absent where the file holds anything but one stamp of that plane, as an array of many does.
std::optional<absl::StatusOr<Candidate>> ReadLoneStamp(const std::string& name,
                                                       const StampOptions& options, Plane plane) {
  size_t rows = 0;
  std::optional<absl::StatusOr<Candidate>> lone;
  absl::Status status =
      ReadByContent(name, options, plane, [&](const std::string&, absl::StatusOr<Candidate> row) {
        if (rows++ == 0) lone = std::move(row);
      });
  if (!status.ok()) return status;
  if (rows != 1) return std::nullopt;
  if (lone->ok() && ((*lone)->planes().size() > 1 || (**lone)[plane].empty())) return std::nullopt;
  return lone;
}

// Absent where its files are not the planes of one candidate after all.
std::optional<absl::StatusOr<Candidate>> ReadGroup(const PlaneFiles::Group& files,
                                                   const StampOptions& options) {
  auto whole = ReadLoneStamp(files.back(), options, Plane::kDifference);
  for (const Plane plane : {Plane::kScience, Plane::kReference}) {
    const std::string& name = files[static_cast<int>(plane)];
    if (name.empty() || !whole || !whole->ok()) continue;
    auto part = ReadLoneStamp(name, options, plane);
    if (!part || !part->ok()) return part;
    (**whole)[plane] = std::move((**part)[plane]);
  }
  return whole;
}

absl::Status ReadAs(const std::string& name, const StampOptions& options, Plane lone_plane,
                    RowSink sink) {
  const bool by_name = lone_plane != Plane::kDifference && options.planes.empty();
  return ReadByContent(
      name, options, lone_plane, [&](const std::string& id, absl::StatusOr<Candidate> row) {
        if (!by_name || !row.ok() || !(*row)[Plane::kDifference].empty()) {
          return sink(id, std::move(row));
        }
        sink(id, Invalid(name, ": it is named as a ", PlaneName(lone_plane),
                         " stamp; give it with its difference, in files of one stamp each whose "
                         "names differ only in that word, or say what it holds with --planes"));
      });
}

void ForEachFile(const std::vector<std::string>& names, FileVisitor visit) {
  for (const std::string& name : names) WalkFiles(name, visit);
}

}  // namespace

absl::Status ReadStampFile(const std::string& name, const StampOptions& options, RowSink sink) {
  return ReadAs(name, options, PlaneInName(name).value_or(Plane::kDifference), sink);
}

void ReadStamps(const std::vector<std::string>& names, const StampOptions& options, RowSink sink) {
  PlaneFiles groups;
  if (options.planes.empty()) {
    ForEachFile(names, [&](const std::string& file, const absl::Status&) { groups.Add(file); });
  }
  if (!groups.empty()) {
    ForEachFile(names,
                [&](const std::string& file, const absl::Status&) { groups.AddDifference(file); });
  }
  const auto report = [&](const std::string& file, const absl::Status& status) {
    if (!status.ok()) sink(file, status);
  };
  ForEachFile(names, [&](const std::string& file, const absl::Status& found) {
    if (!found.ok()) return report(file, found);
    const PlaneFiles::Group* group = groups.Find(file);
    if (group == nullptr) return report(file, ReadStampFile(file, options, sink));
    // A group has its turn with its difference.
    if (file != group->back()) return;
    if (auto candidate = ReadGroup(*group, options)) return sink(file, *std::move(candidate));
    for (const Plane plane : kAllPlanes) {
      const std::string& name = (*group)[static_cast<int>(plane)];
      if (!name.empty()) report(name, ReadAs(name, options, plane, sink));
    }
  });
}

}  // namespace rbserve
