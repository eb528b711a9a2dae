#include "common/model/network/backbones.h"

#include <algorithm>
#include <array>
#include <sstream>

#include "common/model/network/inception.h"

namespace rbserve {
namespace {

template <typename... Pieces>
std::string Name(const Pieces&... pieces) {
  std::ostringstream name;
  (name << ... << pieces);
  return name.str();
}

int ConvNorm(Graph& graph, int x, const std::string& conv, const std::string& norm, int channels,
             Window window = {}) {
  return graph.BatchNorm(graph.Conv(x, conv, channels, window), norm);
}

int Stem(Graph& graph, int x, const std::string& conv, const std::string& norm) {
  return graph.MaxPool(graph.Relu(ConvNorm(graph, x, conv, norm, 64, Padded(7, 2))), Padded(3, 2));
}

// Huang et al. 2017.
int DenseNet121(Graph& graph, int x) {
  const auto unit = [&](int in, const std::string& at, const char* end, int channels, int side) {
    in = graph.Relu(graph.BatchNorm(in, Name("features.", at, ".norm", end)));
    return graph.Conv(in, Name("features.", at, ".conv", end), channels, Padded(side));
  };
  x = Stem(graph, x, "features.conv0", "features.norm0");
  for (int block = 1; const int layers : {6, 12, 24, 16}) {
    for (int layer = 1; layer <= layers; ++layer) {
      const std::string at = Name("denseblock", block, ".denselayer", layer);
      x = graph.Concat({x, unit(unit(x, at, "1", 128, 1), at, "2", 32, 3)});
    }
    if (block == 4) break;
    x = unit(x, Name("transition", block++), "", graph.shape(x).channels / 2, 1);
    x = graph.AveragePool(x, Unpadded(2, 2));
  }
  return graph.Relu(graph.BatchNorm(x, "features.norm5"));
}

struct Stage {
  int blocks;
  int channels;
  int stride;  // Of its first block.
};

// What the two MobileNets share. `block` gets its input, its name, its channels and its stride.
template <typename Block>
int MobileStages(Graph& graph, int x, const std::vector<Stage>& stages, Block block) {
  x = graph.Relu6(ConvNorm(graph, x, "conv_stem", "bn1", 32, Padded(3, 2)));
  for (size_t s = 0; s < stages.size(); ++s) {
    const auto [blocks, channels, stride] = stages[s];
    for (int b = 0; b < blocks; ++b) {
      x = block(x, Name("blocks.", s, ".", b), channels, b == 0 ? stride : 1);
    }
  }
  return x;
}

int DepthwiseUnit(Graph& graph, int x, const std::string& at, const char* norm, int stride) {
  x = graph.DepthwiseConv(x, at + ".conv_dw", Padded(3, stride));
  return graph.Relu6(graph.BatchNorm(x, at + norm));
}

int SeparableBlock(Graph& graph, int x, const std::string& at, int channels, int stride) {
  x = DepthwiseUnit(graph, x, at, ".bn1", stride);
  return ConvNorm(graph, x, at + ".conv_pw", at + ".bn2", channels);
}

// Howard et al. 2017.
int MobileNet(Graph& graph, int x) {
  return MobileStages(graph, x, {{1, 64, 1}, {2, 128, 2}, {2, 256, 2}, {6, 512, 2}, {2, 1024, 2}},
                      [&](int in, const std::string& at, int channels, int stride) {
                        return graph.Relu6(SeparableBlock(graph, in, at, channels, stride));
                      });
}

// Sandler et al. 2018.
int MobileNetV2(Graph& graph, int x) {
  const auto block = [&](int in, const std::string& at, int channels, int stride) {
    if (at == "blocks.0.0") return SeparableBlock(graph, in, at, channels, stride);
    int y = ConvNorm(graph, in, at + ".conv_pw", at + ".bn1", 6 * graph.shape(in).channels);
    y = DepthwiseUnit(graph, graph.Relu6(y), at, ".bn2", stride);
    y = ConvNorm(graph, y, at + ".conv_pwl", at + ".bn3", channels);
    return graph.shape(in).channels == channels ? graph.Add(y, in) : y;
  };
  x = MobileStages(
      graph, x,
      {{1, 16, 1}, {2, 24, 2}, {3, 32, 2}, {4, 64, 2}, {3, 96, 1}, {3, 160, 2}, {1, 320, 1}},
      block);
  return graph.Relu6(ConvNorm(graph, x, "conv_head", "bn2", 1280));
}

// He et al. 2016, with the stride in the 3×3 convolution.
template <int kThirdStageBlocks>
int ResNet(Graph& graph, int x) {
  x = Stem(graph, x, "conv1", "bn1");
  for (int stage = 1; const int blocks : {3, 4, kThirdStageBlocks, 3}) {
    const int narrow = 32 << stage;
    for (int block = 0; block < blocks; ++block) {
      const std::string at = Name("layer", stage, ".", block, ".");
      const int stride = block == 0 && stage > 1 ? 2 : 1;
      int y = graph.Relu(ConvNorm(graph, x, at + "conv1", at + "bn1", narrow));
      y = graph.Relu(ConvNorm(graph, y, at + "conv2", at + "bn2", narrow, Padded(3, stride)));
      y = ConvNorm(graph, y, at + "conv3", at + "bn3", 4 * narrow);
      if (block == 0) {
        x = ConvNorm(graph, x, at + "downsample.0", at + "downsample.1", 4 * narrow,
                     Padded(1, stride));
      }
      x = graph.Relu(graph.Add(y, x));
    }
    ++stage;
  }
  return x;
}

// Simonyan & Zisserman 2015.
template <int kWideStageLayers>
int Vgg(Graph& graph, int x) {
  const int picture = x;
  for (const int channels : {64, 128, 256, 512, 512}) {
    for (int i = 0; i < (channels < 256 ? 2 : kWideStageLayers); ++i) {
      // Every layer takes a number, whether it has weights or not.
      const std::string name = Name("features.", x - picture);
      x = graph.Relu(graph.Conv(x, name, channels, Padded(3), /*bias=*/true));
    }
    x = graph.MaxPool(x, Unpadded(2, 2));
  }
  return x;
}

// Chollet 2017.
int Xception(Graph& graph, int x) {
  const auto separable = [&](int in, const std::string& at, const std::string& norm, int channels) {
    in = graph.DepthwiseConv(in, at + ".conv1", Padded(3));
    return ConvNorm(graph, in, at + ".pointwise", norm, channels);
  };
  x = graph.Relu(ConvNorm(graph, x, "conv1", "bn1", 32, Unpadded(3, 2)));
  x = graph.Relu(ConvNorm(graph, x, "conv2", "bn2", 64, Unpadded(3)));
  std::vector<std::vector<int>> blocks = {{128, 128}, {256, 256}, {728, 728}};
  blocks.insert(blocks.end(), 8, {728, 728, 728});
  blocks.push_back({728, 1024});
  for (int block = 1; const std::vector<int>& widths : blocks) {
    const std::string at = Name("block", block, ".");
    int y = x;
    // The first block starts with no ReLU, so its layers' numbers are one lower.
    for (int number = block++ == 1 ? 0 : 1; const int channels : widths) {
      y = separable(number == 0 ? y : graph.Relu(y), Name(at, "rep.", number),
                    Name(at, "rep.", number + 1), channels);
      number += 3;
    }
    if (widths.size() == 2) {
      y = graph.MaxPool(y, Padded(3, 2));
      x = ConvNorm(graph, x, at + "skip", at + "skipbn", widths.back(), Padded(1, 2));
    }
    x = graph.Add(y, x);
  }
  x = graph.Relu(separable(x, "conv3", "bn3", 1536));
  return graph.Relu(separable(x, "conv4", "bn4", 2048));
}

constexpr std::array kBackbones = {
    Backbone{"densenet121",
             {"timm/densenet121.ra_in1k", "92007b6200e0b4a4fe68cb4e3947022a928aaaae",
              "eae900d8ae5b3716efa7f443fcc692aeb5a7f01f72581835c03c8c495f9eda10"},
             DenseNet121},
    Backbone{"inception_v3",
             {"timm/inception_v3.tv_in1k", "393d84cc85c467d8fbc0dc81a65c04e87a32572c",
              "9c452c63a67fd03a38a78c401ba12d4be0e926df63c93403de3a29f6df20fefb"},
             InceptionV3},
    Backbone{"mobilenet", {"timm/mobilenetv1_100.ra4_e3600_r224_in1k"}, MobileNet},
    Backbone{"mobilenet_v2",
             {"timm/mobilenetv2_100.ra_in1k", "5afa12513b048c79b9147a5d210e9bdc50035481",
              "55ea4fb3a96010b933710ebf44fc965b070d5cd054d3f35e44f2d1320b4a714e"},
             MobileNetV2},
    Backbone{"resnet50",
             {"timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef",
              "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb"},
             ResNet<6>},
    Backbone{"resnet101", {"timm/resnet101.a1h_in1k"}, ResNet<23>},
    Backbone{"vgg16",
             {"timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
              "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8"},
             Vgg<3>},
    Backbone{"vgg19", {"timm/vgg19.tv_in1k"}, Vgg<4>},
    Backbone{"xception", {}, Xception},
};

}  // namespace

std::span<const Backbone> Backbones() { return kBackbones; }

const Backbone* FindBackbone(std::string_view name) {
  const auto found = std::ranges::find(kBackbones, name, &Backbone::name);
  return found == kBackbones.end() ? nullptr : &*found;
}

}  // namespace rbserve
