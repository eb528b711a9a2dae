#include "common/model/onnx/plain_cnn.h"

#include "absl/strings/str_replace.h"
#include "common/base/random.h"
#include "common/model/onnx/onnx_model.h"
#include "common/model/onnx/onnx_session.h"
#include "tests/support/onnx_models.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

constexpr const char* kBraaiLike = R"(
  g (float[N, 13, 13, 2] x) => (float[N, 1] y) {
    a = Transpose <perm = [0, 3, 1, 2]> (x)
    b = Conv <strides = [1, 1], auto_pad = "VALID"> (a, k1, b1)
    c = Relu(b)
    d = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (c)
    e = Conv <kernel_shape = [3, 2], dilations = [1, 1]> (d, k2)
    f = Transpose <perm = [0, 2, 3, 1]> (e)
    g = Flatten(f)
    h = Gemm <alpha = 1.0> (g, d1, b2)
    i = Relu(h)
    j = Gemm <transB = 1> (i, d2, b3)
    y = Sigmoid(j)
  })";

// Whether it is taken for a plain one. Either way its scores must be ONNX Runtime's.
bool IsPlainAfter(const std::vector<std::pair<std::string, std::string>>& changes) {
  onnx::ModelProto model = OnnxFromText(absl::StrReplaceAll(kBraaiLike, changes));
  Random random = MakeRandom(1);
  for (const auto& [name, shape] : std::map<std::string, Dimensions>{{"k1", {5, 2, 3, 3}},
                                                                     {"b1", {5}},
                                                                     {"k2", {20, 5, 3, 2}},
                                                                     {"d1", {240, 7}},
                                                                     {"b2", {7}},
                                                                     {"d2", {1, 7}},
                                                                     {"b3", {1}}}) {
    onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.mutable_dims()->Assign(shape.begin(), shape.end());
    int64_t count = 1;
    for (const int64_t side : shape) count *= side;
    while (count-- > 0) tensor.add_float_data(Normal(random, 0.2));
  }
  const InputSpec input{{Plane::kScience, Plane::kDifference}, 13, Scaling::kNone};
  v1::OnnxBinding binding;
  for (const int side : {13, 13, 2}) binding.add_input_shape(side);
  binding.set_channels_last(true);
  binding.set_output("y");
  binding.add_real_classes(0);

  const std::string bytes = model.SerializeAsString();
  const OnnxSession session = Must(OnnxSession::Open(bytes));
  Batch batch(input.RowSize());
  std::vector<float> expected;
  for (int row = 0; row < 11; ++row) {
    std::vector<float> interleaved(input.RowSize());
    for (size_t i = 0; float& value : batch.AddRow()) {
      value = interleaved[i % 169 * 2 + i / 169] = Normal(random, 1);
      ++i;
    }
    expected.push_back(
        Must(session.Run({1, 13, 13, 2}, absl::MakeSpan(interleaved), "y")).values[0]);
  }
  EXPECT_GT(std::ranges::max(expected) - std::ranges::min(expected), 0.01);
  std::vector<float> scores(expected.size());
  Must(Must(DecodeOnnxModel(input, Must(EncodeOnnxModel(bytes, binding))))
           ->Score(batch, absl::MakeSpan(scores)));
  EXPECT_THAT(scores, testing::Pointwise(testing::FloatNear(2e-6), expected));
  return AsPlainCnn(model, binding, input).has_value();
}

TEST(PlainCnn, ScoresAsOnnxRuntimeDoesWhicheverWayItIsFlattened) {
  EXPECT_TRUE(IsPlainAfter({}));
  EXPECT_TRUE(IsPlainAfter({{"f = Transpose <perm = [0, 2, 3, 1]> (e)", "f = Relu(e)"}}));
}

TEST(PlainCnn, LeavesAnyOtherGraphToOnnxRuntime) {
  for (const auto& change : std::vector<std::pair<std::string, std::string>>{
           {"alpha = 1.0", "alpha = 0.5"},
           {"c = Relu(b)", "c = LeakyRelu(b)"},
           {"[0, 3, 1, 2]", "[0, 3, 2, 1]"},
           {"strides = [2, 2]", "strides = [2, 2], dilations = [2, 2]"},
           {"kernel_shape = [2, 2]", "kernel_shape = [4, 4], pads = [1, 1, 0, 0]"},
           {"(i, d2, b3)", "(h, d2, b3)"}}) {
    EXPECT_FALSE(IsPlainAfter({change})) << change.second;
  }
}

}  // namespace
}  // namespace rbserve
