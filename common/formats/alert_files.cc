#include "common/formats/alert_files.h"

#include <fstream>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/alert.h"
#include "common/formats/avro_container.h"

namespace rbserve {
namespace {

// An alert's id does not say which file to look at.
void Give(Alert alert, const std::string& place, RowSink sink) {
  sink(alert.id.empty() ? place : alert.id, About(place, std::move(alert.candidate)));
}

absl::Status ReadBlock(const std::string& name, AvroContainer& container, int64_t& row,
                       RowSink sink) {
  RB_ASSIGN_OR_RETURN(const AvroBlock block, container.NextBlock());
  // Nothing checks the bytes of a plain block but their form, so all of it must decode before any
  // of it is believed.
  AvroDecoder check(block.bytes);
  for (int64_t i = 0; i < block.records && check.status().ok(); ++i) {
    const size_t before = check.left();
    if (check.Pick(container.schema(), {}).ok() && check.left() == before) {
      return Invalid("its records are empty");
    }
  }
  const std::string subject = absl::StrCat("a block of ", block.records, " alerts is damaged");
  RB_RETURN_IF_ERROR(About(subject, check.status()));
  if (check.left() > 0) return Invalid(subject, ": ", check.left(), " bytes are left over");

  AvroDecoder in(block.bytes);
  for (int64_t i = 0; i < block.records; ++i) {
    RB_ASSIGN_OR_RETURN(Alert alert, DecodeAlert(in, container.schema()));
    Give(std::move(alert), absl::StrCat(name, ":", row++), sink);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadAlertContainer(const std::string& name, const StampOptions&, RowSink sink) {
  std::ifstream in(name, std::ios::binary);
  RB_ASSIGN_OR_RETURN(AvroContainer container, AvroContainer::Open(in));
  RB_RETURN_IF_ERROR(CheckIsAlertSchema(container.schema()));
  int64_t row = 0;
  bool damaged = false;
  while (!container.AtEnd()) {
    const absl::Status status = ReadBlock(name, container, row, sink);
    if (!status.ok()) sink(name, About(name, status));
    damaged |= !status.ok();
  }
  return row > 0 || damaged ? absl::OkStatus() : Invalid("the Avro file holds no alerts");
}

absl::Status ReadAlertPacket(const std::string& name, const StampOptions& options, RowSink sink) {
  constexpr size_t kPrefix = 5;
  const std::string prefix = FirstBytes(name, kPrefix);
  if (prefix.size() < kPrefix) return absl::DataLossError("the packet is cut off");
  uint32_t number = 0;
  for (const uint8_t byte : prefix) number = number << 8 | byte;
  if (!options.schema) {
    return Invalid("this looks like a live alert packet of schema ", number,
                   ", which it does not carry; give that as --schema FILE.avsc");
  }
  if (const int64_t size = fs::file_size(name); size > kMaxAvroBlockBytes) {
    return Invalid("the packet has ", size, " bytes but the limit is ", kMaxAvroBlockBytes);
  }
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(name));
  AvroDecoder in(std::string_view(bytes).substr(std::min(kPrefix, bytes.size())));
  const std::string subject =
      absl::StrCat("the packet is cut off or damaged, or --schema is not its schema ", number);
  RB_ASSIGN_OR_RETURN(Alert alert, About(subject, DecodeAlert(in, *options.schema)));
  if (in.left() > 0) return Invalid(subject, ": ", in.left(), " bytes are left over");
  Give(std::move(alert), name, sink);
  return absl::OkStatus();
}

}  // namespace rbserve
