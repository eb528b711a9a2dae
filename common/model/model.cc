#include "common/model/model.h"

#include <algorithm>

#include "common/base/status.h"

namespace rbserve {

absl::Status Model::ScoreWithSpread(const Batch& batch, absl::Span<float> scores,
                                    absl::Span<float> spreads) const {
  Batch turned(batch.row_size());
  Image plane(input().RowSide(), input().RowSide());
  const size_t area = plane.pixels().size();
  for (size_t i = 0; i < batch.rows() * kOrientations; ++i) {
    const absl::Span<float> row = turned.AddRow();
    for (size_t at = 0; at < row.size(); at += area) {
      std::copy_n(&batch.row(i / kOrientations)[at], area, plane.pixels().begin());
      std::ranges::copy(Orient(plane, i % kOrientations).pixels(), &row[at]);
    }
  }
  std::vector<float> all(turned.rows());
  RB_RETURN_IF_ERROR(Score(turned, absl::MakeSpan(all)));
  for (size_t row = 0; row < batch.rows(); ++row) {
    const auto own = absl::MakeSpan(all).subspan(row * kOrientations, kOrientations);
    double mean = 0;
    for (const float score : own) mean += double{score} / own.size();
    double variance = 0;
    for (const float score : own) variance += (score - mean) * (score - mean) / own.size();
    scores[row] = own[0];
    spreads[row] = std::sqrt(variance);
  }
  return absl::OkStatus();
}

}  // namespace rbserve
