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
  ForestLearner(const RecipeOptions& options, InputSpec input)
      : options_(options), input_(std::move(input)) {}

  absl::Status Load(const Dataset& data) {
    const std::vector<SetRow>& rows = data.index().rows;
    BinnedRows blank{.features = static_cast<int>(input_.RowSize())};
    for (const SetRow& row : rows) blank.real.push_back(row.real);
    // An imported stamp has no position, and its source may lie off centre in a way that matters.
    const bool centred =
        std::ranges::none_of(rows, [](auto& row) { return std::isnan(row.position.x); });
    copies_.assign(options_.flips && centred && rows.size() <= kMostRowsToFlip ? kFlips : 1, blank);
    for (BinnedRows& copy : copies_) copy.bins.resize(blank.features * rows.size());
    usable_.resize(rows.size());
    constexpr size_t kChunk = 256;
    Progress progress("reading stamps", rows.size());
    RB_RETURN_IF_ERROR(
        ParallelTry((rows.size() + kChunk - 1) / kChunk, options_.threads, [&](size_t chunk) {
          const size_t end = std::min(rows.size(), (chunk + 1) * kChunk);
          for (size_t row = chunk * kChunk; row < end; ++row) {
            RB_RETURN_IF_ERROR(LoadRow(data, row));
          }
          progress.Advance(end - chunk * kChunk);
          return absl::OkStatus();
        }));
    if (const size_t unusable = std::ranges::count(usable_, 0); unusable > 0) {
      Say(absl::StrCat("not training on ", unusable, " stamps that are constant or lack a centre"));
    }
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

  absl::StatusOr<ModelFiles> Fit(const RowList& rows, Purpose purpose) const override {
    RowList usable = rows;
    std::erase_if(usable, [&](uint32_t row) { return usable_[row] == 0; });
    const size_t real =
        std::ranges::count_if(usable, [&](uint32_t r) { return copies_[0].real[r]; });
    if (real == 0 || real == usable.size()) {
      return Invalid("no usable ", real == 0 ? "real" : "bogus", " row is left to train on");
    }
    const bool publish = purpose == Purpose::kPublish;
    Forest forest{.features = copies_[0].features};
    forest.trees.resize(publish ? options_.trees : std::min(options_.trees, kFoldTrees));
    Progress progress("growing trees", publish ? forest.trees.size() : 0);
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
  absl::Status LoadRow(const Dataset& data, size_t row) {
    RB_ASSIGN_OR_RETURN(const Candidate candidate, data.Read(row));
    const absl::StatusOr<View> view = CropToView(candidate, input_);
    if (!view.ok()) return absl::OkStatus();
    Batch batch(input_.RowSize());
    std::vector<uint8_t> bins(input_.RowSize());
    for (size_t copy = 0; copy < copies_.size(); ++copy) {
      AppendInput({{Orient(view->planes[0], (row + copy) % copies_.size())}}, input_, batch);
      BinFeatures(batch.row(copy), bins.data());
      for (size_t i = 0; i < bins.size(); ++i)
        copies_[copy].bins[i * usable_.size() + row] = bins[i];
    }
    usable_[row] = 1;
    return absl::OkStatus();
  }

  RecipeOptions options_;
  InputSpec input_;
  // Each has every row once, and between them they have it in every flip.
  std::vector<BinnedRows> copies_;
  std::vector<uint8_t> usable_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Learner>> MakeForestLearner(const Dataset& data,
                                                           const RecipeOptions& options) {
  if (std::ranges::count(data.index().planes, Plane::kDifference) == 0) {
    return Invalid("the forest needs a difference plane, and the set has none");
  }
  const InputSpec input{.planes = {Plane::kDifference},
                        .size = std::max(options.size, kPaperStampSize),
                        .inner_size = options.size < kPaperStampSize ? options.size : 0};
  if (data.index().size < input.size) {
    return Invalid("the stamps are ", data.index().size, " pixels wide but the forest needs ",
                   input.size);
  }
  auto learner = std::make_unique<ForestLearner>(options, input);
  RB_RETURN_IF_ERROR(learner->Load(data));
  return learner;
}

}  // namespace rbserve
