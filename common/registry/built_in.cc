#include "common/registry/built_in.h"

#include "common/base/files.h"

namespace rbserve {

absl::StatusOr<fs::path> BuiltInRegistry() {
  std::error_code ignored;
  const fs::path prefix = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  fs::path registry = prefix / "share/rbserve/models";
  if (fs::is_directory(registry / kBuiltInModel, ignored)) return registry;
  return absl::NotFoundError("the built-in model is not in " + registry.string() +
                             "; keep the share folder beside the folder of the programs");
}

}  // namespace rbserve
