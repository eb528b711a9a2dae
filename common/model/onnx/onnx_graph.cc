#include "common/model/onnx/onnx_graph.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "common/base/files.h"
#include "common/base/status.h"

namespace rbserve {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Protobuf's.
constexpr uint64_t kMostBytes = (uint64_t{1} << 31) - (1 << 20);

// By reflection, because tensors also lie in attributes, subgraphs, functions and sparse tensors.
template <typename Part>
absl::Status ForEach(Message& message, absl::FunctionRef<absl::Status(Part&)> visit) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    for (int i = 0; i < (field->is_repeated() ? reflection.FieldSize(message, field) : 1); ++i) {
      Message* child = field->is_repeated() ? reflection.MutableRepeatedMessage(&message, field, i)
                                            : reflection.MutableMessage(&message, field);
      if (Part* part = google::protobuf::DynamicCastMessage<Part>(child))
        RB_RETURN_IF_ERROR(visit(*part));
      RB_RETURN_IF_ERROR(ForEach(*child, visit));
    }
  }
  return absl::OkStatus();
}

bool IsExternal(const onnx::TensorProto& tensor) {
  return tensor.data_location() == onnx::TensorProto::EXTERNAL;
}

absl::StatusOr<onnx::ModelProto> Parse(std::string_view bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes) || !model.has_graph()) {
    return Invalid("this is not an ONNX model, or it is cut off");
  }
  model.DiscardUnknownFields();  // What we cannot look into, the runtime must not get.
  return model;
}

absl::Status BringIn(onnx::TensorProto& tensor, const fs::path& folder, uint64_t& total) {
  std::map<std::string, std::string> place = {{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) place[entry.key()] = entry.value();
  RB_RETURN_IF_ERROR(CheckWithin(folder, place["location"]));
  const fs::path file = folder / place["location"];
  RB_RETURN_IF_ERROR(CheckInputFile(file));
  const uint64_t size = fs::file_size(file);
  uint64_t offset = 0;
  if (!absl::SimpleAtoi(place["offset"], &offset)) offset = UINT64_MAX;
  uint64_t length = size - offset;
  if (offset > size || (place.contains("length") && !absl::SimpleAtoi(place["length"], &length)) ||
      length > size - offset) {
    return Invalid(file.string(), " is too short for the weights ", tensor.name());
  }
  total += length;
  if (total > kMostBytes) return Invalid("its weights are over the limit of 2 GiB");
  std::string bytes(length, '\0');
  if (!std::ifstream(file, std::ios::binary).seekg(offset).read(bytes.data(), length)) {
    return absl::DataLossError(absl::StrCat(file.string(), ": could not be read to its end"));
  }
  tensor.set_raw_data(std::move(bytes));
  tensor.clear_external_data();
  tensor.clear_data_location();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<onnx::ModelProto> ParseSelfContainedOnnx(std::string_view bytes) {
  RB_ASSIGN_OR_RETURN(onnx::ModelProto model, Parse(bytes));
  RB_RETURN_IF_ERROR(ForEach<onnx::TensorProto>(model, [](const onnx::TensorProto& tensor) {
    return IsExternal(tensor) ? Invalid("it keeps weights in another file") : absl::OkStatus();
  }));
  RB_RETURN_IF_ERROR(ForEach<onnx::NodeProto>(model, [](const onnx::NodeProto& node) {
    // These name a compiled model's file, and a locale's.
    if (node.op_type() != "EPContext" && node.op_type() != "StringNormalizer")
      return absl::OkStatus();
    return Invalid("its operator ", node.op_type(), " could read another file");
  }));
  return model;
}

absl::StatusOr<onnx::ModelProto> ReadOnnxWithItsWeights(const fs::path& path) {
  RB_RETURN_IF_ERROR(CheckInputFile(path));
  uint64_t total = fs::file_size(path);
  if (total > kMostBytes)
    return Invalid(path.string(), ": it has ", total, " bytes but the limit is 2 GiB");
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  RB_ASSIGN_OR_RETURN(onnx::ModelProto model, About(path.string(), Parse(bytes)));
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  RB_RETURN_IF_ERROR(
      About(path.string(), ForEach<onnx::TensorProto>(model, [&](onnx::TensorProto& tensor) {
              return IsExternal(tensor) ? BringIn(tensor, folder, total) : absl::OkStatus();
            })));
  return model;
}

}  // namespace rbserve
