// A frame's FITS header, as pipelines really write it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rbserve {

struct HeaderCard {
  // Quoted or not, and with Fortran's exponent too. Absent unless it is finite.
  std::optional<double> Number() const;
  // In capitals.
  std::string Word() const;

  std::string key;    // In capitals, and without HIERARCH.
  std::string value;  // Without its quotes and its padding.
  std::string comment;
  std::string record;  // All 80 columns.
};

class HeaderCards {
 public:
  HeaderCards() = default;
  // From 80-column records. Those with no value are dropped.
  explicit HeaderCards(std::string_view records);

  // Adds the cards of `parent` whose keys are not here.
  void Inherit(const HeaderCards& parent);
  // Appends a card that has this number or string.
  void Add(std::string_view key, double value);
  void Add(std::string_view key, std::string_view value);
  void Add(HeaderCard card) { cards_.push_back(std::move(card)); }

  // The first with that key, or null.
  const HeaderCard* Find(std::string_view key) const;
  bool Has(std::string_view key) const { return Find(key) != nullptr; }
  std::optional<double> Number(std::string_view key) const;
  // Empty where there is none.
  std::string Word(std::string_view key) const;

  const std::vector<HeaderCard>& all() const { return cards_; }
  std::string Records() const;

 private:
  std::vector<HeaderCard> cards_;
};

}  // namespace rbserve
