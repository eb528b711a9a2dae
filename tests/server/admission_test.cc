#include "server/admission.h"

#include <deque>
#include <future>
#include <thread>

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "server/upload_gate.h"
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
  bool Open(Lane lane, double seconds_left = kNever, size_t unread = 0) const {
    return admission.CheckDoor(lane, seconds_left, unread).ok();
  }

  Admission admission{{.wait_seconds = 4, .bytes = 1000}, 2};
  std::deque<Admission::Ticket> tickets;
};

TEST_F(Admitting, TheDoorClosesAtHalfTheWorkAndNothingGetsInPastAllOfIt) {
  while (Open(Lane::kBatch)) Must(Add(Lane::kBatch, 1, 0.25));
  EXPECT_EQ(tickets.size(), 16);
  EXPECT_TRUE(Open(Lane::kSingle));
  while (Add(Lane::kBatch, 1, 0.25).ok()) continue;
  EXPECT_EQ(tickets.size(), 32);
  EXPECT_TRUE(absl::IsResourceExhausted(Add(Lane::kBatch, 1, 0.25)));
  while (tickets.size() > 8) tickets.pop_front();
  EXPECT_TRUE(Open(Lane::kBatch, kNever, 7));
  EXPECT_FALSE(Open(Lane::kBatch, kNever, 8));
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

TEST_F(Admitting, OnlyAStormOfRefusalsIsSlowed) {
  EXPECT_EQ(admission.PauseBeforeRefusal(), 0);
  double longest = 0;
  for (int i = 0; i < 100'000; ++i) longest = std::max(longest, admission.PauseBeforeRefusal());
  EXPECT_EQ(longest, 0.25);
}

TEST_F(Admitting, ClosesOnlyOnceEveryCallIsAnswered) {
  Must(Add(Lane::kSingle, 10, 1));
  EXPECT_FALSE(admission.CloseWhenIdle(0));
  tickets.back().Settle(3);
  EXPECT_EQ(admission.load(Lane::kSingle).bytes, 3);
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

class Uploads : public testing::Test {
 protected:
  void Enter(const std::string& connection, bool reads = true) {
    gate.Enter(connection, [=, this](UploadGate::Pass pass) {
      began += connection;
      if (reads) passes.push_back(pass);
      return reads;
    });
  }

  UploadGate gate{2};
  std::string began;
  std::vector<UploadGate::Pass> passes;
};

TEST_F(Uploads, AFreeSlotGoesToTheConnectionWithTheFewest) {
  for (const char* connection : {"a", "a", "a"}) Enter(connection);
  Enter("r", /*reads=*/false);
  for (const char* connection : {"b", "b"}) Enter(connection);
  EXPECT_EQ(began, "aa");
  EXPECT_EQ(gate.waiting(), 4);
  gate.Leave(passes[0]);
  gate.Leave(passes[2]);
  EXPECT_EQ(began, "aarbb");
}

TEST_F(Uploads, AStalledConnectionHoldsUpOnlyItself) {
  for (const char* connection : {"a", "a", "a", "b"}) Enter(connection);
  gate.Overlook(Clock::now() - Seconds(1000));
  EXPECT_EQ(began, "aa");
  gate.Overlook(Clock::now() + Seconds(1));
  EXPECT_EQ(began, "aab");
  gate.Leave(passes[0]);
  EXPECT_EQ(began, "aaba");
}

TEST_F(Uploads, ManyThreadsNeverExceedTheSlots) {
  std::atomic<int> reading = 0;
  ParallelFor(400, 8, [&](size_t i) {
    const auto turn = std::make_shared<std::promise<UploadGate::Pass>>();
    std::future<UploadGate::Pass> pass = turn->get_future();
    gate.Enter(std::to_string(i % 3), [turn](UploadGate::Pass given) {
      turn->set_value(given);
      return true;
    });
    pass.wait();
    EXPECT_LE(++reading, 2);
    std::this_thread::yield();
    --reading;
    gate.Leave(pass.get());
  });
  EXPECT_EQ(gate.waiting(), 0);
}

}  // namespace
}  // namespace rbserve
