// A registry of models that cost nothing, and that a test can watch and hold up.
#pragma once

#include <atomic>
#include <future>
#include <mutex>

#include "common/base/status.h"
#include "common/registry/manifest.h"
#include "common/registry/publish.h"
#include "server/model_table.h"
#include "tests/support/files.h"
#include "tests/support/waiting.h"

namespace rbserve {

// Stops the threads that pass it while it is shut.
struct Barrier {
  void Pass() {
    if (!shut) return;
    ++held;
    Await("the barrier", [this] { return !shut; });
    --held;
  }

  std::atomic<bool> shut = false;
  std::atomic<int> held = 0;
};

class FakeRegistryTest : public FileTest {
 protected:
  // Scores a stamp as its own number plus a millionth of the central pixel.
  class FakeModel : public Model {
   public:
    FakeModel(InputSpec input, float number, FakeRegistryTest& test)
        : input_(std::move(input)), number_(number), test_(test) {
      ++test_.alive;
    }
    ~FakeModel() override { --test_.alive; }

    const InputSpec& input() const override { return input_; }
    absl::Status Score(const Batch& batch, absl::Span<float> scores) const override {
      {
        const std::scoped_lock lock(test_.mutex_);
        test_.batches_.push_back(batch.rows());
      }
      test_.scoring.Pass();
      if (test_.throws) throw std::bad_alloc();
      for (size_t i = 0; i < batch.rows(); ++i) scores[i] = ScoreOf(number_, batch.row(i)[4]);
      return absl::OkStatus();
    }

   private:
    InputSpec input_;
    float number_;
    FakeRegistryTest& test_;
  };

  static float ScoreOf(float number, float centre) { return number / 1000 + centre / 1e6F; }

  ModelDecoder Decoder() {
    return [this](std::string_view, const InputSpec& input, const ModelFiles& files) {
      loading.Pass();
      return std::make_unique<FakeModel>(input, std::stof(files.at("number")), *this);
    };
  }

  int Add(int number, bool promote = false, const std::string& name = "m") {
    Draft draft{.files = {{"number", std::to_string(number)}}};
    *draft.manifest.mutable_input() = InputToManifest({{Plane::kDifference}, 3, Scaling::kNone});
    draft.manifest.mutable_threshold()->set_value(number / 1000.0);
    return Must(Publish(registry, name, draft, Decoder(), {.promote = promote})).id.version;
  }

  // The rows of each call to a model since this was last asked.
  std::vector<size_t> TakeBatches() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(batches_, {});
  }

  const std::string registry = Path("registry");
  std::atomic<int> alive = 0;
  std::atomic<bool> throws = false;
  Barrier loading;
  Barrier scoring;

 private:
  std::mutex mutex_;
  std::vector<size_t> batches_;
};

}  // namespace rbserve
