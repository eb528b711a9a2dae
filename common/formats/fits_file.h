#pragma once

#include <fitsio.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/formats/fits_unpack.h"
#include "common/formats/header_cards.h"
#include "common/image/limits.h"

namespace rbserve {

// An open FITS file. A path is only ever a file name: cfitsio's extended syntax is off.
// One thread at a time may use a FitsFile. Its errors leave the file's name to the caller.
class FitsFile {
 public:
  // `check` sees the first image of a compressed file, before its pixels are unpacked.
  static absl::StatusOr<FitsFile> Open(const std::filesystem::path& path,
                                       SizeCheck check = CheckFrameSize);
  static absl::StatusOr<FitsFile> Create(const std::filesystem::path& path);

  // Flushes. A writer must call this to learn of a full disk.
  absl::Status Close();

  // HDUs count from 0. OUT_OF_RANGE past the last.
  absl::Status MoveTo(int hdu);

  // These read the current HDU.
  std::optional<double> Number(const std::string& key);
  std::optional<std::string> Text(const std::string& key);
  HeaderCards Header();
  // NAXIS1 first. Empty for a table.
  absl::StatusOr<std::vector<int64_t>> ImageShape();
  // Physical values, with NaN for BLANK, starting at pixel `first` (from 0).
  absl::Status ReadPixels(int64_t first, absl::Span<float> pixels);

  // For the rest of cfitsio. Give its status to FitsStatus.
  fitsfile* handle() { return handle_.get(); }

 private:
  struct Closer {
    void operator()(fitsfile* handle) const;
  };
  explicit FitsFile(fitsfile* handle, std::unique_ptr<MemoryFile> unpacked = nullptr)
      : unpacked_(std::move(unpacked)), handle_(handle) {}

  // cfitsio takes two open files with one name for the same, so the name must stay ours.
  std::unique_ptr<MemoryFile> unpacked_;
  std::unique_ptr<fitsfile, Closer> handle_;
};

absl::Status FitsStatus(int status);

}  // namespace rbserve
