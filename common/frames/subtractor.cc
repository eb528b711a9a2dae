#include "common/frames/subtractor.h"

#include <algorithm>
#include <set>

#include "common/base/parallel.h"
#include "common/base/resources.h"
#include "common/base/status.h"
#include "common/frames/given_difference.h"
#include "common/sky/quality.h"

namespace rbserve {
namespace {

Exposure AsExposure(const DetectedFrame& detected) {
  return {detected.frame.image, detected.found};
}

int FramesAtOnce(int threads, const std::vector<FrameFiles>& frames) {
  if (threads == 1 || frames.size() == 1) return 1;
  int64_t pixels = 0;
  int64_t reference_pixels = 0;
  std::set<std::string> references = {""};
  for (const FrameFiles& files : frames) {
    const Plane role = files.science.empty() ? Plane::kDifference : Plane::kScience;
    pixels = std::max(pixels, CountFramePixels(files.name(), role));
    if (!references.insert(files.reference).second) continue;
    reference_pixels =
        std::max(reference_pixels, CountFramePixels(files.reference, Plane::kReference));
  }
  const int64_t fit = FramesThatFit(AvailableMemory(), pixels, reference_pixels,
                                    /*share_reference=*/references.size() <= 2);
  return std::min<int64_t>({threads, fit, std::ssize(frames)});
}

}  // namespace

int64_t FramesThatFit(int64_t memory, int64_t pixels, int64_t reference_pixels,
                      bool share_reference) {
  // The peak of `inject`, which needs most, with a tenth to spare.
  constexpr int64_t kBytesAPixel = 54;
  constexpr int64_t kBytesAReferencePixel = 18;
  constexpr int64_t kBytesAThread = 32 << 20;
  const int64_t reference = kBytesAReferencePixel * reference_pixels;
  const int64_t each = kBytesAPixel * pixels + kBytesAThread + (share_reference ? 0 : reference);
  return std::max<int64_t>((memory - (share_reference ? reference : 0)) / each, 1);
}

Subtractor::Subtractor(const FrameOptions& options, int threads,
                       const std::vector<FrameFiles>& frames)
    : options_(options),
      frames_at_once_(FramesAtOnce(threads, frames)),
      threads_a_frame_(threads / frames.size()) {}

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
    if (std::ssize(recent_) > frames_at_once_) recent_.pop_front();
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
  if (files.difference.empty()) {
    // Clipping a sixth of the science frame's sky adds a fifth to a faint source's flux.
    RB_RETURN_IF_ERROR(About("the frame", CheckSkyNotClipped(science.image, 0.1)));
    RB_RETURN_IF_ERROR(About("the reference", CheckSkyNotClipped(reference.frame.image, 0.35)));
  }
  RB_ASSIGN_OR_RETURN(out.alignment, Align(out.science.found, reference.found, threads_a_frame_));
  out.reference_wcs = reference.frame.wcs;
  out.reference_own_mask = reference.frame.own_mask;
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
  Frame difference{.image = out.subtraction->Difference(science.image),
                   .calibration = science.calibration,
                   .mjd = science.mjd,
                   .wcs = science.wcs,
                   .zero_point_doubt = science.zero_point_doubt,
                   .is_bayer = science.is_bayer};
  difference.calibration.saturation.reset();
  RB_ASSIGN_OR_RETURN(out.difference,
                      DetectIn(std::move(difference), Plane::kDifference, options_));
  // In a sparse field, new sources may outnumber the stars.
  std::vector<Source> stars(out.alignment->matches.size());
  std::ranges::transform(out.alignment->matches, stars.begin(), &Alignment::Match::science);
  RB_RETURN_IF_ERROR(CheckLinearity(out.science.found, out.difference.found, stars));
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
    RB_RETURN_IF_ERROR(About(files.difference, CheckSameExposure(out.science, out.difference)));
    SettleZeroPoint(out.science, options_, out.difference);
  }
  if (files.reference.empty()) return out;
  RB_RETURN_IF_ERROR(About(files.science, reference.status()));
  RB_RETURN_IF_ERROR(About(absl::StrCat(files.science, " against ", files.reference),
                           UseReference(files, **reference, out)));
  return out;
}

}  // namespace rbserve
