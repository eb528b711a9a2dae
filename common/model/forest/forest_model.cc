#include "common/model/forest/forest_model.h"

#include <algorithm>
#include <optional>

#include "common/base/status.h"
#include "common/model/forest/forest_file.h"
#include "common/model/forest/mask_engine.h"
#include "common/model/forest/walk_engine.h"

namespace rbserve {
namespace {

constexpr const char* kFileName = "forest.bin";

class ForestModel : public Model {
 public:
  ForestModel(InputSpec input, const Forest& forest)
      : input_(std::move(input)), trees_(forest.trees.size()), walker_(forest) {
    if (MaskEngine::LeastCost(forest) < MaskEngine::kBlockRows * walker_.Cost())
      masks_.emplace(forest);
  }

  const InputSpec& input() const override { return input_; }

  absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
    const size_t features = input_.RowSize();
    if (batch.row_size() != features || batch.rows() != scores.size()) {
      return absl::InternalError("the batch does not fit the forest");
    }
    for (size_t first = 0; first < batch.rows(); first += MaskEngine::kBlockRows) {
      const size_t rows = std::min(MaskEngine::kBlockRows, batch.rows() - first);
      std::vector<uint8_t> bins(rows * features);
      for (size_t i = 0; i < rows; ++i) BinFeatures(batch.row(first + i), &bins[i * features]);
      std::vector<int> votes(rows);
      if (masks_ && masks_->Cost() < rows * walker_.Cost()) {
        masks_->CountRealVotes(bins.data(), absl::MakeSpan(votes));
      } else {
        walker_.CountRealVotes(bins.data(), absl::MakeSpan(votes));
      }
      for (size_t i = 0; i < rows; ++i) scores[first + i] = votes[i] / trees_;
    }
    return absl::OkStatus();
  }

 private:
  InputSpec input_;
  float trees_;
  WalkEngine walker_;
  std::optional<MaskEngine> masks_;
};

}  // namespace

ModelFiles EncodeForestModel(const Forest& forest) { return {{kFileName, EncodeForest(forest)}}; }

absl::StatusOr<Forest> ForestInFiles(const ModelFiles& files) {
  const auto file = files.find(kFileName);
  if (file == files.end()) return Invalid("a forest needs ", kFileName);
  return DecodeForest(file->second);
}

absl::StatusOr<std::unique_ptr<Model>> DecodeForestModel(const InputSpec& input,
                                                         const ModelFiles& files) {
  RB_ASSIGN_OR_RETURN(const Forest forest, ForestInFiles(files));
  if (static_cast<size_t>(forest.features) != input.RowSize()) {
    return Invalid("the forest has ", forest.features, " features but its input has ",
                   input.RowSize(), " pixels");
  }
  return std::make_unique<ForestModel>(input, forest);
}

}  // namespace rbserve
