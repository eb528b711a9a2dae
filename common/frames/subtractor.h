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
  std::string reference_header;
  std::optional<Alignment> alignment;
  std::optional<Subtraction> subtraction;  // Absent where the difference came as a file.
};

// Reads a reference once for all the frames that come near each other with it.
// Safe to call from many threads.
class Subtractor {
 public:
  // For a run of `frames` frames on `threads` threads.
  Subtractor(const FrameOptions& options, int threads, size_t frames)
      : options_(options), capacity_(threads), threads_a_frame_(threads / frames) {}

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
  size_t capacity_;
  int threads_a_frame_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<Reference>> recent_;
};

}  // namespace rbserve
