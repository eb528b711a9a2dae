#include "trainer/report/report_page.h"

#include <format>

#include "common/base/status.h"
#include "common/page/page.h"
#include "common/page/picture.h"
#include "trainer/report/importance.h"
#include "trainer/report/plots.h"
#include "trainer/report/summary.h"

namespace rbserve {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kReport =
#include "report.html.inc"
    ;
constexpr std::string_view kChart =
#include "chart.html.inc"
    ;

constexpr size_t kGallerySize = 12;

Json FiguresTable(const std::vector<Evaluation>& evaluations) {
  Json table;
  for (size_t i = 0; i < Metrics().size(); ++i) {
    const Metric& metric = Metrics()[i];
    Json row = {{"name", metric.name}, {"needs_threshold", metric.key == "accuracy"}};
    for (const Evaluation& one : evaluations) {
      row["cells"].push_back({{"value", ValueText(metric, one.figures[i])},
                              {"interval", IntervalText(metric, one.figures[i])}});
    }
    table.push_back(row);
  }
  return table;
}

Json Confusion(const Evaluation& one) {
  const auto row = [](const char* label, double called_real, double all) {
    Json cells;
    for (const double count : {called_real, all - called_real}) {
      cells.push_back({{"count", std::llround(count)},
                       {"share", std::format("{:.1f}%", 100 * count / all)},
                       {"shade", std::format("{:.2f}", 0.5 * count / all)}});
    }
    return Json{{"label", label}, {"cells", cells}};
  };
  const RocPoint called = PointAtThreshold(one.roc, one.threshold);
  return {row("real", called.real, one.roc.back().real),
          row("bogus", called.bogus, one.roc.back().bogus)};
}

Json MistakeOverlap(const SetIndex& index, const std::vector<Evaluation>& evaluations,
                    size_t other) {
  std::array<std::array<size_t, 2>, 2> wrong{};
  for (size_t i = 0; i < index.rows.size(); ++i) {
    const bool real = index.rows[i].real;
    ++wrong[evaluations[0].CallsReal(i) != real][evaluations[other].CallsReal(i) != real];
  }
  const auto circle = [&](size_t model, size_t only) {
    return Json{{"name", evaluations[model].model}, {"colour", ModelColour(model)}, {"only", only}};
  };
  return {{"first", circle(0, wrong[1][0])},
          {"second", circle(other, wrong[0][1])},
          {"both", wrong[1][1]}};
}

absl::StatusOr<Json> ImportanceMap(const Dataset& data, const Evaluation& one) {
  RB_ASSIGN_OR_RETURN(Image shares, PixelImportance(*one.forest, one.input, data));
  const float most = std::max(std::ranges::max(shares.pixels()), 1e-9F);
  const std::string caption = std::format(
      "{} pixels, with a square-root stretch. White is {:.1f}%.", SizeText(shares), 100 * most);
  for (float& share : shares.pixels()) share = std::sqrt(std::max(share, 0.0F) / most);
  return Json{{"name", one.model}, {"uri", PictureUri(shares)}, {"caption", caption}};
}

std::string Caption(const SetIndex& index, size_t number) {
  const SetRow& row = index.rows[number];
  std::string caption = std::format("row {}, group {}", number, index.groups[row.group].name);
  if (!std::isnan(row.position.x))
    caption += std::format(" at {:.1f}, {:.1f}", row.position.x, row.position.y);
  if (!std::isnan(row.snr)) caption += std::format(", S/N {:.1f}", row.snr);
  if (!std::isnan(row.magnitude)) caption += std::format(", mag {:.2f}", row.magnitude);
  return caption;
}

absl::StatusOr<Json> Gallery(const Dataset& data, const Evaluation& one, bool real) {
  RowList wrong = data.AllRows();
  std::erase_if(wrong, [&](size_t i) {
    return data.index().rows[i].real != real || one.CallsReal(i) == real;
  });
  std::ranges::stable_sort(wrong, {},
                           [&](size_t i) { return real ? one.scores[i] : -one.scores[i]; });
  const size_t shown = std::min(wrong.size(), kGallerySize);
  Json items = Json::array();
  for (const size_t row : absl::MakeSpan(wrong).first(shown)) {
    RB_ASSIGN_OR_RETURN(const Candidate stamps, data.Read(row));
    items.push_back(
        {{"pictures", StampPictures(stamps)},
         {"score",
          one.scores[row] == kNoScore ? "no score" : std::format("{:.3f}", one.scores[row])},
         {"caption", Caption(data.index(), row)}});
  }
  return Json{{"title", std::format("{}: {} ({} of {})", one.model,
                                    real ? "real, called bogus" : "bogus, called real", shown,
                                    wrong.size())},
              {"items", items}};
}

}  // namespace

absl::StatusOr<std::string> ReportPage(std::string_view subject, const Dataset& data,
                                       const std::vector<Evaluation>& evaluations) {
  const SetIndex& index = data.index();
  Json page = {{"title", absl::StrCat("Evaluation on ", subject)},
               {"description", DescribeSet(index)},
               {"table", FiguresTable(evaluations)},
               {"roc", RocChart(evaluations).data()},
               {"reliability", ReliabilityChart(evaluations).data()}};
  if (const auto chart = BrightnessChart(index, evaluations)) page["brightness"] = chart->data();
  for (const char* list : {"warnings", "overlaps", "importances"}) page[list] = Json::array();
  for (size_t i = 0; i < evaluations.size(); ++i) {
    const Evaluation& one = evaluations[i];
    page["models"].push_back({{"name", one.model},
                              {"colour", ModelColour(i)},
                              {"threshold", std::format("{}", one.threshold)},
                              {"histogram", ScoreHistogram(index, one).data()},
                              {"confusion", Confusion(one)}});
    for (const std::string& warning : one.warnings) page["warnings"].push_back(warning);
    if (i > 0) page["overlaps"].push_back(MistakeOverlap(index, evaluations, i));
    if (one.forest) {
      RB_ASSIGN_OR_RETURN(page["importances"].emplace_back(), ImportanceMap(data, one));
    }
    for (const bool real : {true, false}) {
      RB_ASSIGN_OR_RETURN(page["galleries"].emplace_back(), Gallery(data, one, real));
    }
  }
  return RenderPage(kReport, std::move(page), {{"chart", kChart}});
}

}  // namespace rbserve
