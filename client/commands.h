#pragma once

#include "common/cli/program.h"

namespace rbserve {

Command ScoreCommand();
Command ScanCommand();
Command ModelsCommand();
Command LoadCommand();

}  // namespace rbserve
