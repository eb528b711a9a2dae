#pragma once

#include "common/model/network/graph.h"

namespace rbserve {

// The backbone of Szegedy et al. 2016.
int InceptionV3(Graph& graph, int x);

}  // namespace rbserve
