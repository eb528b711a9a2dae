#pragma once

#include "common/cli/program.h"

namespace rbserve {

Command QuickBuildCommand();
Command InjectCommand();
Command KnownObjectsCommand();
Command ImportSetCommand();
Command SubtractCommand();
Command TrainCommand();
Command AutoCommand();
Command WatchCommand();
Command CalibrateCommand();
Command PretrainCommand();
Command EnsembleCommand();
Command StudyCommand();
Command EvaluateCommand();
Command ImportModelCommand();
Command LabelCommand();
Command DefaultCommand();
Command ListCommand();
Command SimulateCommand();

}  // namespace rbserve
