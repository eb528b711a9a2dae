#include "common/model/onnx/onnx_session.h"

#include <onnxruntime_cxx_api.h>

#include "absl/base/no_destructor.h"
#include "absl/strings/ascii.h"
#include "common/base/status.h"
#include "common/model/onnx/onnx_graph.h"

namespace rbserve {
namespace {

Ort::Env& Environment() {
  static absl::NoDestructor<Ort::Env> environment([] {
    // Its errors come back as exceptions too.
    Ort::Env made(ORT_LOGGING_LEVEL_FATAL, "rbserve");
    made.DisableTelemetryEvents();
    return made;
  }());
  return *environment;
}

std::string Report(std::string message) {
  absl::RemoveExtraAsciiWhitespace(&message);
  std::ranges::replace_if(message, [](char letter) { return !absl::ascii_isprint(letter); }, ' ');
  return "ONNX Runtime reports: " + message;
}

}  // namespace

struct OnnxSession::State {
  Ort::Session session;
  std::string input;
};

absl::StatusOr<OnnxSession> OnnxSession::Open(std::string_view bytes) {
  std::string checked;
  {
    RB_ASSIGN_OR_RETURN(const onnx::ModelProto model, ParseSelfContainedOnnx(bytes));
    checked = model.SerializeAsString();
  }
  try {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    options.SetInterOpNumThreads(1);
    options.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
    // Otherwise it could take the bytes for its own format, which we have not checked.
    options.AddConfigEntry("session.load_model_format", "ONNX");
    Ort::Session session(Environment(), checked.data(), checked.size(), options);
    const std::vector<std::string> inputs = session.GetInputNames();
    if (inputs.size() != 1) return Invalid("it has ", inputs.size(), " inputs, and not one");
    OnnxSession opened;
    opened.state_ = std::make_shared<State>(State{std::move(session), inputs[0]});
    return opened;
  } catch (const Ort::Exception& error) {
    return Invalid(Report(error.what()));
  }
}

absl::StatusOr<OnnxSession::Output> OnnxSession::Run(absl::Span<const int64_t> shape,
                                                     absl::Span<float> input,
                                                     const std::string& output) const {
  try {
    const auto memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
    const Ort::Value given = Ort::Value::CreateTensor<float>(memory, input.data(), input.size(),
                                                             shape.data(), shape.size());
    const char* input_name = state_->input.c_str();
    const char* output_name = output.c_str();
    Ort::Value answer;
    state_->session.Run(Ort::RunOptions(nullptr), &input_name, &given, 1, &output_name, &answer, 1);
    if (!answer || !answer.IsTensor() ||
        answer.GetTensorTypeAndShapeInfo().GetElementType() !=
            ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
      return absl::InternalError("the model's output is not a tensor of float32");
    }
    const Ort::TensorTypeAndShapeInfo info = answer.GetTensorTypeAndShapeInfo();
    const float* values = answer.GetTensorData<float>();
    return Output{info.GetShape(), {values, values + info.GetElementCount()}};
  } catch (const Ort::Exception& error) {
    return absl::InternalError(Report(error.what()));
  }
}

}  // namespace rbserve
