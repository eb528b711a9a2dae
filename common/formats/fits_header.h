// Enough of a FITS header to find an HDU's size and its pixels, for bytes that cfitsio must not
// see.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace rbserve {

inline constexpr size_t kFitsBlock = 2880;

inline int64_t WholeBlocks(int64_t bytes) {
  return (bytes + kFitsBlock - 1) / kFitsBlock * kFitsBlock;
}

// Refers to the bytes that it was parsed from. Values need not stand in their standard columns.
class FitsHeader {
 public:
  static bool HasEnd(std::string_view block);
  // `bytes` start with the header, and may go on.
  static absl::StatusOr<FitsHeader> Parse(std::string_view bytes);

  // With its padding.
  size_t size() const { return WholeBlocks(cards_.size() + 1); }
  // Without padding.
  int64_t data_bytes() const { return data_bytes_; }
  int bitpix() const { return bitpix_; }
  // NAXIS1 first.
  const std::vector<int64_t>& shape() const { return shape_; }
  // Whether it is no table, and has pixels on two axes or more.
  bool IsImage() const;

  // Without quotes or a comment.
  std::optional<std::string_view> Text(std::string_view key) const;
  // Absent where the card is, and an error where it holds something else.
  absl::StatusOr<std::optional<double>> Number(std::string_view key) const;

 private:
  absl::StatusOr<int64_t> Count(std::string_view key, int64_t most,
                                std::optional<int64_t> otherwise = {}) const;
  absl::Status ReadShape();

  std::string_view cards_;  // Those before END.
  int bitpix_ = 0;
  std::vector<int64_t> shape_;
  int64_t data_bytes_ = 0;
};

}  // namespace rbserve
