#include "common/kinds/kinds.h"

#include "common/base/status.h"
#include "common/model/ensemble/ensemble_model.h"
#include "common/model/forest/forest_model.h"
#include "common/model/network/network_model.h"
#include "common/model/onnx/onnx_model.h"

namespace rbserve {
namespace {

struct Kind {
  std::string_view name;
  absl::StatusOr<std::unique_ptr<Model>> (*decode)(const InputSpec&, const ModelFiles&, Device);
};

constexpr std::array kKinds = {
    Kind{kForestKind, [](const InputSpec& input, const ModelFiles& files,
                         Device) { return DecodeForestModel(input, files); }},
    Kind{kNetworkKind, DecodeNetworkModel},
    Kind{kOnnxKind, [](const InputSpec& input, const ModelFiles& files,
                       Device) { return DecodeOnnxModel(input, files); }},
    Kind{kEnsembleKind, [](const InputSpec& input, const ModelFiles& files, Device device) {
           return DecodeEnsembleModel(input, files, DecoderOn(device));
         }}};

}  // namespace

ModelDecoder DecoderOn(Device device) {
  return [device](std::string_view kind, const InputSpec& input,
                  const ModelFiles& files) -> absl::StatusOr<std::unique_ptr<Model>> {
    for (const Kind& known : kKinds) {
      if (known.name == kind) return known.decode(input, files, device);
    }
    return Invalid("this release knows no kind of model \"", kind, "\"");
  };
}

absl::StatusOr<std::unique_ptr<Model>> DecodeModel(std::string_view kind, const InputSpec& input,
                                                   const ModelFiles& files) {
  return DecoderOn(Device::kCpu)(kind, input, files);
}

}  // namespace rbserve
