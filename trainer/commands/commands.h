#pragma once

#include "common/cli/program.h"

namespace rbserve {

Command QuickBuildCommand();
Command TrainCommand();
Command LabelCommand();
Command SimulateCommand();

}  // namespace rbserve
