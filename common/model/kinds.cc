#include "common/model/kinds.h"

#include "common/base/status.h"
#include "common/model/forest/forest_model.h"

namespace rbserve {
namespace {

struct Kind {
  std::string_view name;
  absl::StatusOr<std::unique_ptr<Model>> (*decode)(const InputSpec&, const ModelFiles&);
};

constexpr std::array kKinds = {Kind{kForestKind, DecodeForestModel}};

}  // namespace

absl::StatusOr<std::unique_ptr<Model>> DecodeModel(std::string_view kind, const InputSpec& input,
                                                   const ModelFiles& files) {
  for (const Kind& known : kKinds) {
    if (known.name == kind) return known.decode(input, files);
  }
  return Invalid("this release knows no kind of model \"", kind, "\"");
}

}  // namespace rbserve
