#include "client/scan_views.h"

#include <format>

#include "client/cards.h"

namespace rbserve {
namespace {

std::vector<std::string> Lines(const ScanRow& row) {
  std::vector<std::string> lines = {
      std::format("x, y {:.2f}, {:.2f} · S/N {:.1f}", row.position.x, row.position.y, row.snr)};
  if (row.magnitude) lines[0] += std::format(" · mag {:.2f}", *row.magnitude);
  if (row.sky) lines.push_back(std::format("RA, Dec {:.6f}, {:+.6f}", row.sky->ra, row.sky->dec));
  if (!row.field.empty()) lines.push_back("field " + row.field);
  return lines;
}

}  // namespace

std::string RegionFile(const ScannedFrame& frame, const Scorer& scorer) {
  std::string text = "# Region file format: DS9 version 4.1\nimage\n";
  for (const ScanRow& row : frame.rows) {
    if (!std::isfinite(row.position.x + row.position.y)) continue;
    text += std::format("circle({:.2f},{:.2f},{:.1f}) # ", row.position.x, row.position.y,
                        std::max(2.0 * frame.fwhm, 4.0));
    if (!row.result.has_prediction()) {
      text += "color=yellow tag={error}\n";
    } else if (scorer.IsReal(row.result)) {
      text += std::format("color=green width=2 text={{{:.3f}}} tag={{real}}\n", row.score());
    } else {
      text += "color=red dash=1 tag={bogus}\n";
    }
  }
  return text;
}

std::string CandidatesPage(const std::string& subject, const std::vector<const ScanRow*>& rows,
                           size_t shown, const Scorer& scorer) {
  std::vector<nlohmann::json> cards;
  for (const ScanRow* row : absl::MakeSpan(rows).subspan(0, shown)) {
    cards.push_back(Card(row->result, scorer, row->pictures, Lines(*row)));
  }
  const auto real =
      std::ranges::count_if(rows, [&](auto* row) { return scorer.IsReal(row->result); });
  return CardsPage(
      "Candidates in " + subject,
      std::format("The best {} of {} detections. Called real by {}: {}, at a threshold of {}.",
                  cards.size(), rows.size(), scorer.model(), real, scorer.threshold()),
      cards);
}

}  // namespace rbserve
