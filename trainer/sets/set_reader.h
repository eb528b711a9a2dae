#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "common/formats/fits_file.h"
#include "trainer/sets/set_index.h"

namespace rbserve {

// A training set whose pixels stay on disk. Safe to call from many threads. Errors name the file.
class SetReader {
 public:
  static absl::StatusOr<std::unique_ptr<SetReader>> Open(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  const SetIndex& index() const { return index_; }

  absl::StatusOr<Candidate> Read(size_t row) const;

 private:
  SetReader(std::filesystem::path path, FitsFile file, SetIndex index)
      : path_(std::move(path)), index_(std::move(index)), file_(std::move(file)) {}

  std::filesystem::path path_;
  SetIndex index_;
  mutable std::mutex mutex_;
  mutable FitsFile file_;
};

}  // namespace rbserve
