#include "common/model/onnx/onnx_model.h"

#include <algorithm>
#include <numeric>

#include "common/base/status.h"
#include "common/model/onnx/onnx_session.h"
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
  if (binding.logits() && columns.size() == 1) return 1 / (1 + std::exp(-double{columns[0]}));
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

class OnnxModel : public Model {
 public:
  OnnxModel(InputSpec input, v1::OnnxBinding binding, OnnxSession session)
      : input_(std::move(input)), binding_(std::move(binding)), session_(std::move(session)) {
    shape_.insert(shape_.end(), binding_.input_shape().begin(), binding_.input_shape().end());
  }

  const InputSpec& input() const override { return input_; }

  // A row at a time, which costs a network nothing. Some graphs normalise or quantise over their
  // batch, and a score must not depend on that.
  absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
    std::vector<float> values(batch.row_size());
    for (size_t row = 0; row < batch.rows(); ++row) {
      Arrange(batch.row(row), values);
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
  void Arrange(absl::Span<const float> row, std::vector<float>& values) const {
    const size_t planes = input_.planes.size();
    const size_t area = row.size() / planes;
    const size_t step = binding_.channels_last() ? planes : 1;
    for (size_t plane = 0; plane < planes; ++plane) {
      float* out = &values[binding_.channels_last() ? plane : plane * area];
      for (size_t i = 0; i < area; ++i) {
        const float value = row[plane * area + i];
        out[i * step] = std::isnan(value) ? 0 : value;  // A ReLU would swallow NaN in silence.
      }
    }
  }

  InputSpec input_;
  v1::OnnxBinding binding_;
  OnnxSession session_;
  std::vector<int64_t> shape_ = {1};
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
  return std::make_unique<OnnxModel>(input, std::move(binding), std::move(session));
}

}  // namespace rbserve
