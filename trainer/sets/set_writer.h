#pragma once

#include <memory>

#include "common/base/files.h"
#include "common/base/staging.h"
#include "common/formats/fits_file.h"
#include "trainer/sets/set_index.h"

namespace rbserve {

// Writes a training set aside. Nothing is at `path` until Commit. Errors name the file.
class SetWriter {
 public:
  static absl::StatusOr<std::unique_ptr<SetWriter>> Create(const fs::path& path, SetIndex index,
                                                           bool overwrite);

  // The next row's planes. cfitsio swaps their bytes in place.
  absl::Status Append(absl::Span<float> pixels);

  absl::Status Commit();

 private:
  SetWriter(const fs::path& path, SetIndex index, bool overwrite);

  fs::path path_;
  SetIndex index_;
  bool overwrite_;
  Staging staging_;

  std::optional<FitsFile> file_;
  size_t written_ = 0;
};

}  // namespace rbserve
