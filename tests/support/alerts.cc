#include "tests/support/alerts.h"

#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace rbserve {
namespace {

std::string Deflate(std::string bytes, int window_bits) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string Float(float value) { return std::string(AsBytes(std::vector{value})); }

// In a union of null and its type.
std::string Optional(const std::optional<std::string>& encoded) {
  return AvroLong(encoded.has_value()) + encoded.value_or("");
}

std::string Optional(std::optional<float> value) {
  return Optional(value ? std::optional(Float(*value)) : std::nullopt);
}

}  // namespace

std::string Gzip(std::string_view bytes) { return Deflate(std::string(bytes), 16 + MAX_WBITS); }

std::string FitsOf(const Image& image, const Cards& cards) {
  return PrimaryHdu(-32, {image.width(), image.height()}, BigEndian(image.pixels()), cards);
}

std::string AvroLong(int64_t value) {
  std::string bytes;
  uint64_t zigzag = static_cast<uint64_t>(value) << 1 ^ (value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) bytes += static_cast<char>(zigzag | 0x80);
  return bytes + static_cast<char>(zigzag);
}

std::string AvroBytes(std::string_view bytes) {
  return absl::StrCat(AvroLong(bytes.size()), bytes);
}

std::string AvroHeader(std::string_view schema, const std::string& codec) {
  return absl::StrCat("Obj\x01", AvroLong(2), AvroBytes("avro.codec"), AvroBytes(codec),
                      AvroBytes("avro.schema"), AvroBytes(schema), AvroLong(0), kSyncMarker);
}

std::string AvroBlockOf(const std::vector<std::string>& records, const std::string& codec) {
  const std::string plain = absl::StrJoin(records, "");
  std::string packed = codec == "deflate" ? Deflate(plain, -MAX_WBITS) : plain;
  if (codec == "zstandard") {
    packed.resize(ZSTD_compressBound(plain.size()));
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  }
  if (codec == "snappy") {
    snappy::Compress(plain.data(), plain.size(), &packed);
    packed += BigEndian<uint32_t>({static_cast<uint32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(plain.data()), plain.size()))});
  }
  return absl::StrCat(AvroLong(records.size()), AvroBytes(packed), kSyncMarker);
}

std::string ZtfSchema() {
  return R"({"type": "record", "name": "alert", "namespace": "ztf", "fields": [
    {"name": "cutoutDifference", "type": ["null", {"type": "record", "name": "cutout",
      "namespace": "ztf.alert", "fields": [{"name": "fileName", "type": "string"},
                                           {"name": "stampData", "type": "bytes"}]}]},
    {"name": "candidate", "type": {"type": "record", "name": "candidate", "fields": [
      {"name": "jd", "type": {"type": "double", "logicalType": "julian-date"}},
      {"name": "ypos", "type": ["null", "float"]}, {"name": "xpos", "type": ["null", "float"]},
      {"name": "isdiffpos", "type": "string"}, {"name": "candid", "type": "long"}]}},
    {"name": "prv_candidates", "type": {"type": "array", "items": "candidate"}},
    {"name": "notes", "type": {"type": "map", "values":
      {"type": "enum", "name": "band", "symbols": ["g", "r"]}}},
    {"name": "digest", "type": {"type": "fixed", "name": "digest", "size": 3}},
    {"name": "cutoutScience", "type": ["null", "ztf.alert.cutout"]},
    {"name": "cutoutTemplate", "type": ["null", "ztf.alert.cutout"]}]})";
}

std::string ZtfAlert::Record() const {
  const auto candidate = [&](int64_t id) {
    return absl::StrCat(AsBytes(std::vector{2460000.5}), Optional(ypos), Optional(xpos),
                        AvroBytes(isdiffpos), AvroLong(id));
  };
  const std::string stamp =
      Optional(cutout ? std::optional(AvroBytes("a.fits.gz") + AvroBytes(*cutout)) : std::nullopt);
  // The second block of the array has the form with a negative count and a size.
  const std::string earlier =
      absl::StrCat(AvroLong(1), candidate(7), AvroLong(-1), AvroBytes(candidate(8)), AvroLong(0));
  const std::string notes = absl::StrCat(AvroLong(1), AvroBytes("band"), AvroLong(1), AvroLong(0));
  return absl::StrCat(stamp, candidate(candid), earlier, notes, "abc", stamp, stamp);
}

std::string RubinSchema() {
  return R"({"type": "record", "name": "lsst.v9_0.alert", "fields": [
    {"name": "diaSource", "type": {"type": "record", "name": "diaSource", "fields": [
      {"name": "diaSourceId", "type": "long"}, {"name": "psfFlux", "type": "float"},
      {"name": "isNegative", "type": ["null", "boolean"]}]}},
    {"name": "prvDiaSources", "type": ["null", {"type": "array", "items": "lsst.v9_0.diaSource"}]},
    {"name": "cutoutDifference", "type": ["null", "bytes"]},
    {"name": "cutoutScience", "type": ["null", "bytes"]},
    {"name": "cutoutTemplate", "type": ["null", "bytes"]}]})";
}

std::string RubinAlert::Record() const {
  return absl::StrCat(
      AvroLong(id), Float(flux),
      Optional(is_negative ? std::optional(std::string(1, *is_negative)) : std::nullopt),
      AvroLong(0), Optional(AvroBytes(difference)), Optional(AvroBytes(science)),
      Optional(AvroBytes(reference)));
}

std::string RubinCutout(const Image& image, Position source) {
  return FitsOf(image, {{"CUTMINX", "1198"},
                        {"CRPIX1", absl::StrCat(source.x)},
                        {"CRPIX2", absl::StrCat(source.y)}}) +
         FloatExtension("UNCERT", {image.width(), image.height()}, Ramp(image.pixels().size())) +
         FloatExtension("PSFIMAGE", {5, 5}, Ramp(25));
}

}  // namespace rbserve
