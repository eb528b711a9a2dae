// A label's file, and the record of who set it. Writers must hold the model's lock.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "common/registry/index.h"

namespace rbserve {

enum class SetBy { kPerson, kAuto, kWatch };

// Such as "watch".
std::string_view SetByName(SetBy by);

// Who put `label` on `id`. With no record of that, a person did.
SetBy ReadSetBy(const std::filesystem::path& registry, const VersionId& id,
                const std::string& label);

// A person can move a label on a full disk too.
absl::Status WriteLabel(const std::filesystem::path& registry, const VersionId& id,
                        const std::string& label, SetBy by);

}  // namespace rbserve
