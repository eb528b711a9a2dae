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

struct Format {
  std::string_view magic;
  Reader* read;
  bool takes_selector = false;
};

constexpr std::array kFormats = {
    Format{"\x93NUMPY", Placed<ReadNpyStamps>},
    Format{"SIMPLE", Placed<ReadFitsStamps>, true},
    Format{"\x1f\x8b", Placed<ReadFitsStamps>, true},  // gzip
    Format{"\x1f\x9d", Placed<ReadFitsStamps>, true},  // compress
    Format{"BZh", Placed<ReadFitsStamps>, true},
    Format{"\x89PNG", Placed<ReadPngStamp>},
    Format{"\xff\xd8\xff", Placed<ReadJpegStamp>},
    Format{kAvroMagic, ReadAlertContainer},
    Format{std::string_view("\0", 1), ReadAlertPacket},
};

}  // namespace

absl::Status ReadStampFile(const std::string& name, const StampOptions& options, RowSink sink) {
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

void ReadStamps(const std::string& name, const StampOptions& options, RowSink sink) {
  WalkFiles(name, [&](const std::string& file, const absl::Status& found) {
    const absl::Status status = found.ok() ? ReadStampFile(file, options, sink) : found;
    if (!status.ok()) sink(file, status);
  });
}

}  // namespace rbserve
