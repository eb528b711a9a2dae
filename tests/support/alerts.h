// Alerts written byte by byte from Avro's specification.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/image/image.h"
#include "tests/support/files.h"

namespace rbserve {

std::string Gzip(std::string_view bytes);
std::string FitsOf(const Image& image, const Cards& cards = {});

std::string AvroLong(int64_t value);
std::string AvroBytes(std::string_view bytes);

inline constexpr std::string_view kSyncMarker = "0123456789abcdef";

std::string AvroHeader(std::string_view schema, const std::string& codec = "null");
std::string AvroBlockOf(const std::vector<std::string>& records, const std::string& codec = "null");

// Each has fields of every type that a reader must step over.
std::string ZtfSchema();
std::string RubinSchema();

struct ZtfAlert {
  std::string Record() const;
  // As one arrives from Kafka.
  std::string Packet() const { return AvroHeader(ZtfSchema()) + AvroBlockOf({Record()}); }

  int64_t candid = 2481458493315010007;
  std::optional<float> xpos = 1500;
  std::optional<float> ypos = 1500;
  std::string isdiffpos = "t";
  std::optional<std::string> cutout;  // For all three planes.
};

struct RubinAlert {
  std::string Record() const;
  std::string Packet() const { return std::string("\0\0\0\x03\x84", 5) + Record(); }

  int64_t id = 170094456272322680;
  std::optional<bool> is_negative = false;
  float flux = 100;
  std::string science;
  std::string reference;
  std::string difference;
};

// With its variance and its PSF in further HDUs.
std::string RubinCutout(const Image& image, Position source);

}  // namespace rbserve
