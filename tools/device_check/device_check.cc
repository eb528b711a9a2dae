// Trains every network for a few steps on a device, and holds its scores there to the processor's.
// Usage: rb-device-check cuda|cpu

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <string_view>

#include "common/base/random.h"
#include "common/model/network/architecture.h"
#include "common/model/network/backbones.h"
#include "common/model/network/network.h"
#include "trainer/learn/network/descent.h"

namespace rbserve {
namespace {

constexpr Shape kStamp{3, 29, 29};
constexpr size_t kRows = 6;

// Noise, which in every second row lies higher.
LabelledRows MakeRows(size_t first, size_t end) {
  LabelledRows rows;
  for (size_t row = first; row < end; ++row) {
    Random random = MakeRandom(row);
    rows.labels.push_back(row % 2);
    for (int i = 0; i < kStamp.Size(); ++i) rows.inputs.push_back(Normal(random, 1) + row % 2);
  }
  return rows;
}

bool Check(const std::string& name, Device device) {
  const bool small = FindBackbone(name) == nullptr;
  const Graph graph = *BuildGraph({name, small ? 0 : 75}, kStamp);
  Weights weights = RandomWeights(graph, 1);
  // He's scale, or nothing would get through a VGG, which has no batch norm.
  for (auto& [array_name, array] : weights) {
    for (float& value : array.values) value *= array.shape.size() == 4 ? std::sqrt(6) : 1;
  }
  Descent descent(graph, weights,
                  {.optimiser = name == "ann" ? DescentOptions::Optimiser::kRmsProp
                                              : DescentOptions::Optimiser::kAdam,
                   .update_statistics = true,
                   .device = device});
  const double rate = small ? 1e-3 : name.starts_with("vgg") ? 1e-5 : 1e-4;
  const double before = descent.Step(kRows, MakeRows, rate);
  double after = before;
  for (int step = 0; step < (small ? 30 : 3); ++step) {
    after = std::min(after, descent.Step(kRows, MakeRows, rate));
  }

  const std::vector<float> inputs = MakeRows(0, kRows).inputs;
  const std::vector<float> expected =
      Network(graph, descent.weights(), Device::kCpu).LogOdds(inputs);
  const Network network(graph, descent.weights(), device);
  double gap = 0;
  for (size_t row = 0; row < kRows; ++row) {
    const auto alone = std::span(inputs).subspan(row * kStamp.Size(), kStamp.Size());
    const double own =
        std::abs(Probability(network.LogOdds(alone)[0]) - Probability(expected[row]));
    if (!(own <= gap)) gap = own;
  }
  network.LogOdds(inputs);
  const auto start = std::chrono::steady_clock::now();
  network.LogOdds(inputs);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  const bool good = after < before && gap < 1e-5;
  std::printf("%-13s loss %.3f to %.3f, scores within %.1e, %.0f stamps a second: %s\n",
              name.c_str(), before, after, gap, kRows / took.count(), good ? "ok" : "FAILED");
  return good;
}

int Run(Device device) {
  if (const std::string why = WhyUnavailable(device); !why.empty()) {
    std::fprintf(stderr, "%s\n", why.c_str());
    return 2;
  }
  bool good = true;
  for (const char* name : {"cnn", "generic", "ann"}) good &= Check(name, device);
  for (const Backbone& backbone : Backbones()) good &= Check(std::string(backbone.name), device);
  return good ? 0 : 1;
}

}  // namespace
}  // namespace rbserve

int main(int argc, char** argv) {
  const std::string_view device = argc == 2 ? argv[1] : "";
  if (device != "cuda" && device != "cpu") {
    std::fputs("usage: rb-device-check cuda|cpu\n", stderr);
    return 2;
  }
  try {
    return rbserve::Run(device == "cuda" ? rbserve::Device::kCuda : rbserve::Device::kCpu);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
