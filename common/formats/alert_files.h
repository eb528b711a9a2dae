#pragma once

#include "common/formats/stamp_file.h"

namespace rbserve {

// An Avro container, which is also what ZTF sends as a packet. A damaged block gives one error row,
// after the alerts that are whole before the damage.
absl::Status ReadAlertContainer(const std::string& name, const StampOptions& options, RowSink sink);

// Rubin's live packet: a zero byte, a schema's number in four, and then one record.
absl::Status ReadAlertPacket(const std::string& name, const StampOptions& options, RowSink sink);

// Either of those, gzipped, as Rubin's archive keeps them.
bool HoldsGzippedAlerts(const std::string& name);
absl::Status ReadGzippedAlerts(const std::string& name, const StampOptions& options, RowSink sink);

}  // namespace rbserve
