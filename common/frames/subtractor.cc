#include "common/frames/subtractor.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/sky/quality.h"

namespace rbserve {
namespace {

Exposure AsExposure(const DetectedFrame& detected) {
  return {detected.frame.image, detected.found};
}

}  // namespace

Candidate SubtractedFrame::Stamps(Position at, int size) const {
  Candidate stamps;
  stamps[Plane::kScience] = Crop(science.frame.image, at, size);
  if (!reference.empty()) stamps[Plane::kReference] = Crop(reference, at, size);
  stamps[Plane::kDifference] = Crop(difference.frame.image, at, size);
  return stamps;
}

struct Subtractor::Reference {
  explicit Reference(std::pair<std::string, std::string> files) : names(std::move(files)) {}

  std::pair<std::string, std::string> names;
  std::once_flag once;
  absl::StatusOr<DetectedFrame> detected;
};

absl::StatusOr<std::shared_ptr<const DetectedFrame>> Subtractor::ReadReference(
    const FrameFiles& files) {
  const std::pair names(files.reference, files.reference_mask);
  std::shared_ptr<Reference> entry;
  {
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(recent_, names, &Reference::names);
    entry =
        known != recent_.end() ? *known : recent_.emplace_back(std::make_shared<Reference>(names));
    if (recent_.size() > capacity_) recent_.pop_front();
  }
  std::call_once(entry->once,
                 [&] { entry->detected = ReadAndDetect(files, Plane::kReference, options_); });
  RB_RETURN_IF_ERROR(entry->detected.status());
  return std::shared_ptr<const DetectedFrame>(entry, &*entry->detected);
}

absl::Status Subtractor::CheckSharedFiles(const std::vector<FrameFiles>& frames) {
  const auto shared = [&](std::string FrameFiles::* file) {
    const std::string& name = frames[0].*file;
    return frames.size() > 1 && !name.empty() &&
           std::ranges::count(frames, name, file) == std::ssize(frames);
  };
  if (shared(&FrameFiles::mask)) RB_RETURN_IF_ERROR(ReadMask(frames[0].mask).status());
  return shared(&FrameFiles::reference) ? ReadReference(frames[0]).status() : absl::OkStatus();
}

absl::Status Subtractor::UseReference(const FrameFiles& files, const DetectedFrame& reference,
                                      SubtractedFrame& out) const {
  const Frame& science = out.science.frame;
  RB_ASSIGN_OR_RETURN(out.alignment, Align(out.science.found, reference.found, threads_a_frame_));
  out.reference_header = reference.frame.header;
  if (files.difference.empty()) {
    RB_ASSIGN_OR_RETURN(out.subtraction,
                        Subtraction::Fit(AsExposure(out.science), AsExposure(reference),
                                         *out.alignment, threads_a_frame_));
  }
  return ParallelTry(2, threads_a_frame_, [&](size_t task) {
    if (task == 0) return out.subtraction ? MakeDifference(out) : absl::OkStatus();
    out.reference = AlignedReference(AsExposure(reference), out.alignment->to_reference,
                                     science.image.width(), science.image.height());
    return absl::OkStatus();
  });
}

absl::Status Subtractor::MakeDifference(SubtractedFrame& out) const {
  const Frame& science = out.science.frame;
  Frame difference{out.subtraction->Difference(science.image), science.calibration, science.mjd,
                   science.header};
  difference.calibration.saturation.reset();
  RB_ASSIGN_OR_RETURN(out.difference,
                      DetectIn(std::move(difference), Plane::kDifference, options_));
  // In a sparse field, new sources may outnumber the stars.
  std::vector<Source> stars(out.alignment->matches.size());
  std::ranges::transform(out.alignment->matches, stars.begin(), &Alignment::Match::science);
  RB_RETURN_IF_ERROR(CheckSubtraction(out.science.found, out.difference.found, stars));
  return CheckResiduals(out.science.found, out.difference.found, stars);
}

absl::StatusOr<SubtractedFrame> Subtractor::Subtract(const FrameFiles& files) {
  absl::StatusOr<DetectedFrame> ours;
  absl::StatusOr<DetectedFrame> given;
  absl::StatusOr<std::shared_ptr<const DetectedFrame>> reference;
  ParallelFor(3, threads_a_frame_, [&](size_t i) {
    if (i == 0) ours = ReadAndDetect(files, Plane::kScience, options_);
    if (i == 1 && !files.difference.empty())
      given = ReadAndDetect(files, Plane::kDifference, options_);
    if (i == 2 && !files.reference.empty()) reference = ReadReference(files);
  });
  SubtractedFrame out;
  RB_ASSIGN_OR_RETURN(out.science, std::move(ours));
  const Image& science = out.science.frame.image;
  if (!files.difference.empty()) {
    RB_ASSIGN_OR_RETURN(out.difference, std::move(given));
    if (!science.SameSize(out.difference.frame.image)) {
      return Invalid(files.difference, ": the difference is ", SizeText(out.difference.frame.image),
                     " but the science frame is ", SizeText(science));
    }
  }
  // One faint star is enough here: in a small field it may be the transient itself.
  RB_RETURN_IF_ERROR(
      About(files.science, CheckScience(out.science.found, /*needed=*/1, /*snr=*/3)));
  if (!files.difference.empty()) {
    RB_RETURN_IF_ERROR(About(
        files.difference,
        CheckSubtraction(out.science.found, out.difference.found, out.science.found.sources)));
  }
  if (files.reference.empty()) return out;
  RB_RETURN_IF_ERROR(About(files.science, reference.status()));
  RB_RETURN_IF_ERROR(About(absl::StrCat(files.science, " against ", files.reference),
                           UseReference(files, **reference, out)));
  return out;
}

}  // namespace rbserve
