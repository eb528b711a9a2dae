#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "common/base/random.h"
#include "common/formats/avro_decoder.h"
#include "tests/support/alerts.h"

namespace rbserve {
namespace {

using Avro = FileTest;

std::string RecordOf(const std::string& type, const std::string& name = "r") {
  return absl::Substitute(
      R"({"type": "record", "name": "$0", "fields": [{"name": "a", "type": $1}]})", name, type);
}

std::string DecodingError(const std::string& schema, const std::string& bytes) {
  return ErrorOf(AvroDecoder(bytes).Pick(Must(AvroSchema::Parse(schema)), {}));
}

TEST_F(Avro, LongsAreZigzagged) {
  // The specification's own examples.
  EXPECT_EQ(AvroDecoder("\x03").Long(), -2);
  EXPECT_EQ(AvroDecoder("\x80\x01").Long(), 64);
  Random random = MakeRandom(1);
  std::vector<int64_t> values = {INT64_MIN, INT64_MAX, 0};
  for (int i = 0; i < 500; ++i) values.push_back(static_cast<int64_t>(random()) >> (i % 64));
  for (const int64_t value : values) EXPECT_EQ(AvroDecoder(AvroLong(value)).Long(), value);
}

TEST_F(Avro, PicksFieldsByPathAndNotFromArrays) {
  const std::string record = ZtfAlert{.candid = 42, .xpos = std::nullopt, .ypos = 2.5}.Record();
  AvroDecoder in(record);
  const std::vector<AvroPath> paths = {{"candidate", "candid"},      {"candidate", "xpos"},
                                       {"candidate", "ypos"},        {"digest"},
                                       {"prv_candidates", "candid"}, {"absent"}};
  EXPECT_THAT(Must(in.Pick(Must(AvroSchema::Parse(ZtfSchema())), paths)),
              ElementsAre(AvroValue(int64_t{42}), AvroValue(), AvroValue(2.5),
                          AvroValue(std::string_view("abc")), AvroValue(), AvroValue()));
  EXPECT_EQ(in.left(), 0);
}

TEST_F(Avro, BadSchemasGetTheirCause) {
  std::string nested = R"("int")";
  for (int i = 0; i < 70; ++i) nested = absl::StrCat(R"({"type": "array", "items": )", nested, "}");
  for (const auto& [json, cause] : std::vector<std::pair<std::string, std::string>>{
           {nested, "deeper than the limit of 64"},
           {std::string(1'000'000, '['), "deeper than the limit of 64"},
           {std::string(5 << 20, ' '), "limit is 4194304"},
           {ZtfSchema().substr(0, 99), "not valid JSON"},
           {RecordOf(R"("unknown")"), "does not define the type unknown"},
           {RecordOf("7"), "where a type should be"},
           {R"({"type": "fixed", "name": "f", "size": -1})", "no size"},
           {R"({"type": "record", "name": "r"})", "no fields"}}) {
    EXPECT_THAT(ErrorOf(AvroSchema::Parse(json)), HasSubstr(cause));
  }
}

TEST_F(Avro, FewBytesCannotAskForMuchWork) {
  EXPECT_THAT(DecodingError(RecordOf(R"("r")"), ""), HasSubstr("deeper"));
  EXPECT_THAT(DecodingError(R"({"type": "array", "items": "null"})", AvroLong(INT64_MAX)),
              HasSubstr("more values"));
  EXPECT_THAT(
      DecodingError(R"({"type": "map", "values": "int"})", AvroLong(INT64_MIN) + AvroLong(1)),
      HasSubstr("end"));
  EXPECT_THAT(DecodingError(R"("bytes")", AvroLong(1LL << 50) + "abc"),
              HasSubstr("but 3 are left"));
  EXPECT_THAT(DecodingError(R"("bytes")", AvroLong(-1) + "abc"), HasSubstr("claims -1 bytes"));
  EXPECT_THAT(DecodingError(R"(["null", "int"])", AvroLong(2)), HasSubstr("no branch 2"));
  // Each record holds the one before it twice, and none takes a byte.
  std::string doubling = RecordOf(R"("null")", "r0");
  for (int i = 1; i < 50; ++i) {
    doubling = absl::Substitute(R"({"type": "record", "name": "r$0", "fields": [
        {"name": "a", "type": $1}, {"name": "b", "type": "r$2"}]})",
                                i, doubling, i - 1);
  }
  EXPECT_THAT(DecodingError(doubling, ""), HasSubstr("more values"));
}

TEST_F(Avro, ASchemaFileMayBeInPartsOrComeFromARegistry) {
  const std::string top =
      Write("9/lsst.alert.avsc", "\xef\xbb\xbf" + RecordOf(R"("source")", "lsst.alert"));
  EXPECT_THAT(ErrorOf(AvroSchema::Read(top)), HasSubstr("lsst.source"));
  Write("9/lsst.source.avsc", RecordOf(R"("long")", "lsst.source"));
  const std::vector<AvroPath> paths = {{"a", "a"}};
  EXPECT_THAT(Must(AvroDecoder("\x06").Pick(Must(AvroSchema::Read(top)), paths)),
              ElementsAre(AvroValue(int64_t{3})));
  EXPECT_TRUE(
      Must(
          AvroSchema::Read(Write(
              "answer.json",
              R"({"schema": "{\"type\": \"record\", \"name\": \"r\", \"fields\": [{\"name\": \"a\", \"type\": \"int\"}]}"})")))
          .Has("a"));
  Write("9/lsst.source.avsc", R"("lsst.source")");
  EXPECT_THAT(ErrorOf(AvroSchema::Read(top)), HasSubstr("deeper"));
}

}  // namespace
}  // namespace rbserve
