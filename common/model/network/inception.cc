#include "common/model/network/inception.h"

namespace rbserve {
namespace {

struct Step {
  int channels;
  Window window;
};

constexpr Window kRow3{1, 3};
constexpr Window kColumn3{3, 1};
constexpr Window kRow7{1, 7};
constexpr Window kColumn7{7, 1};
constexpr Window kHalving = Unpadded(3, 2);

int Unit(Graph& graph, int x, const std::string& name, Step step) {
  x = graph.Conv(x, name + ".conv", step.channels, step.window);
  return graph.Relu(graph.BatchNorm(x, name + ".bn", 1e-3));
}

// Branches that all start from one layer, and end side by side.
class Mixed {
 public:
  Mixed(Graph& graph, int x, const std::string& name)
      : graph_(graph), input_(x), prefix_("Mixed_" + name + ".branch") {}

  Mixed& Single(const std::string& name, Step step) {
    return End(Unit(graph_, input_, prefix_ + name, step));
  }

  Mixed& Chain(const std::string& name, const std::vector<Step>& steps) {
    return End(Walk(name, steps));
  }

  // A chain that ends in a row and a column side by side.
  Mixed& Fork(const std::string& name, const std::vector<Step>& steps) {
    const int x = Walk(name, steps);
    const std::string last = prefix_ + name + "_" + std::to_string(steps.size() + 1);
    End(Unit(graph_, x, last + "a", {384, kRow3}));
    return End(Unit(graph_, x, last + "b", {384, kColumn3}));
  }

  int WithAveragePool(int channels) {
    End(Unit(graph_, graph_.AveragePool(input_, Padded(3)), prefix_ + "_pool", {channels}));
    return graph_.Concat(ends_);
  }

  int WithMaxPool() {
    End(graph_.MaxPool(input_, kHalving));
    return graph_.Concat(ends_);
  }

 private:
  int Walk(const std::string& name, const std::vector<Step>& steps) {
    int x = input_;
    for (size_t i = 0; i < steps.size(); ++i) {
      x = Unit(graph_, x, prefix_ + name + "_" + std::to_string(i + 1), steps[i]);
    }
    return x;
  }

  Mixed& End(int layer) {
    ends_.push_back(layer);
    return *this;
  }

  Graph& graph_;
  int input_;
  std::string prefix_;
  std::vector<int> ends_;
};

}  // namespace

int InceptionV3(Graph& graph, int x) {
  x = Unit(graph, x, "Conv2d_1a_3x3", {32, kHalving});
  x = Unit(graph, x, "Conv2d_2a_3x3", {32, Unpadded(3)});
  x = graph.MaxPool(Unit(graph, x, "Conv2d_2b_3x3", {64, Padded(3)}), kHalving);
  x = Unit(graph, x, "Conv2d_3b_1x1", {80});
  x = graph.MaxPool(Unit(graph, x, "Conv2d_4a_3x3", {192, Unpadded(3)}), kHalving);
  for (const auto& [name, pooled] : {std::pair{"5b", 32}, {"5c", 64}, {"5d", 64}}) {
    x = Mixed(graph, x, name)
            .Single("1x1", {64})
            .Chain("5x5", {{48}, {64, Padded(5)}})
            .Chain("3x3dbl", {{64}, {96, Padded(3)}, {96, Padded(3)}})
            .WithAveragePool(pooled);
  }
  x = Mixed(graph, x, "6a")
          .Single("3x3", {384, kHalving})
          .Chain("3x3dbl", {{64}, {96, Padded(3)}, {96, kHalving}})
          .WithMaxPool();
  for (const auto& [name, n] : {std::pair{"6b", 128}, {"6c", 160}, {"6d", 160}, {"6e", 192}}) {
    x = Mixed(graph, x, name)
            .Single("1x1", {192})
            .Chain("7x7", {{n}, {n, kRow7}, {192, kColumn7}})
            .Chain("7x7dbl", {{n}, {n, kColumn7}, {n, kRow7}, {n, kColumn7}, {192, kRow7}})
            .WithAveragePool(192);
  }
  x = Mixed(graph, x, "7a")
          .Chain("3x3", {{192}, {320, kHalving}})
          .Chain("7x7x3", {{192}, {192, kRow7}, {192, kColumn7}, {192, kHalving}})
          .WithMaxPool();
  for (const char* name : {"7b", "7c"}) {
    x = Mixed(graph, x, name)
            .Single("1x1", {320})
            .Fork("3x3", {{384}})
            .Fork("3x3dbl", {{448}, {384, Padded(3)}})
            .WithAveragePool(192);
  }
  return x;
}

}  // namespace rbserve
