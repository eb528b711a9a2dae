// Repeated visits to one synthetic field, whose truth is known.
#pragma once

#include <cstdint>
#include <vector>

#include "trainer/simulate/differencer.h"

namespace rbserve {

struct SurveyOptions {
  int size = 512;
  int transients = 1;  // In each visit.
  uint64_t seed = 1;
  bool random_telescope = false;  // Or the plain one.
};

struct Visit {
  Frame science;
  Frame difference;
  std::vector<Change> transients;
};

// Safe to call from many threads.
class Survey {
 public:
  explicit Survey(const SurveyOptions& options);

  const Telescope& telescope() const { return telescope_; }
  const Field& field() const { return field_; }

  // A frame of the field with nothing new in it.
  Frame Reference() const;

  // The same number always gives the same visit.
  absl::StatusOr<Visit> Observe(int number) const;

  // A visit before its real sources are chosen.
  struct Night {
    Random random;
    SimulatedExposure exposure;
    Differencer differencer;
  };
  absl::StatusOr<Night> Prepare(int number) const;

  // Of the exposure or of the reference, at a place in the exposure.
  std::optional<Artefact> ArtefactAt(const Night& night, Position at) const;

 private:
  Survey(const SurveyOptions& options, Random random);

  SurveyOptions options_;
  Telescope telescope_;
  Field field_;
  SimulatedExposure reference_;
  absl::StatusOr<DetectedFrame> detected_reference_;
};

}  // namespace rbserve
