#include "trainer/simulate/survey.h"

#include "common/base/status.h"
#include "trainer/simulate/changes.h"

namespace rbserve {

Survey::Survey(const SurveyOptions& options) : Survey(options, MakeRandom(options.seed)) {}

Survey::Survey(const SurveyOptions& options, Random random)
    : options_(options),
      telescope_(options.random_telescope ? RandomTelescope(random) : Telescope()),
      field_(MakeField(telescope_, options.size, random)),
      reference_(SimulatedExposure::Reference(telescope_, field_, options.size, random)),
      detected_reference_(DetectIn(reference_.Read(), Plane::kReference, {})) {}

Frame Survey::Reference() const {
  Frame frame = reference_.Read();
  frame.mjd = 59000.25;
  return frame;
}

absl::StatusOr<Survey::Night> Survey::Prepare(int number) const {
  RB_RETURN_IF_ERROR(detected_reference_.status());
  Random random = MakeRandom(options_.seed, number + 1);
  SimulatedExposure exposure =
      SimulatedExposure::Science(telescope_, field_, options_.size, random);
  RB_ASSIGN_OR_RETURN(
      Differencer differencer,
      Differencer::Fit(telescope_.pipeline, exposure, reference_, *detected_reference_, random));
  return Night{random, std::move(exposure), std::move(differencer)};
}

absl::StatusOr<Visit> Survey::Observe(int number) const {
  RB_ASSIGN_OR_RETURN(Night night, Prepare(number));
  Visit visit;
  // Two changes in one star could take away more light than it has.
  const double spacing = telescope_.varied_sources ? 1 : 0;
  visit.transients =
      DrawChanges(telescope_, field_, night.exposure, options_.transients, spacing, night.random);
  visit.science = night.exposure.Read(visit.transients);
  visit.science.mjd = 60000.25 + number;
  visit.difference = {night.differencer.Difference(visit.science.image), visit.science.calibration,
                      visit.science.mjd, visit.science.wcs};
  visit.difference.calibration.saturation.reset();
  return visit;
}

std::optional<Artefact> Survey::ArtefactAt(const Night& night, Position at) const {
  const std::optional<Artefact> own = night.exposure.ArtefactAt(at);
  return own ? own : reference_.ArtefactAt(night.differencer.to_reference()(at));
}

}  // namespace rbserve
