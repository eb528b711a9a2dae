// Grows a forest from scaled features, for tools/dev bench. It prints the seconds that binning and
// growing took, and writes the scores of the rows that have no label.

#include <iostream>
#include <numeric>

#include "common/base/bytes.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/parallel.h"
#include "common/base/status.h"
#include "common/cli/options.h"
#include "common/cli/program.h"
#include "trainer/learn/grow_tree.h"

namespace rbserve {
namespace {

struct Options {
  fs::path folder;
  int features = 0;
  int trees = 0;
  int threads = 0;
};

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(const std::string input_bytes, ReadFile(options.folder / "inputs.f32"));
  RB_ASSIGN_OR_RETURN(const std::string labels, ReadFile(options.folder / "labels.u8"));
  const std::vector<float> inputs = FromBytes<float>(input_bytes);
  const size_t features = options.features;
  const size_t rows = labels.size();
  if (inputs.size() < rows * features) return Invalid("there are more labels than rows");

  const auto start = Clock::now();
  BinnedRows data{options.features, std::vector<uint8_t>(inputs.size()),
                  FromBytes<uint8_t>(labels)};
  BinFeatures(inputs, data.bins.data());
  std::vector<uint32_t> all(rows);
  std::iota(all.begin(), all.end(), 0);
  Forest forest{options.features, std::vector<Tree>(options.trees)};
  ParallelFor(forest.trees.size(), options.threads, [&](size_t i) {
    Random random = MakeRandom(1, i);
    forest.trees[i] = GrowTree(data, all, {}, random);
  });
  std::cout << SecondsSince(start) << '\n';

  std::vector<float> scores;
  for (size_t row = rows; row < inputs.size() / features; ++row) {
    scores.push_back(1.0 * CountRealVotes(forest, data.Row(row)) / options.trees);
  }
  RB_RETURN_IF_ERROR(WriteFile(options.folder / "scores.f32", AsBytes(scores), true));
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("FOLDER", options->folder, "Holds inputs.f32 and labels.u8")->required();
  app.add_option("--features", options->features)->required()->check(Between(1, 65535));
  app.add_option("--trees", options->trees)->required()->check(Between(1, 1e5));
  AddThreadsOption(app, options->threads);
  return [options] { return Run(*options); };
}

}  // namespace
}  // namespace rbserve

int main(int argc, char** argv) {
  return rbserve::RunProgram({"rb-time-forest", "Times a forest's training for tools/dev bench.",
                              "rb-time-forest . --features 441 --trees 100", rbserve::Define},
                             argc, argv);
}
