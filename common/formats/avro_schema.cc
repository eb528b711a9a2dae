#include "common/formats/avro_schema.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/text_file.h"

namespace rbserve {
namespace {

using Json = nlohmann::json;
using Kind = AvroSchema::Kind;

constexpr std::array<std::pair<const char*, Kind>, 8> kPrimitives = {{{"null", Kind::kNull},
                                                                      {"boolean", Kind::kBoolean},
                                                                      {"int", Kind::kLong},
                                                                      {"long", Kind::kLong},
                                                                      {"float", Kind::kFloat},
                                                                      {"double", Kind::kDouble},
                                                                      {"bytes", Kind::kBytes},
                                                                      {"string", Kind::kBytes}}};

absl::Status TooDeep() {
  return Invalid("the schema is nested deeper than the limit of ", kMaxAvroDepth);
}

absl::Status CheckSize(size_t bytes) {
  if (bytes <= kMaxSchemaBytes) return absl::OkStatus();
  return Invalid("the schema has ", bytes, " bytes but the limit is ", kMaxSchemaBytes);
}

absl::StatusOr<Json> ParseJson(std::string_view text) {
  RB_RETURN_IF_ERROR(CheckSize(text.size()));
  // A record, its fields and a field are three levels of JSON.
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 4 * kMaxAvroDepth) throw std::length_error("depth");
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const std::length_error&) {
    return TooDeep();
  } catch (const Json::exception&) {
    return Invalid("the schema is not valid JSON");
  }
}

absl::StatusOr<Json> ReadJson(const fs::path& path) {
  RB_RETURN_IF_ERROR(CheckInputFile(path));
  RB_RETURN_IF_ERROR(About(path.string(), CheckSize(fs::file_size(path))));
  RB_ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  return About(path.string(), ParseJson(text));
}

// Null where there is no such member.
const Json& Member(const Json& object, const char* key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

std::string TextOf(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

std::string FullName(const std::string& name, const std::string& space) {
  return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
}

}  // namespace

class AvroSchema::Parser {
 public:
  // With a `folder`, types that are not defined are looked for there.
  static absl::StatusOr<AvroSchema> Run(const Json& json, fs::path folder = {}) {
    Parser parser(std::move(folder));
    RB_ASSIGN_OR_RETURN(parser.schema_.root_, parser.Add(json, "", 0));
    return std::move(parser.schema_);
  }

 private:
  explicit Parser(fs::path folder) : folder_(std::move(folder)) {
    for (const auto& [name, kind] : kPrimitives) named_[name] = Append({kind});
  }

  size_t Append(Type type) {
    schema_.types_.push_back(std::move(type));
    return schema_.types_.size() - 1;
  }

  absl::StatusOr<size_t> Add(const Json& json, const std::string& space, int depth) {
    if (++depth > kMaxAvroDepth) return TooDeep();
    if (json.is_string()) return Find(TextOf(json), space, depth);
    if (json.is_array()) {
      Type either{Kind::kUnion};
      for (const Json& branch : json) {
        RB_ASSIGN_OR_RETURN(either.parts.emplace_back(), Add(branch, space, depth));
      }
      return Append(std::move(either));
    }
    if (!json.contains("type")) return Invalid("the schema has a value where a type should be");
    const std::string kind = TextOf(json["type"]);
    if (kind == "array" || kind == "map") {
      RB_ASSIGN_OR_RETURN(const size_t item,
                          Add(Member(json, kind == "map" ? "values" : "items"), space, depth));
      return Append({.kind = kind == "map" ? Kind::kMap : Kind::kArray, .parts = {item}});
    }
    if (kind == "record" || kind == "error" || kind == "enum" || kind == "fixed") {
      return Define(json, kind, space, depth);
    }
    return Add(json["type"], space, depth);
  }

  absl::StatusOr<size_t> Define(const Json& json, const std::string& kind, const std::string& outer,
                                int depth) {
    constexpr size_t kLongestName = 1024;
    const Json& own = Member(json, "namespace");
    const std::string name =
        FullName(TextOf(Member(json, "name")), own.is_string() ? TextOf(own) : outer);
    if (name.size() > kLongestName)
      return Invalid("the schema has a name of ", name.size(), " bytes");
    // Named before its fields are read, because they may refer to it.
    const size_t index = named_[name] = Append({});
    Type type{Kind::kLong};  // An enum is its symbol's number.
    if (kind == "fixed") {
      const Json& size = Member(json, "size");
      if (!size.is_number_unsigned()) return Invalid("the schema's ", name, " has no size");
      type = {Kind::kFixed, size.get<size_t>()};
    } else if (kind != "enum") {
      const Json& fields = Member(json, "fields");
      if (!fields.is_array()) return Invalid("the schema's ", name, " has no fields");
      const size_t dot = name.rfind('.');
      const std::string space = dot == std::string::npos ? "" : name.substr(0, dot);
      type.kind = Kind::kRecord;
      for (const Json& field : fields) {
        type.fields.push_back(TextOf(Member(field, "name")));
        RB_ASSIGN_OR_RETURN(type.parts.emplace_back(), Add(Member(field, "type"), space, depth));
      }
    }
    schema_.types_[index] = std::move(type);
    return index;
  }

  absl::StatusOr<size_t> Find(const std::string& name, const std::string& space, int depth) {
    const std::string full = FullName(name, space);
    if (const auto known = named_.find(name);
        known != named_.end() && known->second < kPrimitives.size()) {
      return known->second;
    }
    for (const std::string& spelling : {full, name}) {
      if (const auto known = named_.find(spelling); known != named_.end()) return known->second;
    }
    const fs::path beside = folder_ / (full + ".avsc");
    if (std::error_code ignored;
        folder_.empty() || full.find('/') != std::string::npos || !fs::exists(beside, ignored)) {
      return Invalid("the schema does not define the type ", full);
    }
    RB_ASSIGN_OR_RETURN(const Json json, ReadJson(beside));
    RB_ASSIGN_OR_RETURN(const size_t index, Add(json, space, depth));
    return named_[full] = index;
  }

  fs::path folder_;
  AvroSchema schema_;
  std::map<std::string, size_t> named_;
};

absl::StatusOr<AvroSchema> AvroSchema::Parse(std::string_view json) {
  RB_ASSIGN_OR_RETURN(const Json parsed, ParseJson(json));
  return Parser::Run(parsed);
}

absl::StatusOr<AvroSchema> AvroSchema::Read(const fs::path& path) {
  RB_ASSIGN_OR_RETURN(const Json json, ReadJson(path));
  const Json& wrapped = Member(json, "schema");
  return About(path.string(), wrapped.is_string() ? Parse(TextOf(wrapped))
                                                  : Parser::Run(json, ("." / path).parent_path()));
}

bool AvroSchema::Has(std::string_view field) const {
  const Type& top = types_[root_];
  // Spark wraps a table's records in a union with null.
  const std::vector<size_t> records = top.kind == Kind::kUnion ? top.parts : std::vector{root_};
  return std::ranges::any_of(
      records, [&](size_t record) { return std::ranges::count(types_[record].fields, field) > 0; });
}

}  // namespace rbserve
