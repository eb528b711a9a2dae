#include "common/model/network/network_model.h"

#include "absl/strings/numbers.h"
#include "common/base/status.h"
#include "common/base/vectorised.h"
#include "common/model/network/fused_network.h"
#include "common/model/network/network.h"
#include "common/model/network/safetensors.h"

namespace rbserve {
namespace {

constexpr const char* kNetworkFile = "network.safetensors";

absl::Status Fault(const std::exception& error) {
  const std::string_view message = error.what();  // A stack trace follows its first line.
  return absl::InternalError(message.substr(0, message.find('\n')));
}

// What is missing may be what shows a stamp to be bogus, so by the odds alone such stamps would
// score higher. This many log odds undo that on simulated ones. Stored models rest on the factor.
RB_VECTORISED double Caution(const InputSpec& input, absl::Span<const float> row) {
  if (!input.IsMasked()) return 0;
  const absl::Span<const float> missing = row.last(row.size() / input.Maps());
  int count = 0;
  for (const float flag : missing) count += flag != 0;
  return 2.5 * count / missing.size();
}

class NetworkModel : public Model {
 public:
  NetworkModel(InputSpec input, Graph graph, const Weights& weights, Device device)
      : input_(std::move(input)) {
    if (device == Device::kCpu) fused_ = FusedNetwork::Make(graph, weights);
    if (!fused_) network_.emplace(std::move(graph), weights, device);
  }

  const InputSpec& input() const override { return input_; }

  size_t BatchRows() const override { return fused_ ? fused_->block_rows() : SIZE_MAX; }

  absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
    try {
      const std::vector<float> log_odds =
          fused_ ? fused_->LogOdds(batch.values()) : network_->LogOdds(batch.values());
      for (size_t i = 0; i < log_odds.size(); ++i) {
        scores[i] = Probability(log_odds[i] - Caution(input_, batch.row(i)));
      }
      return absl::OkStatus();
    } catch (const std::exception& error) {
      return Fault(error);
    }
  }

 private:
  InputSpec input_;
  // One of the two.
  std::optional<FusedNetwork> fused_;
  std::optional<Network> network_;
};

}  // namespace

absl::StatusOr<Graph> GraphFor(const Architecture& architecture, const InputSpec& input) {
  const auto& [name, picture_side] = architecture;
  if (picture_side < 0 || picture_side > kMaxPictureSide) {
    return Invalid("the input size is ", picture_side, ", and the limit is ", kMaxPictureSide);
  }
  const Shape stamp{static_cast<int>(input.Maps()), input.RowSide(), input.RowSide()};
  std::optional<Graph> graph = BuildGraph(architecture, stamp);
  if (!graph) return Invalid("this release knows no network \"", name, "\"");
  if (graph->Fits()) return *std::move(graph);
  for (int side = picture_side + 1; picture_side > 0 && side <= kMaxPictureSide; ++side) {
    if (BuildGraph({name, side}, stamp)->Fits()) {
      return Invalid(name, " needs an input size of at least ", side, ", not ", picture_side);
    }
  }
  return Invalid(stamp.width, " pixels a side are too few for ", name);
}

ModelFiles EncodeNetworkModel(const Architecture& architecture, Weights weights) {
  return {{kNetworkFile,
           EncodeSafetensors({std::move(weights),
                              {{"architecture", architecture.name},
                               {"input_size", absl::StrCat(architecture.picture_side)}}})}};
}

absl::StatusOr<StoredNetwork> ReadNetwork(const ModelFiles& files) {
  const auto file = files.find(kNetworkFile);
  if (file == files.end()) return Invalid("there is no ", kNetworkFile);
  RB_ASSIGN_OR_RETURN(Safetensors stored, About(kNetworkFile, DecodeSafetensors(file->second)));
  Architecture architecture{stored.metadata["architecture"]};
  if (!absl::SimpleAtoi(stored.metadata["input_size"], &architecture.picture_side)) {
    return Invalid(kNetworkFile, ": it gives no input size");
  }
  return StoredNetwork{std::move(architecture), std::move(stored.weights)};
}

absl::StatusOr<std::unique_ptr<Model>> DecodeNetworkModel(const InputSpec& input,
                                                          const ModelFiles& files, Device device) {
  RB_ASSIGN_OR_RETURN(const StoredNetwork stored, ReadNetwork(files));
  RB_ASSIGN_OR_RETURN(Graph graph, GraphFor(stored.architecture, input));
  if (const std::string mismatch = DescribeMismatch(graph, stored.weights); !mismatch.empty()) {
    return Invalid(kNetworkFile, ": ", mismatch);
  }
  try {
    return std::make_unique<NetworkModel>(input, std::move(graph), stored.weights, device);
  } catch (const std::exception& error) {
    return Fault(error);
  }
}

}  // namespace rbserve
