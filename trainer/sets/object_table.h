// Tables of known objects and of variable stars.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/formats/sky_position.h"
#include "common/frames/frame_list.h"
#include "common/image/image.h"

namespace rbserve {

struct KnownObject {
  // One or both.
  std::optional<SkyPosition> sky;
  std::optional<Position> pixel;
  float magnitude = kMissing;
};

struct ObjectTable {
  std::map<size_t, std::vector<KnownObject>> by_frame;
  // The rows that name no frame. Their x and y are in the reference.
  std::vector<KnownObject> fixed;
  size_t in_other_frames = 0;
  std::string first_other_frame;
};

// A row's frame is a science frame's path, or any end of that path, with or without the file's
// endings. One that fits two frames is an error.
absl::StatusOr<ObjectTable> ReadObjectTable(const std::string& path,
                                            const std::vector<FrameFiles>& frames);

}  // namespace rbserve
