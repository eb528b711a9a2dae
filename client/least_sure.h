#pragma once

#include <map>
#include <vector>

#include "rbserve/v1/scorer.pb.h"

namespace rbserve {

// Keeps the `count` results whose odds are nearest the threshold's. Of equals, the earliest stay.
class LeastSure {
 public:
  LeastSure(size_t count, float threshold) : count_(count), threshold_(threshold) {}

  // Passes over one that has no score.
  void Add(const v1::Result& result);

  // The least sure first.
  std::vector<v1::Result> results() const;

 private:
  size_t count_;
  float threshold_;
  std::multimap<double, v1::Result> kept_;
};

}  // namespace rbserve
