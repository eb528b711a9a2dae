#include "trainer/commands/commands.h"

int main(int argc, char** argv) {
  return rbserve::RunProgram(
      "rb-trainer", "Builds training sets and real-bogus classifiers.",
      {rbserve::AutoCommand(), rbserve::WatchCommand(), rbserve::QuickBuildCommand(),
       rbserve::InjectCommand(), rbserve::KnownObjectsCommand(), rbserve::ImportSetCommand(),
       rbserve::SubtractCommand(), rbserve::TrainCommand(), rbserve::CalibrateCommand(),
       rbserve::EnsembleCommand(), rbserve::StudyCommand(), rbserve::EvaluateCommand(),
       rbserve::ImportModelCommand(), rbserve::LabelCommand(), rbserve::DefaultCommand(),
       rbserve::ListCommand(), rbserve::SimulateCommand(), rbserve::PretrainCommand()},
      argc, argv);
}
