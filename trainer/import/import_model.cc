#include "trainer/import/import_model.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "common/base/checksum.h"
#include "common/base/status.h"
#include "common/model/onnx/onnx_graph.h"
#include "common/model/onnx/onnx_model.h"
#include "common/model/onnx/onnx_session.h"
#include "common/registry/probes.h"
#include "trainer/import/onnx_input.h"
#include "trainer/learn/draft.h"

namespace rbserve {
namespace {

// ONNX Runtime's kernels differ between processors.
constexpr float kTolerance = 1e-3F;

absl::StatusOr<std::string> ChooseOutput(const onnx::GraphProto& graph, const std::string& wanted) {
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (output.type().tensor_type().elem_type() == onnx::TensorProto::FLOAT)
      names.push_back(output.name());
  }
  if (names.empty()) {
    return Invalid(
        "no output is a tensor of float32; export scikit-learn's models with zipmap=False");
  }
  if (wanted.empty() && names.size() == 1) return names[0];
  if (std::ranges::count(names, wanted) > 0) return wanted;
  return Invalid("name the output that has the score with --output, from: ",
                 absl::StrJoin(names, ", "));
}

// The last that changes the values of `output`. Nodes are in the order in which they run.
std::string LastOperator(const onnx::GraphProto& graph, std::string output) {
  constexpr std::array<std::string_view, 4> kReshaping = {"Identity", "Reshape", "Squeeze",
                                                          "Flatten"};
  for (const onnx::NodeProto& node : std::views::reverse(graph.node())) {
    if (std::ranges::count(node.output(), output) == 0) continue;
    if (node.input().empty() || std::ranges::count(kReshaping, node.op_type()) == 0)
      return node.op_type();
    output = node.input(0);
  }
  return "";
}

absl::StatusOr<std::vector<uint32_t>> ChooseClasses(const OnnxSession::Output& output,
                                                    std::vector<uint32_t> classes) {
  const size_t columns = output.values.size();
  if (columns == 0 || std::ranges::count_if(output.shape, [](int64_t n) { return n > 1; }) > 1) {
    return Invalid("its output for one stamp is ", absl::StrJoin(output.shape, "×"),
                   ", and not a score or a row of them");
  }
  // A guess at the order of the classes could turn every verdict round.
  if (classes.empty() && columns > 1) {
    return Invalid("its output has ", columns,
                   " columns; say which is real with --real-class, from 0");
  }
  if (classes.empty()) classes = {0};
  std::ranges::sort(classes);
  classes.erase(std::ranges::unique(classes).begin(), classes.end());
  if (classes.back() >= columns || (columns > 1 && classes.size() == columns)) {
    return Invalid(
        "--real-class counts from 0 and must leave a class for bogus, but the output has ", columns,
        columns == 1 ? " column" : " columns");
  }
  return classes;
}

absl::StatusOr<v1::OnnxBinding> Bind(const onnx::GraphProto& graph, std::string_view bytes,
                                     const OnnxInput& input, const ImportModelOptions& options) {
  v1::OnnxBinding binding;
  binding.mutable_input_shape()->Assign(input.row_shape.begin(), input.row_shape.end());
  binding.set_channels_last(input.layout == Layout::kChannelsLast);
  binding.set_logits(options.logits);
  RB_ASSIGN_OR_RETURN(*binding.mutable_output(), ChooseOutput(graph, options.output));

  if (const std::string last = LastOperator(graph, binding.output());
      options.logits && (last == "Sigmoid" || last == "Softmax")) {
    return Invalid("it ends in a ", last, " already, so leave out --logits");
  }

  RB_ASSIGN_OR_RETURN(const OnnxSession session, OnnxSession::Open(bytes));
  std::vector<int64_t> shape = input.row_shape;
  shape.insert(shape.begin(), 1);
  std::vector<float> values(input.spec.RowSize(), 0.01F);
  RB_ASSIGN_OR_RETURN(
      const OnnxSession::Output output,
      About(absl::StrCat("it does not run on an input of ", absl::StrJoin(shape, "×")),
            session.Run(shape, absl::MakeSpan(values), binding.output())));
  RB_ASSIGN_OR_RETURN(const auto classes, ChooseClasses(output, options.real_classes));
  binding.mutable_real_classes()->Assign(classes.begin(), classes.end());
  return binding;
}

absl::Status CheckScores(const InputSpec& spec, const ModelFiles& files, bool logits) {
  RB_ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, DecodeOnnxModel(spec, files));
  const std::string probes = MakeProbes(spec);
  const absl::StatusOr<std::vector<float>> first = ScoreProbes(*model, probes);
  if (absl::IsInvalidArgument(first.status())) {
    return Invalid("its answers for synthetic stamps are not probabilities",
                   logits ? "" : "; if they lack a sigmoid or a softmax, give --logits");
  }
  RB_RETURN_IF_ERROR(first.status());
  RB_ASSIGN_OR_RETURN(const std::vector<float> second, ScoreProbes(*model, probes));
  if (second == *first) return absl::OkStatus();
  return Invalid(
      "it scores one stamp differently each time; export it for inference, without dropout");
}

absl::StatusOr<Draft> MakeDraft(const onnx::ModelProto& model, const ImportModelOptions& options) {
  RB_ASSIGN_OR_RETURN(const OnnxInput input, FitInput(model.graph(), options));
  std::string bytes = model.SerializeAsString();
  RB_ASSIGN_OR_RETURN(const v1::OnnxBinding binding, Bind(model.graph(), bytes, input, options));
  RB_ASSIGN_OR_RETURN(ModelFiles files, EncodeOnnxModel(std::move(bytes), binding));
  RB_RETURN_IF_ERROR(CheckScores(input.spec, files, options.logits));
  RB_ASSIGN_OR_RETURN(const std::string checksum, Sha256OfFile(options.file));
  Draft draft =
      StartDraft({.kind = std::string(kOnnxKind),
                  .input = input.spec,
                  .settings = {{"file", absl::CHexEscape(options.file)}, {"sha256", checksum}},
                  .tolerance = kTolerance},
                 "import", 0, std::move(files));
  draft.manifest.mutable_threshold()->set_value(options.threshold);
  return draft;
}

}  // namespace

absl::StatusOr<Draft> ImportModel(const ImportModelOptions& options) {
  RB_ASSIGN_OR_RETURN(const onnx::ModelProto model, ReadOnnxWithItsWeights(options.file));
  return About(options.file, MakeDraft(model, options));
}

}  // namespace rbserve
