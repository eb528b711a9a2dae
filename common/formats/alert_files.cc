#include "common/formats/alert_files.h"

#include <zlib.h>

#include <fstream>
#include <sstream>

#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/alert.h"
#include "common/formats/avro_container.h"
#include "common/formats/inflate.h"

namespace rbserve {
namespace {

// An alert's id does not say which file to look at.
void Give(Alert alert, const std::string& place, RowSink sink) {
  sink(alert.id.empty() ? place : alert.id, About(place, std::move(alert.candidate)));
}

absl::Status ReadBlock(const std::string& name, AvroContainer& container, int64_t& row,
                       RowSink sink) {
  RB_ASSIGN_OR_RETURN(const AvroBlock block, container.NextBlock());
  // Nothing checks the bytes of a plain block but their form, so see first how far they decode.
  AvroDecoder check(block.bytes);
  int64_t decoded = 0;
  for (; decoded < block.records; ++decoded) {
    const size_t before = check.left();
    if (!check.Pick(container.schema(), {}).ok()) break;
    if (check.left() == before) return Invalid("its records are empty");
  }
  absl::Status damage = block.damage;
  damage.Update(check.status());
  if (check.left() > 0) damage.Update(Invalid(check.left(), " bytes are left over"));

  // Damaged bytes may decode by chance, so those after the last whole alert count as lost.
  int64_t believed = damage.ok() ? decoded : 0;
  AvroDecoder trial(block.bytes);
  for (int64_t i = 0; !damage.ok() && i < decoded; ++i) {
    RB_ASSIGN_OR_RETURN(const Alert alert, DecodeAlert(trial, container.schema()));
    if (alert.is_whole) believed = i + 1;
  }
  AvroDecoder in(block.bytes);
  for (int64_t i = 0; i < believed; ++i) {
    RB_ASSIGN_OR_RETURN(Alert alert, DecodeAlert(in, container.schema()));
    Give(std::move(alert), absl::StrCat(name, ":", row++), sink);
  }
  return About(absl::StrCat("a block of ", block.records, " alerts is damaged, and ",
                            block.records - believed, " of them are lost"),
               damage);
}

absl::Status ReadContainer(const std::string& name, std::istream& in, RowSink sink) {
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

absl::Status ReadPacket(const std::string& name, std::string_view bytes,
                        const StampOptions& options, RowSink sink) {
  constexpr size_t kPrefix = 5;
  if (bytes.size() < kPrefix) return absl::DataLossError("the packet is cut off");
  uint32_t number = 0;
  for (const uint8_t byte : bytes.substr(0, kPrefix)) number = number << 8 | byte;
  if (!options.schema) {
    return Invalid("this looks like a live alert packet of schema ", number,
                   ", which it does not carry; give that as --schema FILE.avsc");
  }
  AvroDecoder in(bytes.substr(kPrefix));
  const std::string subject =
      absl::StrCat("the packet is cut off or damaged, or --schema is not its schema ", number);
  RB_ASSIGN_OR_RETURN(Alert alert, About(subject, DecodeAlert(in, *options.schema)));
  if (in.left() > 0) return Invalid(subject, ": ", in.left(), " bytes are left over");
  Give(std::move(alert), name, sink);
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadWithinLimit(const std::string& name) {
  if (const int64_t size = fs::file_size(name); size > kMaxAvroBlockBytes) {
    return Invalid("the packet has ", size, " bytes but the limit is ", kMaxAvroBlockBytes);
  }
  return ReadFile(name);
}

}  // namespace

absl::Status ReadAlertContainer(const std::string& name, const StampOptions&, RowSink sink) {
  std::ifstream in(name, std::ios::binary);
  return ReadContainer(name, in, sink);
}

absl::Status ReadAlertPacket(const std::string& name, const StampOptions& options, RowSink sink) {
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadWithinLimit(name));
  return ReadPacket(name, bytes, options, sink);
}

bool HoldsGzippedAlerts(const std::string& name) {
  std::string start(kAvroMagic.size(), ' ');
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(name.c_str(), "rb"), gzclose);
  gzread(file.get(), start.data(), start.size());
  return start == kAvroMagic || start[0] == '\0';
}

absl::Status ReadGzippedAlerts(const std::string& name, const StampOptions& options, RowSink sink) {
  RB_ASSIGN_OR_RETURN(const std::string packed, ReadWithinLimit(name));
  RB_ASSIGN_OR_RETURN(std::string bytes,
                      Inflate(packed, Wrapper::kGzipMembers, kMaxAvroBlockBytes));
  if (!bytes.starts_with(kAvroMagic)) return ReadPacket(name, bytes, options, sink);
  std::istringstream in(std::move(bytes));
  return ReadContainer(name, in, sink);
}

}  // namespace rbserve
