#include "client/commands.h"

int main(int argc, char** argv) {
  return rbserve::RunProgram("rb-client", "Scores stamps and frames with an rb-server.",
                             {rbserve::ScoreCommand(), rbserve::ScanCommand(),
                              rbserve::ModelsCommand(), rbserve::LoadCommand()},
                             argc, argv);
}
