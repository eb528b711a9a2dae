#pragma once

#include <map>
#include <string>

#include "common/model/model.h"
#include "trainer/learn/dataset.h"

namespace rbserve {

struct FitRows {
  RowList training;
  RowList validation;  // Chooses the epoch and calibrates, in a recipe that does those.
};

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

  // On one kind of processor, the same rows and seed give the same files on any number of threads.
  virtual absl::StatusOr<ModelFiles> Fit(const FitRows& rows, Purpose purpose) = 0;

  // How many calls of Fit may run at once, where one cannot keep the threads busy.
  virtual int FitsAtOnce() const { return 1; }
};

// `subject` starts the error, as in "the recipe".
absl::Status CheckSetHasPlanes(const SetIndex& set, const std::vector<Plane>& planes,
                               std::string_view subject);

// `size` pixels a side. Below the paper's size, the sky and the noise still come from that.
absl::StatusOr<InputSpec> InputOfSize(const SetIndex& set, std::vector<Plane> planes, int size,
                                      Scaling scaling);

// Gives `take` each row that the server would score, from many threads. Returns which those are.
absl::StatusOr<std::vector<uint8_t>> ReadViews(const Dataset& data, const InputSpec& input,
                                               int threads,
                                               absl::FunctionRef<void(size_t, View)> take);

// Those of `rows` that are usable. Fails unless they hold both classes.
absl::StatusOr<RowList> UsableRows(const SetIndex& set, RowList rows,
                                   const std::vector<uint8_t>& usable, std::string_view purpose);

}  // namespace rbserve
