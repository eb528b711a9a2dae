#include "common/model/onnx/onnx_model.h"

#include <algorithm>
#include <numeric>

#include "common/base/status.h"
#include "common/base/vectorised.h"
#include "common/model/network/architecture.h"
#include "common/model/network/fused_network.h"
#include "common/model/onnx/onnx_graph.h"
#include "common/model/onnx/onnx_session.h"
#include "common/model/onnx/plain_cnn.h"
#include "common/registry/manifest.h"
#include "google/protobuf/json/json.h"

namespace rbserve {
namespace {

constexpr const char* kModelFile = "model.onnx";
constexpr const char* kBindingFile = "onnx.json";

// NaN where `columns` are not probabilities.
float ScoreOf(std::vector<float> columns, const v1::OnnxBinding& binding) {
  constexpr float kRounding = 1e-5F;
  constexpr double kRoundingOfSum = 0.02;  // As in a quantised model.
  if (binding.logits() && columns.size() == 1) return Probability(columns[0]);
  if (binding.logits()) {
    const float highest = std::ranges::max(columns);
    for (float& column : columns) column = std::exp(column - highest);
    const double sum = std::accumulate(columns.begin(), columns.end(), 0.0);
    for (float& column : columns) column /= sum;
  }
  const auto in_range = [](float column) {
    return column >= -kRounding && column <= 1 + kRounding;
  };
  const double sum = std::accumulate(columns.begin(), columns.end(), 0.0);
  if (!std::ranges::all_of(columns, in_range) ||
      (columns.size() > 1 && std::abs(sum - 1) > kRoundingOfSum)) {
    return NAN;
  }
  double score = 0;
  for (const uint32_t column : binding.real_classes()) score += columns[column];
  return std::clamp(score, 0.0, 1.0);
}

// Missing pixels become 0, as a ReLU would swallow NaN in silence.
template <size_t kPlanes>
void Interleave(const float* __restrict row, size_t area, float* __restrict values) {
  for (size_t i = 0; i < area; ++i) {
    for (size_t plane = 0; plane < kPlanes; ++plane) {
      values[i * kPlanes + plane] = ZeroIfMissing(row[plane * area + i]);
    }
  }
}

RB_VECTORISED void Arrange(absl::Span<const float> row, size_t interleaved,
                           std::vector<float>& values) {
  const size_t area = row.size() / interleaved;
  if (interleaved == 1) Interleave<1>(row.data(), area, values.data());
  if (interleaved == 2) Interleave<2>(row.data(), area, values.data());
  if (interleaved == 3) Interleave<3>(row.data(), area, values.data());
}

class OnnxModel : public Model {
 public:
  OnnxModel(InputSpec input, v1::OnnxBinding binding, OnnxSession session)
      : input_(std::move(input)), binding_(std::move(binding)), session_(std::move(session)) {
    shape_.insert(shape_.end(), binding_.input_shape().begin(), binding_.input_shape().end());
  }

  const InputSpec& input() const override { return input_; }

  size_t BatchRows() const override { return 1; }

  // A row at a time, which costs a network nothing. Some graphs normalise or quantise over their
  // batch, and a score must not depend on that.
  absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
    std::vector<float> values(batch.row_size());
    for (size_t row = 0; row < batch.rows(); ++row) {
      Arrange(batch.row(row), binding_.channels_last() ? input_.planes.size() : 1, values);
      RB_ASSIGN_OR_RETURN(OnnxSession::Output output,
                          session_.Run(shape_, absl::MakeSpan(values), binding_.output()));
      if (std::ranges::max(binding_.real_classes()) >= output.values.size()) {
        return absl::InternalError("the model's output has no column for real");
      }
      scores[row] = ScoreOf(std::move(output.values), binding_);
    }
    return absl::OkStatus();
  }

 private:
  InputSpec input_;
  v1::OnnxBinding binding_;
  OnnxSession session_;
  std::vector<int64_t> shape_ = {1};
};

// The same scores from our own engine, for the graphs that it can run.
class FusedOnnxModel : public Model {
 public:
  FusedOnnxModel(InputSpec input, v1::OnnxBinding binding, FusedNetwork network, bool sigmoid)
      : input_(std::move(input)),
        binding_(std::move(binding)),
        network_(std::move(network)),
        sigmoid_(sigmoid) {}

  const InputSpec& input() const override { return input_; }
  size_t BatchRows() const override { return network_.block_rows(); }

  absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
    std::vector<float> values(batch.values().size());
    Arrange(batch.values(), 1, values);
    for (size_t row = 0; const float output : network_.LogOdds(values)) {
      scores[row++] =
          ScoreOf({sigmoid_ ? static_cast<float>(Probability(output)) : output}, binding_);
    }
    return absl::OkStatus();
  }

 private:
  InputSpec input_;
  v1::OnnxBinding binding_;
  FusedNetwork network_;
  bool sigmoid_;
};

}  // namespace

absl::StatusOr<ModelFiles> EncodeOnnxModel(std::string onnx, const v1::OnnxBinding& binding) {
  ModelFiles files;
  files[kModelFile] = std::move(onnx);
  RB_ASSIGN_OR_RETURN(files[kBindingFile], ToJson(binding));
  return files;
}

absl::StatusOr<std::unique_ptr<Model>> DecodeOnnxModel(const InputSpec& input,
                                                       const ModelFiles& files) {
  for (const char* name : {kModelFile, kBindingFile}) {
    if (!files.contains(name)) return Invalid("there is no ", name);
  }
  v1::OnnxBinding binding;
  RB_RETURN_IF_ERROR(About(
      kBindingFile, google::protobuf::json::JsonStringToMessage(files.at(kBindingFile), &binding)));
  double values = 1;
  for (const int64_t length : binding.input_shape()) values *= std::max<int64_t>(length, 0);
  if (values != input.RowSize() || binding.real_classes().empty()) {
    return Invalid(kBindingFile, ": it does not fit the manifest's input, or names no real class");
  }
  RB_ASSIGN_OR_RETURN(OnnxSession session,
                      About(kModelFile, OnnxSession::Open(files.at(kModelFile))));
  // ONNX Runtime has now found the graph valid.
  RB_ASSIGN_OR_RETURN(const onnx::ModelProto model, ParseSelfContainedOnnx(files.at(kModelFile)));
  const std::optional<PlainCnn> cnn = AsPlainCnn(model, binding, input);
  if (cnn && std::ranges::max(binding.real_classes()) == 0) {
    if (std::optional<FusedNetwork> fused = FusedNetwork::Make(cnn->graph, cnn->weights)) {
      return std::make_unique<FusedOnnxModel>(input, std::move(binding), *std::move(fused),
                                              cnn->ends_in_sigmoid);
    }
  }
  return std::make_unique<OnnxModel>(input, std::move(binding), std::move(session));
}

}  // namespace rbserve
