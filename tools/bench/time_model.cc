// Our side of the benchmark. It writes the scaled inputs as raw float32, and prints the SIMD
// target. Then, for each batch size on standard input, it writes the scores and prints the stamps a
// second.

#include <chrono>
#include <iostream>

#include "common/base/bytes.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/options.h"
#include "common/cli/program.h"
#include "common/formats/stamp_file.h"
#include "common/kinds/kinds.h"
#include "common/registry/version.h"
#include "hwy/targets.h"

namespace rbserve {
namespace {

struct Options {
  std::string version;
  std::string stamps;
  fs::path out;
};

// Leaves out the stamps that cannot be scored. `usable` gets a byte for each.
absl::StatusOr<std::vector<View>> ReadViews(const std::string& name, const InputSpec& spec,
                                            std::string& usable) {
  std::vector<Candidate> candidates;
  absl::Status status;
  ReadStamps({name}, {}, [&](const std::string&, absl::StatusOr<Candidate> read) {
    status.Update(read.status());
    if (read.ok()) candidates.push_back(*std::move(read));
  });
  RB_RETURN_IF_ERROR(status);
  std::vector<View> views;
  for (const Candidate& candidate : candidates) {
    absl::StatusOr<View> view = CropToView(candidate, spec);
    usable.push_back(view.ok());
    if (view.ok()) views.push_back(*std::move(view));
  }
  return views;
}

std::vector<Batch> MakeBatches(const std::vector<View>& views, const InputSpec& spec, size_t size) {
  std::vector<Batch> batches;
  for (size_t i = 0; i < views.size(); ++i) {
    if (i % size == 0) batches.emplace_back(spec.RowSize());
    AppendInput(views[i], spec, batches.back());
  }
  return batches;
}

absl::Status ScoreAll(const Model& model, const std::vector<Batch>& batches,
                      absl::Span<float> out) {
  for (const Batch& batch : batches) {
    RB_RETURN_IF_ERROR(model.Score(batch, out.first(batch.rows())));
    out.remove_prefix(batch.rows());
  }
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Run(const Options& options) {
  RB_ASSIGN_OR_RETURN(const LoadedVersion loaded, LoadVersion(options.version, DecodeModel));
  const InputSpec& spec = loaded.model->input();
  std::string usable;
  RB_ASSIGN_OR_RETURN(const std::vector<View> views, ReadViews(options.stamps, spec, usable));
  RB_RETURN_IF_ERROR(WriteFile(options.out / "usable.u8", usable, true));
  std::vector<float> inputs;
  for (const Batch& one : MakeBatches(views, spec, 1)) {
    inputs.insert(inputs.end(), one.row(0).begin(), one.row(0).end());
  }
  RB_RETURN_IF_ERROR(WriteFile(options.out / "inputs.f32", AsBytes(inputs), true));
  std::cout << hwy::TargetName(hwy::SupportedAndGeneratedTargets().front()) << '\n' << std::flush;

  for (size_t size = 0; std::cin >> size && size > 0;) {
    const std::vector<Batch> batches = MakeBatches(views, spec, size);
    std::vector<float> scores(views.size());
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double> elapsed{};
    size_t scored = 0;
    for (; elapsed.count() < 0.5; elapsed = std::chrono::steady_clock::now() - start) {
      RB_RETURN_IF_ERROR(ScoreAll(*loaded.model, batches, absl::MakeSpan(scores)));
      scored += scores.size();
    }
    RB_RETURN_IF_ERROR(WriteFile(options.out / "scores.f32", AsBytes(scores), true));
    std::cout << scored / elapsed.count() << '\n' << std::flush;
  }
  return Outcome::kAllDone;
}

Action Define(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.add_option("VERSION", options->version, "A version's folder")->required();
  app.add_option("STAMPS", options->stamps, "A file of stamps")->required();
  app.add_option("OUT", options->out, "The folder for inputs.f32 and scores.f32")->required();
  return [options] { return Run(*options); };
}

}  // namespace
}  // namespace rbserve

int main(int argc, char** argv) {
  return rbserve::RunProgram(
      {"rb-time-model", "Times a model for tools/dev bench.",
       "echo 512 | rb-time-model registry/mine/1 stamps.npy .", rbserve::Define},
      argc, argv);
}
