#include "common/formats/fits_header.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

constexpr size_t kCard = 80;
constexpr size_t kKeyLength = 8;
constexpr int64_t kMostBytes = int64_t{1} << 50;
constexpr int kMostAxes = 9;

std::optional<size_t> FindCard(std::string_view cards, std::string_view key) {
  for (size_t at = 0; at + kCard <= cards.size(); at += kCard) {
    if (absl::StripTrailingAsciiWhitespace(cards.substr(at, kKeyLength)) == key) return at;
  }
  return std::nullopt;
}

}  // namespace

bool FitsHeader::HasEnd(std::string_view block) { return FindCard(block, "END").has_value(); }

absl::StatusOr<FitsHeader> FitsHeader::Parse(std::string_view bytes) {
  const std::optional<size_t> end = FindCard(bytes, "END");
  if (!end) return absl::DataLossError("the file is cut off within a header");
  FitsHeader header;
  header.cards_ = bytes.substr(0, *end);
  RB_RETURN_IF_ERROR(header.ReadShape());
  return header;
}

absl::Status FitsHeader::ReadShape() {
  constexpr std::array kDepths = {8, 16, 32, 64, -32, -64};
  if (!absl::SimpleAtoi(Text("BITPIX").value_or(""), &bitpix_) ||
      std::ranges::count(kDepths, bitpix_) == 0) {
    return Invalid("the header has no valid BITPIX");
  }
  RB_ASSIGN_OR_RETURN(const int64_t axes, Count("NAXIS", kMostAxes));
  double values = axes > 0;
  for (int axis = 1; axis <= axes; ++axis) {
    RB_ASSIGN_OR_RETURN(shape_.emplace_back(), Count(absl::StrCat("NAXIS", axis), kMostBytes));
    values *= shape_.back();
  }
  RB_ASSIGN_OR_RETURN(const int64_t heap, Count("PCOUNT", kMostBytes, 0));
  const double bytes = (values + heap) * std::abs(bitpix_) / 8;
  if (bytes > kMostBytes) return Invalid("the header claims ", bytes, " bytes of data");
  data_bytes_ = bytes;
  return absl::OkStatus();
}

bool FitsHeader::IsImage() const {
  return Text("XTENSION").value_or("IMAGE") == "IMAGE" && shape_.size() >= 2 &&
         std::ranges::count(shape_, 0) == 0;
}

std::optional<std::string_view> FitsHeader::Text(std::string_view key) const {
  const std::optional<size_t> at = FindCard(cards_, key);
  if (!at || cards_[*at + kKeyLength] != '=') return std::nullopt;
  std::string_view value =
      absl::StripAsciiWhitespace(cards_.substr(*at, kCard).substr(kKeyLength + 1));
  const bool quoted = value.starts_with('\'');
  value.remove_prefix(quoted);
  return absl::StripAsciiWhitespace(value.substr(0, value.find(quoted ? '\'' : '/')));
}

absl::StatusOr<std::optional<double>> FitsHeader::Number(std::string_view key) const {
  const std::string_view text = Text(key).value_or("");
  if (text.empty()) return std::nullopt;
  double value = 0;
  // Fortran's exponent.
  if (absl::SimpleAtod(absl::StrReplaceAll(text, {{"D", "E"}, {"d", "e"}}), &value) &&
      std::isfinite(value)) {
    return value;
  }
  return Invalid("the header's ", key, " is not a number");
}

absl::StatusOr<int64_t> FitsHeader::Count(std::string_view key, int64_t most,
                                          std::optional<int64_t> otherwise) const {
  const std::optional<std::string_view> text = Text(key);
  if (!text && otherwise) return *otherwise;
  int64_t count = 0;
  if (text && absl::SimpleAtoi(*text, &count) && count >= 0 && count <= most) return count;
  return Invalid("the header has no ", key, " from 0 to ", most);
}

}  // namespace rbserve
