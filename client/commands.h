#pragma once

#include "common/cli/program.h"

namespace rbserve {

Command ScoreCommand();
Command ScanCommand();
Command ModelsCommand();

}  // namespace rbserve
