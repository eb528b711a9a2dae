#include "client/cards.h"

#include <format>

#include "absl/strings/str_join.h"
#include "common/page/page.h"

namespace rbserve {
namespace {

constexpr std::string_view kCandidates =
#include "candidates.html.inc"
    ;

}  // namespace

nlohmann::json Card(const v1::Result& result, const Scorer& scorer, nlohmann::json pictures,
                    const std::vector<std::string>& lines) {
  const bool scored = result.has_prediction();
  return {{"pictures", std::move(pictures)},
          {"id", result.id()},
          {"score", scored ? std::format("{:.3f}", result.prediction().score()) : "no score"},
          {"verdict", scored ? (scorer.IsReal(result) ? "real" : "bogus") : ""},
          {"flags", scored ? absl::StrJoin(result.prediction().flags(), " ") : result.error()},
          {"lines", lines}};
}

std::string CardsPage(const std::string& title, const std::string& description,
                      const std::vector<nlohmann::json>& cards) {
  return RenderPage(kCandidates,
                    {{"title", title}, {"description", description}, {"items", cards}});
}

}  // namespace rbserve
