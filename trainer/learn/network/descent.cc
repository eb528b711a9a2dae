#include "trainer/learn/network/descent.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/thread_pool.h>
#include <malloc.h>

#include <algorithm>
#include <future>

#include "common/base/random.h"
#include "common/model/network/forward.h"

namespace rbserve {
namespace {

// Keras's defaults, which both papers use.
constexpr double kEpsilon = 1e-7;
constexpr double kRmsPropMemory = 0.9;

// A shard's share of the batch's loss, of each gradient, and of each batch norm's statistics.
struct Share {
  void Add(const Share& other) {
    loss += other.loss;
    for (const auto& [name, tensor] : other.tensors) {
      const auto [entry, is_new] = tensors.emplace(name, tensor);
      if (!is_new) entry->second.add_(tensor);
    }
  }

  double loss = 0;
  Tensors tensors;
};

}  // namespace

class Descent::State {
 public:
  State(Graph graph, const Weights& weights, const DescentOptions& options)
      : graph_(std::move(graph)),
        options_(options),
        tensors_(ToTensors(graph_, weights, options.device)),
        random_(MakeRandom(options.seed)),
        pool_(options.threads - 1) {
    for (const Parameter& parameter : graph_.Parameters()) {
      if (parameter.layer < options.first_trained) continue;
      if (!parameter.IsStatistic()) {
        trained_.push_back(parameter.name);
        means_.push_back(at::zeros_like(tensors_[parameter.name]));
        squares_.push_back(at::zeros_like(tensors_[parameter.name]));
      } else if (options.update_statistics) {
        statistics_.push_back(parameter.name);
      }
    }
  }

  double Step(size_t rows, const Fetch& fetch, double learning_rate) {
    const size_t shards = (rows + options_.shard_rows - 1) / options_.shard_rows;
    Share total;
    for (size_t first = 0; first < shards; first += options_.threads) {
      std::vector<std::packaged_task<Share()>> tasks;
      for (size_t i = first; i < std::min(shards, first + options_.threads); ++i) {
        tasks.emplace_back([&, i, seed = random_()] {
          return Measure(fetch(i * rows / shards, (i + 1) * rows / shards), rows, seed);
        });
      }
      for (size_t i = 1; i < tasks.size(); ++i) pool_.run(std::ref(tasks[i]));
      tasks[0]();
      pool_.waitWorkComplete();
      for (auto& task : tasks) total.Add(task.get_future().get());
    }
    for (const std::string& name : statistics_) tensors_[name] = total.tensors[name];
    Update(total.tensors, learning_rate);
    return total.loss;
  }

  Weights weights() const {
    Weights weights;
    for (const auto& [name, tensor] : tensors_) {
      weights[name] = {tensor.sizes().vec(), ToValues(tensor)};
    }
    return weights;
  }

 private:
  Share Measure(const LabelledRows& rows, size_t batch_rows, uint64_t seed) const {
    PrepareThread();
    Tensors own = tensors_;
    for (const std::string& name : trained_) own[name] = own[name].detach().requires_grad_();
    for (const std::string& name : statistics_) own[name] = own[name].clone();
    const at::Tensor output =
        Forward(graph_, own, ToInput(rows.inputs, graph_.input(), options_.device),
                TrainingPass{at::detail::createCPUGenerator(seed), options_.update_statistics});
    const at::Tensor targets = ToInput(rows.labels, {1}, options_.device)
                                   .flatten()
                                   .mul(1 - options_.label_smoothing)
                                   .add(options_.label_smoothing / 2);
    at::Tensor loss = at::binary_cross_entropy_with_logits(LogOdds(output), targets);
    if (options_.l2 > 0) loss = loss.add(own[trained_[0]].square().sum(), options_.l2);
    const double weight = 1.0 * rows.labels.size() / batch_rows;
    loss = loss.mul(weight);
    loss.backward();

    Share share{loss.item<double>()};
    for (const std::string& name : trained_) share.tensors[name] = own[name].grad();
    for (const std::string& name : statistics_) share.tensors[name] = own[name].mul(weight);
    return share;
  }

  void Update(const Tensors& all_gradients, double learning_rate) {
    std::vector<at::Tensor> values;
    std::vector<at::Tensor> gradients;
    for (const std::string& name : trained_) {
      values.push_back(tensors_[name]);
      gradients.push_back(all_gradients.at(name));
    }
    ++steps_;
    // The optimiser classes of torch::optim make several passes over the weights where this makes
    // one, and that would be most of a fine-tuning step.
    if (options_.optimiser == DescentOptions::Optimiser::kAdam) {
      const std::vector<at::Tensor> steps(values.size(), values[0].new_full({}, steps_));
      at::_fused_adamw_(values, gradients, means_, squares_, {}, steps, learning_rate, 0.9, 0.999,
                        options_.weight_decay, kEpsilon, /*amsgrad=*/false, /*maximize=*/false);
      return;
    }
    for (size_t i = 0; i < values.size(); ++i) {
      squares_[i].mul_(kRmsPropMemory).addcmul_(gradients[i], gradients[i], 1 - kRmsPropMemory);
      values[i].addcdiv_(gradients[i], squares_[i].sqrt().add_(kEpsilon), -learning_rate);
    }
  }

  Graph graph_;
  DescentOptions options_;
  Tensors tensors_;

  std::vector<std::string> trained_;
  std::vector<std::string> statistics_;
  // The running moments of each trained tensor's gradient.
  std::vector<at::Tensor> means_;
  std::vector<at::Tensor> squares_;
  int64_t steps_ = 0;
  Random random_;
  // Lasting threads, because each keeps the convolution kernels that it has compiled.
  c10::ThreadPool pool_;
};

Descent::Descent(Graph graph, const Weights& weights, const DescentOptions& options) {
  // Each step frees and asks for the same large blocks. Given back to the system, they would cost a
  // page fault each time.
  // NOLINTBEGIN(concurrency-mt-unsafe): glibc locks these.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
  PrepareThread();
  state_ = std::make_unique<State>(std::move(graph), weights, options);
}

Descent::~Descent() = default;

double Descent::Step(size_t rows, const Fetch& fetch, double learning_rate) {
  return state_->Step(rows, fetch, learning_rate);
}

Weights Descent::weights() const { return state_->weights(); }

}  // namespace rbserve
