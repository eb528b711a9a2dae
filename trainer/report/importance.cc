#include "trainer/report/importance.h"

#include "common/base/status.h"

namespace rbserve {
namespace {

constexpr size_t kEnoughRows = 4000;

struct BinnedRow {
  std::vector<uint8_t> bins;
  bool real = false;
};

// Bogus, and then real.
using Counts = std::array<double, 2>;

double Impurity(const Counts& counts) {
  return counts[0] * counts[1] / std::max(counts[0] + counts[1], 1.0);
}

void AddTree(const Tree& tree, const std::vector<BinnedRow>& rows, Image& importance) {
  std::vector<std::array<Counts, 2>> sides(tree.size());
  for (const BinnedRow& row : rows) {
    for (uint32_t at = kFirstNode + tree.size() - 1; at >= kFirstNode;) {
      const Node& node = tree[at - kFirstNode];
      const bool right = row.bins[node.feature] > node.threshold;
      ++sides[at - kFirstNode][right][row.real];
      at = right ? node.right : node.left;
    }
  }
  for (size_t i = 0; i < tree.size(); ++i) {
    const auto& [left, right] = sides[i];
    importance.pixels()[tree[i].feature] +=
        Impurity({left[0] + right[0], left[1] + right[1]}) - Impurity(left) - Impurity(right);
  }
}

}  // namespace

absl::StatusOr<Image> PixelImportance(const Forest& forest, const InputSpec& input,
                                      const Dataset& data) {
  const std::vector<SetRow>& all = data.index().rows;
  const size_t real = std::ranges::count(all, true, &SetRow::real);
  // Each class is thinned on its own, so that a rare one is not lost.
  const std::array steps = {1 + 2 * (all.size() - real) / kEnoughRows, 1 + 2 * real / kEnoughRows};
  std::array<size_t, 2> seen{};
  std::vector<BinnedRow> rows;
  for (size_t i = 0; i < all.size(); ++i) {
    if (seen[all[i].real]++ % steps[all[i].real] != 0) continue;
    RB_ASSIGN_OR_RETURN(const Candidate candidate, data.Read(i));
    const absl::StatusOr<View> view = CropToView(candidate, input);
    if (!view.ok()) continue;
    Batch batch(input.RowSize());
    AppendInput(*view, input, batch);
    rows.push_back({std::vector<uint8_t>(input.RowSize()), all[i].real});
    BinFeatures(batch.row(0), rows.back().bins.data());
  }
  Image importance(input.RowSide(), input.RowSide() * input.planes.size());
  for (const Tree& tree : forest.trees) AddTree(tree, rows, importance);
  return Sum(importance) > 0 ? Normalised(std::move(importance)) : importance;
}

}  // namespace rbserve
