#include "trainer/learn/forest_learner.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/model/forest/forest_model.h"

namespace rbserve {
namespace {

// Their vote lies within about 0.03 of an endless forest's.
constexpr int kFoldTrees = 250;
// Flips help a small set, and would only cost a larger one memory. The turns by 90° are left out,
// because a detector's rows and columns, and a mount's two axes, fail in different ways.
constexpr size_t kMostRowsToFlip = 100'000;
constexpr int kFlips = 4;

class ForestLearner : public Learner {
 public:
  ForestLearner(const SetIndex& set, RecipeOptions options, InputSpec input)
      : set_(set), options_(std::move(options)), input_(std::move(input)) {}

  absl::Status Load(const Dataset& data) {
    const std::vector<SetRow>& rows = data.index().rows;
    BinnedRows blank{.features = static_cast<int>(input_.RowSize())};
    for (const SetRow& row : rows) blank.real.push_back(row.real);
    // An imported stamp has no position, and its source may lie off centre in a way that matters.
    const bool centred =
        std::ranges::none_of(rows, [](auto& row) { return std::isnan(row.position.x); });
    copies_.assign(options_.flips && centred && rows.size() <= kMostRowsToFlip ? kFlips : 1, blank);
    for (BinnedRows& copy : copies_) copy.bins.resize(blank.features * rows.size());
    RB_ASSIGN_OR_RETURN(usable_,
                        ReadViews(data, input_, options_.threads,
                                  [&](size_t row, const View& view) { LoadRow(row, view); }));
    return absl::OkStatus();
  }

  Description Describe() const override {
    return {.kind = std::string(kForestKind),
            .input = input_,
            .settings = {{"trees", absl::StrCat(options_.trees)},
                         {"features_per_split", absl::StrCat(options_.tree.features_per_split)},
                         {"flips", copies_.size() > 1 ? "yes" : "no"},
                         {"min_leaf", absl::StrCat(options_.tree.min_leaf)}},
            // Another maths library can move a pixel to the next bin, and so turn a few votes.
            .tolerance = std::max(0.005F, std::min(1.5F / options_.trees, 0.1F))};
  }

  absl::StatusOr<ModelFiles> Fit(const FitRows& rows, Purpose purpose) override {
    RB_ASSIGN_OR_RETURN(const RowList usable, UsableRows(set_, rows.training, usable_, "train"));
    const bool publish = purpose == Purpose::kPublish;
    Forest forest{.features = copies_[0].features};
    forest.trees.resize(publish ? options_.trees : std::min(options_.trees, kFoldTrees));
    Progress progress("growing trees", forest.trees.size());
    ParallelFor(forest.trees.size(), options_.threads, [&](size_t i) {
      Random random = MakeRandom(options_.seed, i + 1);
      // Trees that grow at one time share a copy, which then stays in the cache.
      const BinnedRows& copy = copies_[i * copies_.size() / forest.trees.size()];
      forest.trees[i] = GrowTree(copy, usable, options_.tree, random);
      progress.Advance();
    });
    return EncodeForestModel(forest);
  }

 private:
  void LoadRow(size_t row, const View& view) {
    Batch batch(input_.RowSize());
    for (size_t copy = 0; copy < copies_.size(); ++copy) {
      AppendInput({{Orient(view.planes[0], (row + copy) % copies_.size())}}, input_, batch);
      BinFeatures(batch.row(copy), &copies_[copy].bins[row * input_.RowSize()]);
    }
  }

  const SetIndex& set_;
  RecipeOptions options_;
  InputSpec input_;
  // Each has every row once, and between them they have it in every flip.
  std::vector<BinnedRows> copies_;
  std::vector<uint8_t> usable_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Learner>> MakeForestLearner(const Dataset& data,
                                                           const RecipeOptions& options) {
  RB_ASSIGN_OR_RETURN(const InputSpec input,
                      InputOfSize(data.index(), {Plane::kDifference},
                                  options.size.value_or(kPaperStampSize), Scaling::kSignedLog));
  auto learner = std::make_unique<ForestLearner>(data.index(), options, input);
  RB_RETURN_IF_ERROR(learner->Load(data));
  return learner;
}

}  // namespace rbserve
