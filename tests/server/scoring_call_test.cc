// Calls from their bytes to their answers, with the real scheduler and model table but no network.

#include "server/scoring_call.h"

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/wire/wire.h"
#include "tests/server/fake_registry.h"

namespace rbserve {
namespace {

// Row i has i as its central pixel.
class FakeCaller : public Caller {
 public:
  FakeCaller(const Backend& backend, Lane lane, const std::string& model, int rows)
      : ticket_(backend.admission, lane) {
    v1::ScoreBatchRequest request;
    request.set_model(model);
    for (int i = 0; i < rows; ++i) {
      Image stamp(3, 3, -1);
      stamp(1, 1) = i;
      *request.add_candidates() = CandidateToWire({{Image(), Image(), stamp}}, kAllPlanes);
    }
    {
      // Let go before a worker has it: ThreadSanitizer cannot see gRPC count its holders.
      const grpc::Slice slice(request.SerializeAsString());
      request_ = grpc::ByteBuffer(&slice, 1);
    }
    StartScoringCall(backend, lane, request_, *this);
  }
  ~FakeCaller() override { Get().IgnoreError(); }

  Admission::Ticket& ticket() override { return ticket_; }
  double SecondsLeft() const override { return seconds_left; }
  bool HasLeft() const override { return has_left; }
  void Answer(absl::StatusOr<grpc::ByteBuffer> response) override {
    ticket_.Release();
    const std::scoped_lock lock(mutex_);
    answer_.emplace(response.status().ok() ? Parse(*response) : Answered(response.status()));
    static std::atomic<int> answers = 0;
    place_ = answers++;
    answered_.notify_all();
  }

  // A ScoreResponse reads as a batch of one.
  using Answered = absl::StatusOr<v1::ScoreBatchResponse>;
  Answered Get() {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [this] { return answer_.has_value(); });
    return *answer_;
  }

  // Among all the answers.
  int place() { return Get().ok() ? place_ : -1; }

  std::atomic<double> seconds_left = 1e9;
  std::atomic<bool> has_left = false;

 private:
  static Answered Parse(const grpc::ByteBuffer& bytes) {
    grpc::Slice slice;
    v1::ScoreBatchResponse response;
    EXPECT_TRUE(bytes.DumpToSingleSlice(&slice).ok() &&
                response.ParseFromArray(slice.begin(), slice.size()));
    return response;
  }

  Admission::Ticket ticket_;
  grpc::ByteBuffer request_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::optional<Answered> answer_;
  int place_ = 0;
};

class Calls : public FakeRegistryTest {
 protected:
  void Start(int threads, double poll_seconds = 1000, double patience = 1000) {
    scheduler.emplace(threads);
    models.emplace(registry, Decoder(), ModelTable::Options{poll_seconds, patience});
    TakeBatches();
  }
  std::unique_ptr<FakeCaller> Call(Lane lane, int rows = 1, const std::string& model = "m") {
    return std::make_unique<FakeCaller>(Backend{admission, *scheduler, *models}, lane, model, rows);
  }
  // Returns with the one worker inside the model.
  std::unique_ptr<FakeCaller> Occupy(Lane lane, int rows) {
    scoring.shut = true;
    auto call = Call(lane, rows);
    Await("the worker", [&] { return scoring.held == 1; });
    return call;
  }
  // Tells the scheduler what to expect of the model, whatever this machine's speed.
  void SetPace(double seconds_per_row) {
    for (const Lane lane : kLanes) {
      models->snapshot()
          ->loaded.begin()
          ->second->pace(lane, false)
          .Observe(1e9 * seconds_per_row, 1e9);
    }
  }

