#include "common/formats/header_cards.h"

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace rbserve {
namespace {

constexpr size_t kColumns = 80;

std::optional<HeaderCard> ParseCard(std::string record) {
  record.resize(kColumns, ' ');
  std::array<char, FLEN_CARD> key{};
  std::array<char, FLEN_CARD> value{};
  std::array<char, FLEN_CARD> comment{};
  int length = 0;
  int status = 0;
  fits_get_keyname(record.data(), key.data(), &length, &status);
  fits_parse_value(record.data(), value.data(), comment.data(), &status);
  const std::string_view text =
      absl::StripAsciiWhitespace(absl::StripSuffix(absl::StripPrefix(value.data(), "'"), "'"));
  if (status != 0 || text.empty()) return std::nullopt;
  return HeaderCard{absl::AsciiStrToUpper(key.data()), std::string(text), comment.data(),
                    std::move(record)};
}

}  // namespace

std::optional<double> HeaderCard::Number() const {
  double number = 0;
  if (absl::SimpleAtod(absl::StrReplaceAll(Word(), {{"D", "E"}}), &number) &&
      std::isfinite(number)) {
    return number;
  }
  return std::nullopt;
}

std::string HeaderCard::Word() const { return absl::AsciiStrToUpper(value); }

HeaderCards::HeaderCards(std::string_view records) {
  for (; records.size() >= kColumns; records.remove_prefix(kColumns)) {
    if (auto card = ParseCard(std::string(records.substr(0, kColumns)))) Add(*std::move(card));
  }
}

void HeaderCards::Inherit(const HeaderCards& parent) {
  std::set<std::string> own;
  for (const HeaderCard& card : cards_) own.insert(card.key);
  for (const HeaderCard& card : parent.cards_) {
    if (!own.contains(card.key)) Add(card);
  }
}

void HeaderCards::Add(std::string_view key, double value) {
  if (auto card = ParseCard(absl::StrFormat("%-8s= %20.17G", key, value))) Add(*std::move(card));
}

void HeaderCards::Add(std::string_view key, std::string_view value) {
  if (auto card = ParseCard(absl::StrFormat("%-8s= '%-8s'", key, value))) Add(*std::move(card));
}

const HeaderCard* HeaderCards::Find(std::string_view key) const {
  const auto found = std::ranges::find(cards_, key, &HeaderCard::key);
  return found == cards_.end() ? nullptr : &*found;
}

std::optional<double> HeaderCards::Number(std::string_view key) const {
  const HeaderCard* card = Find(key);
  return card ? card->Number() : std::nullopt;
}

std::string HeaderCards::Word(std::string_view key) const {
  const HeaderCard* card = Find(key);
  return card ? card->Word() : "";
}

std::string HeaderCards::Records() const {
  std::string records;
  for (const HeaderCard& card : cards_) records += card.record;
  return records;
}

}  // namespace rbserve
