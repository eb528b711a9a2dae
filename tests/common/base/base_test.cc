#include <atomic>

#include "common/base/checksum.h"
#include "common/base/parallel.h"
#include "common/base/resources.h"
#include "common/base/statistics.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

using Files = FileTest;
using Cgroup = FileTest;

TEST(Statistics, MatchKnownValues) {
  EXPECT_EQ(Median({5, 1, 3}), 3);
  EXPECT_EQ(Median({4, 1, 3, 2}), 2.5);
  EXPECT_DOUBLE_EQ(Quantile({10, 20, 30, 40}, 0.25), 17.5);
  EXPECT_EQ(Quantile({10, 20}, 1), 20);
  EXPECT_DOUBLE_EQ(RobustSigma({1, 2, 3, 4, 1000}, 3), 1.4826);
  EXPECT_NEAR(Mode({1, 3, 3.01, 3.02, 5, 7, 9, 11}), 3.01, 0.011);
}

TEST(Parallel, DoesEachItemOnce) {
  std::vector<std::atomic<int>> counts(1000);
  ParallelFor(counts.size(), 4, [&](size_t i) { ++counts[i]; });
  EXPECT_TRUE(std::ranges::all_of(counts, [](const auto& count) { return count == 1; }));
}

TEST(Parallel, StopsAtAnError) {
  int started = 0;
  const absl::Status status = ParallelTry(100, 1, [&](size_t i) {
    ++started;
    return i == 2 ? absl::InternalError("third") : absl::OkStatus();
  });
  EXPECT_EQ(ErrorOf(status), "third");
  EXPECT_EQ(started, 3);
}

TEST_F(Cgroup, MemoryIsTheLeastThatAnyAncestorHasLeft) {
  Write("v2/pod/memory.max", "1000\n");
  Write("v2/pod/memory.stat", "anon 700\nfile 250\n");
  Write("v2/pod/job/memory.max", "max\n");
  Write("v1/memory/job/memory.limit_in_bytes", "500\n");
  Write("v1/memory/job/memory.stat", "cache 300\ntotal_rss 100\n");
  EXPECT_EQ(CgroupMemoryLeft(Path("v2"), "/pod/job"), 300);
  EXPECT_EQ(CgroupMemoryLeft(Path("v2"), "/"), std::nullopt);
  EXPECT_EQ(CgroupMemoryLeft(Path("v1"), "/job"), 400);
}

TEST_F(Cgroup, TheTightestAncestorLimits) {
  Write("v2/cpu.max", "max 100000\n");
  Write("v2/pod/cpu.max", "250000 100000\n");
  Write("v2/pod/job/cpu.max", "800000 100000\n");
  EXPECT_EQ(CgroupCpuLimit(Path("v2"), "/pod/job"), 3);
  EXPECT_EQ(CgroupCpuLimit(Path("v2"), "/"), std::nullopt);
  // In a container the group's own folder is mounted as the root.
  Write("v1/cpu/cpu.cfs_quota_us", "50000\n");
  Write("v1/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CgroupCpuLimit(Path("v1"), "/docker/abc"), 1);
}

TEST_F(Files, ReplaceOnlyWithOverwrite) {
  Must(WriteFile(Path("a"), "old", false));
  EXPECT_THAT(ErrorOf(WriteFile(Path("a"), "new", false)), HasSubstr("--overwrite"));
  EXPECT_EQ(Must(ReadFile(Path("a"))), "old");
  Must(WriteFile(Path("a"), "new", true));
  EXPECT_EQ(Must(ReadFile(Path("a"))), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(Path("")), {}), 1);
}

TEST_F(Files, AnOutputIsNeverAFolderOrADevice) {
  EXPECT_THAT(ErrorOf(PrepareOutputFile(Path(""), true)), HasSubstr("is a folder"));
  EXPECT_THAT(ErrorOf(PrepareOutputFile("/dev/null", true)), HasSubstr("not a regular file"));
}

TEST_F(Files, ChecksumsAreSha256) {
  EXPECT_EQ(Sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  const std::string large(3'000'001, 'x');
  EXPECT_EQ(Must(Sha256OfFile(Write("large", large))), Sha256(large));
}

}  // namespace
}  // namespace rbserve
