#include "tests/support/stamp_sets.h"

#include "common/base/files.h"
#include "common/model/network/backbones.h"
#include "common/model/network/safetensors.h"
#include "tests/support/sky.h"
#include "tests/support/status.h"
#include "trainer/sets/set_writer.h"

namespace rbserve {

std::string WriteStampSet(const std::string& path, const StampSet& options) {
  SetIndex index{.planes = options.planes, .size = 29};
  for (int group = 0; group < options.groups; ++group) {
    index.groups.push_back({"field " + std::to_string(group)});
    for (int i = 0; i < options.rows_in_group; ++i) {
      index.rows.push_back({i % 4 == 0, group, {kMissing, kMissing}});
    }
  }
  const auto writer = Must(SetWriter::Create(path, index, false));
  Random random = MakeRandom(options.seed);
  for (const SetRow& row : index.rows) {
    Image stamp = NoisySky(29, 29, 100, random());
    const double level = LogUniform(random, 25, 150);
    if (row.real) AddSource(stamp, {15, 15}, 10 * level, {});
    if (!row.real) AddTrack(stamp, {15, 15}, 3 * Pick(random, 2), Uniform(random, 0, 6), level);
    std::vector<float> pixels;
    for (const Plane plane : options.planes) {
      const Image own = plane == Plane::kReference ? NoisySky(29, 29, 50, random()) : stamp;
      pixels.insert(pixels.end(), own.pixels().begin(), own.pixels().end());
    }
    Must(writer->Append(absl::MakeSpan(pixels)));
  }
  Must(writer->Commit());
  return path;
}

std::string WriteBackboneWeights(const std::string& path, const std::string& backbone) {
  Graph graph({3, 224, 224});
  FindBackbone(backbone)->add(graph, 0);
  Weights weights = RandomWeights(graph, 7);
  // With He's scale, and depthwise kernels near the identity, the picture does not fade away.
  for (auto& [name, array] : weights) {
    if (array.shape.size() != 4) continue;
    const bool depthwise = array.shape[1] == 1;
    for (size_t i = 0; i < array.values.size(); ++i) {
      float& value = array.values[i];
      value = depthwise ? 0.5 * value + (i % 9 == 4) : std::sqrt(6) * value;
    }
  }
  Must(WriteFile(path, EncodeSafetensors({std::move(weights)}), false));
  return path;
}

}  // namespace rbserve
