// One frame's candidates, measured and scored.
#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "client/scan_targets.h"
#include "client/scorer.h"
#include "common/formats/sky_position.h"
#include "common/frames/subtractor.h"

namespace rbserve {

struct ScanRow {
  // Below every score where there is none.
  float score() const { return result.has_prediction() ? result.prediction().score() : -1; }

  v1::Result result;
  Position position;
  double flux = 0;  // Negative for a source that faded.
  double snr = 0;
  std::optional<SkyPosition> sky;
  std::optional<double> magnitude;
  std::optional<double> mjd;
  std::string field;
  std::optional<int64_t> number;  // A catalogue's own.
  nlohmann::json pictures;        // For the frame's best rows only.
};

struct ScannedFrame {
  std::vector<ScanRow> rows;  // Best first.
  float fwhm = 0;
  // Whether a header has cards for each, even ones that give no value.
  bool has_wcs = false;
  bool has_zero_point = false;
  bool has_mjd = false;
  bool has_numbers = false;
};

struct ScanSettings {
  FrameOptions frames;
  TargetOptions targets;
  size_t pictured = 0;
};

// Frames may be scanned on many threads, which take turns with the scorer.
class FrameScanner {
 public:
  FrameScanner(Scorer& scorer, const ScanSettings& settings)
      : scorer_(scorer), settings_(settings) {}

  absl::StatusOr<ScannedFrame> Scan(const FrameFiles& files, const SubtractedFrame& frame);

 private:
  void Score(const FrameFiles& files, const SubtractedFrame& frame,
             const std::vector<Target>& targets, std::vector<ScanRow>& rows);

  Scorer& scorer_;
  ScanSettings settings_;
  std::mutex mutex_;
};

}  // namespace rbserve
