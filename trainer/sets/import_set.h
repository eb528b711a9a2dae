// A set from stamps that already have labels.
#pragma once

#include "common/formats/stamp_file.h"
#include "trainer/sets/set_builder.h"

namespace rbserve {

struct ImportOptions {
  // A file of stamps and its table of labels, or any files and folders where that has their ids,
  std::vector<std::string> stamps;
  std::string labels;
  // or files, and folders of them, for each class.
  std::vector<std::string> real;
  std::vector<std::string> bogus;
  StampOptions reading;
  SetOptions set;
};

struct ImportReport {
  Tally written;
  size_t groups = 0;
  size_t left_out = 0;  // Files and stamps.
};

// What cannot be read is named on standard error and left out.
absl::StatusOr<ImportReport> ImportSet(const ImportOptions& options);

}  // namespace rbserve
