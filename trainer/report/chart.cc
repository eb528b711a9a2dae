#include "trainer/report/chart.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace rbserve {
namespace {

// The plot's area in chart.html.
constexpr Position kOrigin{52, 260};
constexpr Position kExtent{436, -250};

double Share(const Chart::Axis& axis, double value) {
  value = std::clamp(value, axis.low, axis.high);
  return axis.logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                          : (value - axis.low) / (axis.high - axis.low);
}

std::vector<double> Ticks(const Chart::Axis& axis) {
  std::vector<double> ticks;
  if (axis.logarithmic) {
    for (int power = std::floor(std::log10(axis.low)); power <= std::log10(axis.high); ++power) {
      for (const double digit : {1, 2, 5}) {
        if (digit == 1 || axis.high < 300 * axis.low) ticks.push_back(digit * std::pow(10, power));
      }
    }
  } else {
    const double range = axis.high - axis.low;
    double step = std::pow(10, std::floor(std::log10(range)) - 1);
    for (const double factor : {2.0, 2.5, 2.0}) step *= range / step > 7 ? factor : 1;
    const double first = std::floor(axis.low / step);
    for (int i = 0; i < 12; ++i) ticks.push_back((first + i) * step);
  }
  const double slack = axis.logarithmic ? 1e-9 * axis.low : 1e-9 * (axis.high - axis.low);
  std::erase_if(ticks,
                [&](double tick) { return tick < axis.low - slack || tick > axis.high + slack; });
  return ticks;
}

}  // namespace

std::string_view ModelColour(size_t number) {
  // Okabe and Ito's palette, less the two colours that stand for real and bogus.
  constexpr std::array kColours = {"#009e73", "#cc79a7", "#e69f00",
                                   "#56b4e9", "#000000", "#999999"};
  return kColours[number % kColours.size()];
}

Chart::Chart(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
  data_ = {{"x_title", x_.title}, {"y_title", y_.title}};
  for (const char* list : {"x_ticks", "y_ticks", "lines", "dots", "marks"}) {
    data_[list] = nlohmann::json::array();
  }
  for (const double tick : Ticks(x_)) {
    data_["x_ticks"].push_back({{"at", Place({tick, y_.low}).x}, {"text", absl::StrCat(tick)}});
  }
  for (const double tick : Ticks(y_)) {
    data_["y_ticks"].push_back({{"at", Place({x_.low, tick}).y}, {"text", absl::StrCat(tick)}});
  }
}

Position Chart::Place(Position value) const {
  return {std::round(2 * (kOrigin.x + kExtent.x * Share(x_, value.x))) / 2,
          std::round(2 * (kOrigin.y + kExtent.y * Share(y_, value.y))) / 2};
}

void Chart::AddLine(const std::string& name, std::string_view colour,
                    const std::vector<Position>& points) {
  std::string path;
  Position last;
  for (const Position point : points) {
    const Position at = Place(point);
    if (Distance(at, std::exchange(last, at)) > 0) absl::StrAppend(&path, at.x, ",", at.y, " ");
  }
  data_["lines"].push_back({{"name", name}, {"colour", colour}, {"points", path}});
}

void Chart::AddDot(std::string_view colour, Position at) {
  data_["dots"].push_back({{"colour", colour}, {"x", Place(at).x}, {"y", Place(at).y}});
}

void Chart::AddMark(double x) { data_["marks"].push_back(Place({x, y_.low}).x); }

}  // namespace rbserve
