// From a candidate's raw stamps to a model's input. Training and serving both come through here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/image/candidate.h"
#include "common/image/scaling.h"

namespace rbserve {

// The side of the quick-build paper's stamps.
inline constexpr int kPaperStampSize = 21;

struct InputSpec {
  int RowSide() const { return inner_size > 0 ? inner_size : size; }
  bool IsMasked() const { return scaling == Scaling::kAsinhMasked; }
  size_t Maps() const { return IsMasked() ? 2 * kAllPlanes.size() : planes.size(); }
  size_t RowSize() const { return Maps() * RowSide() * RowSide(); }
  // Whether the model scores a candidate that lacks `plane`.
  bool CanLack(Plane plane) const { return IsMasked() && plane != Plane::kDifference; }

  std::vector<Plane> planes;
  int size = 0;  // Odd, except in an imported model.
  Scaling scaling = Scaling::kSignedLog;
  // Unless 0, the odd side of the middle that is kept after scaling. A few pixels around a source
  // would not tell the sky's level.
  int inner_size = 0;
};

// Scaled inputs, one row a candidate: map by map, with x fastest.
class Batch {
 public:
  explicit Batch(size_t row_size) : row_size_(row_size) {}

  size_t rows() const { return values_.size() / row_size_; }
  size_t row_size() const { return row_size_; }
  const std::vector<float>& values() const { return values_; }
  absl::Span<const float> row(size_t i) const { return {&values_[i * row_size_], row_size_}; }

  void Reserve(size_t rows) { values_.reserve(rows * row_size_); }
  // The span lasts until the next call.
  absl::Span<float> AddRow() {
    values_.resize(values_.size() + row_size_);
    return absl::MakeSpan(values_).last(row_size_);
  }

 private:
  size_t row_size_;
  std::vector<float> values_;
};

// What a model sees of a candidate, before scaling.
struct View {
  // As the spec lists them, and centred on the source, except for Scaling::kBraai. One that
  // the model can lack may be empty.
  std::vector<Image> planes;
  std::vector<std::string> flags;
};

// Whether the central 3×3 pixels average more than 3 sigma below the sky.
bool IsDeepDip(const Image& crop);

// `stamp`, which is of that plane of `candidate`, with the sign that makes the source a peak.
Image Upright(Image stamp, Plane plane, const Candidate& candidate);

// One plane, centred on the source and with its fills marked. It must be as large as `like`.
absl::StatusOr<Image> CropToSource(const Candidate& candidate, Plane plane, Plane like, int size);

// Fails, with the cause, for a candidate that must not get a score.
absl::StatusOr<View> CropToView(const Candidate& candidate, const InputSpec& spec);

// Scales `view` and appends it to `batch`.
void AppendInput(const View& view, const InputSpec& spec, Batch& batch);

}  // namespace rbserve
