#include "trainer/learn/network/pretrained.h"

#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/model/network/safetensors.h"
#include "trainer/learn/network/hub.h"

namespace rbserve {
namespace {

absl::StatusOr<Pretrained> Decode(std::string_view bytes, const Graph& graph) {
  RB_ASSIGN_OR_RETURN(Safetensors stored, DecodeSafetensors(bytes));
  if (const std::string mismatch = DescribeMismatch(graph, stored.weights); !mismatch.empty()) {
    return Invalid("these are not timm's weights for this backbone: ", mismatch);
  }
  Pretrained pretrained{.sha256 = Sha256(bytes)};
  for (const Parameter& parameter : graph.Parameters()) {
    pretrained.weights.insert(stored.weights.extract(parameter.name));
  }
  return pretrained;
}

}  // namespace

absl::StatusOr<Pretrained> ReadPretrained(const fs::path& file, const Graph& graph) {
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  return About(file.string(), Decode(bytes, graph));
}

absl::StatusOr<Pretrained> FetchPretrained(const HubWeights& hub, const Graph& graph) {
  if (hub.repository.empty()) {
    return Invalid(
        "timm keeps xception's weights off the Hugging Face hub; save them with ",
        "safetensors.torch.save_file(timm.create_model('legacy_xception', ",
        "pretrained=True).state_dict(), 'xception.safetensors'), and give that as --weights");
  }
  RB_ASSIGN_OR_RETURN(
      const std::string bytes,
      FetchFromHub(hub, HubSettings::FromEnvironment(),
                   [&](std::string_view fetched) { return Decode(fetched, graph).status(); }));
  return About(hub.repository, Decode(bytes, graph));
}

}  // namespace rbserve
