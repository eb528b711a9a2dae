#include "server/routes.h"

#include "common/base/random.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

class Routing : public testing::Test {
 protected:
  void See(const ModelIndex& seen, int polls = 1) {
    routes = Reroute(seen, routes, polls, [&](int version) { return good.contains(version); });
  }
  int To(const std::string& label) const {
    return routes.contains(label) ? routes.at(label).version : -1;
  }

  std::set<int> good = {1, 2, 3};
  Routes routes;
};

TEST_F(Routing, ALabelMovesOnlyToAVersionThatServes) {
  See({{1, 2, 4}, {{"stable", 1}}});
  EXPECT_EQ(To("latest"), 2);
  for (const int bad : {4, 9, 0}) {
    See({{1, 2, 4}, {{"stable", bad}}}, 1000);
    EXPECT_EQ(To("stable"), 1);
  }
  good.insert(4);
  See({{1, 2, 4}, {{"stable", 4}}});
  EXPECT_EQ(To("stable"), 4);
  EXPECT_EQ(To("latest"), 4);
}

TEST_F(Routing, ALabelThatNeverServedBorrowsNoOtherVersion) {
  See({{1, 4}, {{"stable", 4}}});
  EXPECT_EQ(To("stable"), 4);
}

TEST_F(Routing, WithoutLabelsOnlyALoneVersionIsStable) {
  See({{1, 2}, {}});
  EXPECT_EQ(To("stable"), -1);
  See({{2}, {}});
  EXPECT_EQ(To("stable"), 2);
  See({{2, 3}, {}}, 1000);
  EXPECT_EQ(To("stable"), 2);
  // It was only the first to be copied in.
  See({{1, 2, 3}, {}});
  EXPECT_EQ(To("stable"), -1);
}

TEST_F(Routing, WhatVanishesStaysForTheGraceAndItsReturnStartsThatAfresh) {
  const ModelIndex whole{{1, 2, 3}, {{"stable", 1}, {"canary", 2}}};
  for (const ModelIndex& part : {ModelIndex{{1, 2}, {}}, ModelIndex{}}) {
    See(whole);
    See(part, kGracePolls - 1);
    EXPECT_EQ(std::tuple(To("stable"), To("canary"), To("latest")), std::tuple(1, 2, 3));
    See(part, 0);
    EXPECT_EQ(To("canary"), 2);
    See(part, 1);
    EXPECT_EQ(To("canary"), -1);
    EXPECT_EQ(To("stable"), part.versions.empty() ? -1 : 1);
  }
  EXPECT_THAT(routes, IsEmpty());
}

TEST_F(Routing, StableOnlyEverLeadsToAGoodVersionThatWasOnceChosen) {
  for (int seed = 0; seed < 200; ++seed) {
    Random random = MakeRandom(seed);
    routes = {};
    std::set<int> chosen = {1};
    See({{1}, {{"stable", 1}}});
    for (int poll = 1; poll < 5 * kGracePolls; ++poll) {
      ModelIndex seen;
      for (int version = 1; version <= 6; ++version) {
        if (Chance(random, 0.6)) seen.versions.insert(version);
      }
      // Version 3 is never chosen.
      const int label = std::array{0, 1, 2, 4, 5}[Pick(random, 5)];
      if (Chance(random, 0.5)) chosen.insert(seen.labels["stable"] = label);
      See(seen);
      ASSERT_TRUE(good.contains(To("stable")) && chosen.contains(To("stable"))) << seed;
    }
  }
}

TEST(Unloading, KeepsBusyVersionsAndAFewIdleOnes) {
  std::map<VersionId, int> idle;
  for (int version = 1; version <= 9; ++version) idle[{"m", version}] = 0;
  EXPECT_THAT(VersionsToUnload(idle), IsEmpty());
  for (int version = 2; version <= 9; ++version) idle[{"m", version}] = 10;
  EXPECT_EQ(VersionsToUnload(idle),
            (std::set<VersionId>{{"m", 2}, {"m", 3}, {"m", 4}, {"m", 5}, {"m", 6}}));
  EXPECT_EQ(VersionsToUnload({{{"m", 1}, kGracePolls}}).size(), 1);
}

}  // namespace
}  // namespace rbserve
