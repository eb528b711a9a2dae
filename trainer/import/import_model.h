#pragma once

#include "common/registry/publish.h"
#include "trainer/import/import_options.h"

namespace rbserve {

// Runs the model, and refuses one that does not turn stamps into a score. Errors name the file.
absl::StatusOr<Draft> ImportModel(const ImportModelOptions& options);

}  // namespace rbserve
