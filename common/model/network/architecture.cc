#include "common/model/network/architecture.h"

#include "common/model/network/backbones.h"

namespace rbserve {
namespace {

constexpr int kCoreSide = 11;

int Unit(Graph& graph, int x, const std::string& name, int channels, Window window) {
  return graph.Relu(graph.BatchNorm(graph.Conv(x, name, channels, window), name + ".norm"));
}

// Two branches. One looks closely at the source. The other finds what lies anywhere around it,
// such as a dipole's other half or the rest of a trail.
void AddCnn(Graph& graph) {
  int core = Unit(graph, graph.Middle(0, kCoreSide), "core1", 32, Unpadded(3));
  core = graph.MaxPool(Unit(graph, core, "core2", 32, Unpadded(3)), Unpadded(3, 2));
  core = Unit(graph, core, "core3", 64, Unpadded(3));

  // Smaller stamps would run out of pixels.
  const bool padded = graph.input().width < 25;
  int field = Unit(graph, 0, "field1", 16, Unpadded(5, 2));
  field = graph.MaxPool(Unit(graph, field, "field2", 32, {3, 3, 1, padded}), Unpadded(3, 2));
  field = Unit(graph, field, "field3", 48, {3, 3, 1, padded});
  field = graph.MaxPool(field, Unpadded(graph.shape(field).width));

  const int both = graph.Dropout(graph.Concat({core, field}), 0.3);
  graph.Linear(graph.Relu(graph.Linear(both, kHiddenLayer, 64)), kOutputLayer, 1);
}

// The same two branches, with room for what many telescopes have to teach. Strides take the place
// of pooling, so that the head sees where things lie around the source.
void AddGeneric(Graph& graph) {
  int core = Unit(graph, graph.Middle(0, 15), "core1", 32, Unpadded(3));
  core = Unit(graph, core, "core2", 32, Unpadded(3));
  core = Unit(graph, core, "core3", 64, Unpadded(3, 2));
  core = Unit(graph, core, "core4", 64, Unpadded(3));
  core = Unit(graph, core, "core5", 96, Unpadded(3));

  int field = Unit(graph, 0, "field1", 32, Unpadded(5, 2));
  field = Unit(graph, field, "field2", 48, Unpadded(3, 2));
  field = Unit(graph, field, "field3", 64, Unpadded(3));
  field = graph.MaxPool(field, Unpadded(graph.shape(field).width));

  const int hidden = graph.Linear(graph.Concat({core, field}), kHiddenLayer, 128);
  graph.Linear(graph.Relu(hidden), kOutputLayer, 1);
}

void AddAnn(Graph& graph) {
  graph.Linear(graph.Relu(graph.Linear(0, kHiddenLayer, 100)), kOutputLayer, 2);
}

void AddBackbone(Graph& graph, const Backbone& backbone, int side) {
  const int features = graph.GlobalPool(backbone.add(graph, graph.Picture(0, side)));
  const int hidden = graph.Relu(graph.Linear(features, kHiddenLayer, 128));
  graph.Linear(graph.Dropout(hidden, 0.3), kOutputLayer, 1);
}

}  // namespace

std::optional<Graph> BuildGraph(const Architecture& architecture, Shape stamp) {
  Graph graph(stamp);
  if (architecture.name == "cnn") {
    AddCnn(graph);
  } else if (architecture.name == "generic") {
    AddGeneric(graph);
  } else if (architecture.name == "ann") {
    AddAnn(graph);
  } else if (const Backbone* backbone = FindBackbone(architecture.name)) {
    AddBackbone(graph, *backbone, architecture.picture_side);
  } else {
    return std::nullopt;
  }
  return graph;
}

}  // namespace rbserve
