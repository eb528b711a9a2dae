// From a frame's files to its three planes and its candidates.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "common/frames/frame_reader.h"
#include "common/sky/subtract.h"

namespace rbserve {

struct SubtractedFrame {
  // Those planes that there are.
  Candidate Stamps(Position at, int size) const;

  DetectedFrame science;
  DetectedFrame difference;
  // These need a reference.
  Image reference;  // On the science frame's pixels.
  WcsHeader reference_wcs;
  std::optional<Mask> reference_own_mask;  // On the reference's pixels.
  std::optional<Alignment> alignment;
  std::optional<Subtraction> subtraction;  // Absent where the difference came as a file.
};

// How many frames of up to `pixels` can be worked on in `memory` bytes. At least 1.
int64_t FramesThatFit(int64_t memory, int64_t pixels, int64_t reference_pixels,
                      bool share_reference);

// Reads a reference once for all the frames that come near each other with it.
// Safe to call from many threads.
class Subtractor {
 public:
  // For a run of those frames on up to `threads` threads.
  Subtractor(const FrameOptions& options, int threads, const std::vector<FrameFiles>& frames);

  // How many the threads and the memory allow to be worked on at once.
  int frames_at_once() const { return frames_at_once_; }

  // Takes the difference from `files` if they have one. Fails, with the file and the cause, for
  // clouds, a failed alignment or a failed subtraction.
  absl::StatusOr<SubtractedFrame> Subtract(const FrameFiles& files);

  // Fails at once where every frame needs one file that is no use.
  absl::Status CheckSharedFiles(const std::vector<FrameFiles>& frames);

 private:
  struct Reference;
  absl::StatusOr<std::shared_ptr<const DetectedFrame>> ReadReference(const FrameFiles& files);
  absl::Status MakeDifference(SubtractedFrame& out) const;
  absl::Status UseReference(const FrameFiles& files, const DetectedFrame& reference,
                            SubtractedFrame& out) const;

  FrameOptions options_;
  int frames_at_once_;
  int threads_a_frame_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Reference>> recent_;
};

}  // namespace rbserve
