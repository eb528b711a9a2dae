#include "common/base/random.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

TEST(Fuzz, SeedsAreAcceptedAndDamagedCopiesAreSurvived) {
  Random random = MakeRandom(1);
  for (const FuzzTarget& target : FuzzTargets()) {
    int refused = 0;
    for (const std::string& seed : target.seeds) {
      EXPECT_EQ(ErrorOf(target.parse(seed)), "(no error)") << target.name;
      for (int trial = 0; trial < 200; ++trial) {
        std::string bytes = seed;
        bytes[Pick(random, bytes.size())] = static_cast<char>(Pick(random, 256));
        if (trial % 4 == 0) bytes.resize(Pick(random, bytes.size()));
        refused += !target.parse(bytes).ok();
      }
    }
    EXPECT_GT(refused, 20) << target.name;
  }
}

}  // namespace
}  // namespace rbserve
