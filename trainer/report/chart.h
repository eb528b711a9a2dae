// Lays out a line chart for chart.html to draw as SVG.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "common/image/image.h"

namespace rbserve {

// Tells the models apart, to colour-blind readers too.
std::string_view ModelColour(size_t number);

class Chart {
 public:
  // Values outside `low` to `high` are drawn at the border.
  struct Axis {
    std::string title;
    double low = 0;
    double high = 1;
    bool logarithmic = false;
  };

  Chart(Axis x, Axis y);

  void AddLine(const std::string& name, std::string_view colour,
               const std::vector<Position>& points);
  void AddDot(std::string_view colour, Position at);
  // A dashed upright line.
  void AddMark(double x);

  const nlohmann::json& data() const { return data_; }

 private:
  Position Place(Position value) const;

  Axis x_;
  Axis y_;
  nlohmann::json data_;
};

}  // namespace rbserve
