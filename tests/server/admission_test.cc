#include "server/admission.h"

#include <deque>
#include <future>
#include <thread>

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

constexpr double kNever = 1e9;

class Admitting : public testing::Test {
 protected:
  absl::Status Add(Lane lane, size_t bytes, double seconds, double seconds_left = kNever) {
    Admission::Ticket& ticket = tickets.emplace_back(admission, lane);
    absl::Status status = ticket.Hold(bytes);
    if (status.ok()) status = ticket.Book(seconds, seconds_left);
    if (!status.ok()) tickets.pop_back();
    return status;
  }
  static std::future<absl::Status> Arrive(Admission::Ticket& ticket, double seconds_left = kNever) {
    std::promise<absl::Status> promise;
    std::future<absl::Status> room = promise.get_future();
    ticket.WaitForRoom(seconds_left, [promise = std::move(promise)](absl::Status status) mutable {
      promise.set_value(std::move(status));
    });
    return room;
  }
  bool Open(Lane lane, double seconds_left = kNever) {
    Admission::Ticket ticket(admission, lane);
    return Arrive(ticket, seconds_left).get().ok();
  }

  Admission admission{{.wait_seconds = 4, .bytes = 1000}, 2};
  std::deque<Admission::Ticket> tickets;
};

TEST_F(Admitting, ReadingStopsAtHalfTheWorkAndNothingGetsInPastAllOfIt) {
  while (Open(Lane::kBatch)) Must(Add(Lane::kBatch, 1, 0.25));
  EXPECT_EQ(tickets.size(), 16);
  EXPECT_TRUE(Open(Lane::kSingle));
  while (Add(Lane::kBatch, 1, 0.25).ok()) continue;
  EXPECT_EQ(tickets.size(), 32);
  EXPECT_TRUE(absl::IsResourceExhausted(Add(Lane::kBatch, 1, 0.25)));
  while (tickets.size() > 8) tickets.pop_front();
  EXPECT_TRUE(Open(Lane::kBatch));
}

TEST_F(Admitting, SoForBytesButAnIdleLaneTakesAnyOneCall) {
  Must(Add(Lane::kBatch, 5000, 1000, 1));
  EXPECT_FALSE(Open(Lane::kBatch));
  tickets.clear();
  Must(Add(Lane::kBatch, 500, 0));
  EXPECT_FALSE(Open(Lane::kBatch));
  Must(Add(Lane::kBatch, 500, 0));
  EXPECT_FALSE(Add(Lane::kBatch, 1, 0).ok());
  EXPECT_FALSE(tickets.back().Hold(501).ok());
  Must(Add(Lane::kSingle, 1000, 0));
}

TEST_F(Admitting, OneHugeBatchShutsNobodyOut) {
  Must(Add(Lane::kBatch, 1, 1000));
  for (const Lane lane : kLanes) {
    for (int i = 0; i < 8; ++i) {
      EXPECT_TRUE(Open(lane, 5));
      Must(Add(lane, 1, 0.01, 5));
    }
  }
}

TEST_F(Admitting, RefusesWhatWouldMissItsDeadline) {
  for (int i = 0; i < 20; ++i) Must(Add(Lane::kBatch, 1, 0.05));
  EXPECT_FALSE(Open(Lane::kBatch, 0.4));
  EXPECT_THAT(ErrorOf(Add(Lane::kBatch, 1, 0.05, 0.4)), HasSubstr("deadline"));
  Must(Add(Lane::kBatch, 1, 0.05, 2));
}

TEST_F(Admitting, ACallThatWaitsGetsTheRoomThatAnotherLeaves) {
  Must(Add(Lane::kBatch, 500, 0));
  Admission::Ticket ticket(admission, Lane::kBatch);
  std::future<absl::Status> room = Arrive(ticket);
  tickets.clear();
  Must(room.get());
}

TEST_F(Admitting, UploadsCountAsTypicalCallsButStalledOnesKeepNobodyOut) {
  Must(Add(Lane::kBatch, 100, 0));
  std::vector<std::future<absl::Status>> rooms(200);
  for (auto& room : rooms) room = Arrive(tickets.emplace_back(admission, Lane::kBatch));
  // Four at a time fit beside the one that is there, and none of them ever arrives.
  const auto read = std::ranges::count_if(rooms, [](auto& room) { return room.get().ok(); });
  EXPECT_THAT(read, AllOf(testing::Ge(4), testing::Lt(50)));
  EXPECT_TRUE(Open(Lane::kBatch));
}

TEST_F(Admitting, ClosesOnlyOnceEveryCallIsAnswered) {
  Must(Add(Lane::kSingle, 10, 1));
  EXPECT_FALSE(admission.CloseWhenIdle(0));
  tickets.back().Release();
  EXPECT_EQ(admission.load(Lane::kSingle).bytes, 0);
  EXPECT_TRUE(admission.CloseWhenIdle(0));
  EXPECT_TRUE(absl::IsUnavailable(Add(Lane::kSingle, 1, 1)));
}

TEST_F(Admitting, ManyThreadsStayWithinTheLimitAndLeaveNothingBehind) {
  ParallelFor(400, 8, [&](size_t seed) {
    Random random = MakeRandom(seed);
    const Lane lane = kLanes[seed % 2];
    Admission::Ticket ticket(admission, lane);
    if (!ticket.Hold(Pick(random, 600)).ok() || !ticket.Hold(Pick(random, 600)).ok()) return;
    ticket.Book(Uniform(random, 0, 3), kNever).IgnoreError();
    EXPECT_LE(admission.load(lane).bytes, 1000);
  });
  for (const Lane lane : kLanes) {
    const Admission::Load load = admission.load(lane);
    EXPECT_EQ(std::tuple(load.calls, load.bytes, load.seconds), std::tuple(0, 0, 0));
  }
}

}  // namespace
}  // namespace rbserve