  Admission admission{{.wait_seconds = 1e6}, 1};
  std::optional<Scheduler> scheduler;
  std::optional<ModelTable> models;
};

TEST_F(Calls, ThoseThatWaitAreScoredTogetherAndOneAloneGoesAtOnce) {
  Add(1);
  Start(1);
  SetPace(1e-6);
  const auto first = Occupy(Lane::kSingle, 1);
  std::vector<std::unique_ptr<FakeCaller>> others(40);
  for (auto& call : others) call = Call(Lane::kSingle);
  scoring.shut = false;
  for (auto& call : others) Must(call->Get());
  const std::vector<size_t> batches = TakeBatches();
  EXPECT_EQ(batches.front(), 1);
  EXPECT_LT(batches.size(), 20);
}

TEST_F(Calls, ABigBatchStarvesNeitherAScoreNorASmallBatch) {
  Add(1);
  Start(1);
  SetPace(0.002);
  const auto big = Occupy(Lane::kBatch, 5000);
  const auto single = Call(Lane::kSingle);
  const auto small = Call(Lane::kBatch, 2);
  scoring.shut = false;
  Must(big->Get());
  EXPECT_LT(single->place(), small->place());
  EXPECT_LT(small->place(), big->place());
  // The Score call comes straight after the slice that it found running.
  EXPECT_EQ(TakeBatches().at(1), 1);
}

TEST_F(Calls, WorkThatNobodyWantsIsDropped) {
  Add(1);
  Start(1);
  SetPace(1e-6);
  const auto begun = Occupy(Lane::kBatch, 5000);
  const auto late = Call(Lane::kSingle);
  const auto left = Call(Lane::kBatch, 100);
  begun->seconds_left = late->seconds_left = 0;
  left->has_left = true;
  scoring.shut = false;
  for (FakeCaller* call : {begun.get(), late.get(), left.get()}) EXPECT_FALSE(call->Get().ok());
  EXPECT_THAT(TakeBatches(), ElementsAre(kScoringChunk));
  EXPECT_TRUE(admission.CloseWhenIdle(0));
}

TEST_F(Calls, AModelThatThrowsFailsItsCallsAndNotTheServer) {
  Add(1);
  Start(2);
  throws = true;
  EXPECT_EQ(ErrorOf(Call(Lane::kBatch, 2000)->Get()), "out of memory");
  throws = false;
  Must(Call(Lane::kBatch, 2000)->Get());
}

TEST_F(Calls, OneInFlightFinishesOnItsVersionWhichThenLeavesMemory) {
  Add(1);
  Add(2);
  Start(1, 0.01);
  const auto call = Occupy(Lane::kBatch, 3000);
  Must(SetLabel(registry, {"m", 2}, "stable"));
  Await("the unloading", [&] { return models->snapshot()->loaded.size() == 1; });
  EXPECT_EQ(alive, 2);
  scoring.shut = false;
  EXPECT_EQ(Must(call->Get()).results(2999).prediction().score(), ScoreOf(1, 2999));
  Await("the release", [&] { return alive == 1; });
}

TEST_F(Calls, AVersionIsKnownAsSoonAsItIsPublished) {
  Start(1);
  EXPECT_TRUE(absl::IsUnavailable(Call(Lane::kSingle)->Get().status()));
  Add(1);
  EXPECT_EQ(Must(Call(Lane::kSingle)->Get()).version(), 1);
  Add(2);
  EXPECT_EQ(Must(Call(Lane::kSingle, 1, "m@2")->Get()).version(), 2);
  EXPECT_TRUE(absl::IsNotFound(Call(Lane::kSingle, 1, "m@3")->Get().status()));
}

TEST_F(Calls, AHungVolumeDelaysOnlyThoseWhoNeedIt) {
  for (const int number : {1, 2, 3}) Add(number);
  Start(1, 1000, /*patience=*/0.3);
  loading.shut = true;
  const auto pinned = Call(Lane::kSingle, 1, "m@2");
  Await("the load", [&] { return loading.held == 1; });
  Must(Call(Lane::kSingle)->Get());
  EXPECT_TRUE(absl::IsUnavailable(pinned->Get().status()));
  EXPECT_FALSE(models->Stop(0));
  loading.shut = false;
  EXPECT_TRUE(models->Stop(100));
}

TEST_F(Calls, EachAnswerMatchesItsVersionThroughPublishesAndCancellations) {
  Add(1);
  Start(3, 0.01);
  std::atomic<int> newest = 1;
  constexpr int kVersions = 25;
  ParallelFor(5, 5, [&](size_t seed) {
    Random random = MakeRandom(seed);
    while (newest < kVersions) {
      if (seed == 0) {
        newest = Add(newest + 1, /*promote=*/true);
        Must(SetLabel(registry, {"m", 1 + static_cast<int>(Pick(random, newest))}, "stable"));
      }
      const Lane lane = kLanes[Pick(random, 2)];
      const int rows = lane == Lane::kSingle ? 1 : Pick(random, 1200);
      const std::array<std::string, 3> names = {"", "m@latest",
                                                absl::StrCat("m@", 1 + Pick(random, newest))};
      const auto call = Call(lane, rows, names[Pick(random, 3)]);
      call->has_left = Chance(random, 0.2);
      const FakeCaller::Answered answer = call->Get();
      if (!answer.ok() && call->has_left) continue;
      EXPECT_EQ(Must(answer).results_size(), rows);
      for (int i = 0; const v1::Result& result : answer->results()) {
        EXPECT_EQ(result.prediction().score(), ScoreOf(answer->version(), i++));
      }
    }
  });
  EXPECT_TRUE(admission.CloseWhenIdle(0));
}

}  // namespace
}  // namespace rbserve
