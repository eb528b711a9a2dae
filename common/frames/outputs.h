// Checks a command's outputs before its work, so that none replaces an input or another output.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/frames/frame_list.h"

namespace rbserve {

// Makes the folders above `outputs`. An empty name is one that was not asked for.
absl::Status PrepareOutputs(const std::vector<std::filesystem::path>& outputs,
                            const std::vector<std::string>& inputs, bool overwrite);

// A path for each frame. That is `out` itself for one --science, unless it is a folder. Otherwise
// "night/a.fits.fz[2]" gives "a_2" and `ending`, in the folder `out`.
absl::StatusOr<std::vector<std::filesystem::path>> OutputForEachFrame(
    const FrameListOptions& list, const std::vector<FrameFiles>& frames,
    const std::filesystem::path& out, std::string_view ending);

}  // namespace rbserve
