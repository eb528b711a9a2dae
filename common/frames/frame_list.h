// Which files make up each frame of a run.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace rbserve {

// Any may be empty.
struct FrameFiles {
  const std::string& name() const { return science.empty() ? difference : science; }

  std::string science;
  std::string reference;
  std::string difference;
  std::string mask;  // For `science` and `difference`.
  std::string reference_mask;
  std::vector<std::string> exposures;  // Those that `science` is a stack of.
  std::string field;
  std::string catalogue;  // In place of our own detections.
};

// As the command line gives them.
struct FrameListOptions {
  std::vector<std::string> science;
  std::vector<std::string> difference;
  std::string catalogue;  // For one science frame.
  std::string table;
  std::vector<FrameFiles> found;  // In place of all those, from a caller that has its own list.
  // These stand in for a table's empty cells.
  std::string reference;
  std::string mask;
  std::string reference_mask;
  std::vector<std::string> exposures;
};

// What a command must have for each frame.
enum class Needs { kAnything, kReference, kReferenceOrDifference };

// A frame that is named twice counts once, so that it cannot be on both sides of a split.
absl::StatusOr<std::vector<FrameFiles>> ListFrames(const FrameListOptions& options, Needs needs);

// Every file that the run reads.
std::vector<std::string> InputNames(const FrameListOptions& options,
                                    const std::vector<FrameFiles>& frames);

// The same for each way to spell one file.
std::filesystem::path FileIdentity(const std::filesystem::path& name);

}  // namespace rbserve
