#include "trainer/sets/frame_set.h"

#include "common/base/status.h"
#include "common/sky/quality.h"
#include "trainer/sets/fingerprint.h"

namespace rbserve {

FrameRows::FrameRows(SetBuilder& builder, size_t number, const FrameFiles& files,
                     const Detections& found, uint64_t seed)
    : builder_(builder),
      number_(number),
      random_(MakeRandom(seed, FrameFingerprint(MakeStarPattern(found.sources)))) {
  builder.NameGroup(number, {files.name(), MakeStarPattern(found.sources), files.field});
}

void FrameRows::Add(SetRow row, float fwhm, absl::FunctionRef<Candidate()> cut) {
  row.group = number_;
  builder_.Add({std::move(row), number_, random_(), fwhm}, cut);
}

SetRow MeasuredRow(bool real, const Source& source, const Calibration& calibration,
                   std::string origin) {
  return {.real = real,
          .position = source.position,
          .snr = static_cast<float>(source.snr()),
          .magnitude = static_cast<float>(calibration.Magnitude(source.flux).value_or(NAN)),
          .origin = std::move(origin)};
}

absl::Status CheckFitToTrainOn(const FrameFiles& files, const Detections& science) {
  return About(files.science, CheckScience(science, /*needed=*/5, /*snr=*/10));
}

}  // namespace rbserve
