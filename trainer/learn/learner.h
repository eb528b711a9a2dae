#pragma once

#include <map>
#include <string>

#include "common/model/model.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

// One recipe, ready to fit models to rows of one dataset.
class Learner {
 public:
  struct Description {
    std::string kind;
    InputSpec input;
    std::map<std::string, std::string> settings;
    // How far another processor's rounding may move a score.
    float tolerance = 0;
  };

  // A fold's model only gives figures and is then dropped, so it may be a cheaper one.
  enum class Purpose { kFold, kPublish };

  virtual ~Learner() = default;

  virtual Description Describe() const = 0;

  // The same rows and seed give the same files, on any number of threads.
  virtual absl::StatusOr<ModelFiles> Fit(const RowList& rows, Purpose purpose) const = 0;
};

}  // namespace rbserve
