#include "client/batch_stream.h"

#include <algorithm>
#include <chrono>

#include "common/base/clock.h"

namespace rbserve {
namespace {

constexpr size_t kBatchRows = 4096;
constexpr size_t kBatchBytes = 2 << 20;

}  // namespace

size_t NextBatchRows(size_t rows, double seconds, double timeout) {
  // A fifth leaves room for a server that gets busier.
  return std::clamp<double>(rows * timeout / 5 / seconds, 1, kBatchRows);
}

BatchStream::BatchStream(Connection connection, v1::ScoreBatchRequest pattern,
                         std::string fingerprint, size_t in_flight)
    : connection_(std::move(connection)),
      pattern_(std::move(pattern)),
      fingerprint_(std::move(fingerprint)),
      most_in_flight_(in_flight),
      request_(pattern_) {}

void BatchStream::Add(std::string id, absl::StatusOr<v1::Candidate> candidate, const Sink& sink) {
  // Ids stay here: results come in order, and a file's name need not be the UTF-8 of the wire.
  v1::Result& row = rows_.emplace_back();
  row.set_id(std::move(id));
  if (candidate.ok()) {
    request_bytes_ += candidate->ByteSizeLong();
    *request_.add_candidates() = *std::move(candidate);
  } else {
    row.set_error(candidate.status().message());
  }
  if (rows_.size() >= batch_rows_ || request_bytes_ >= kBatchBytes) Send(sink);
}

void BatchStream::Flush(const Sink& sink) {
  if (!rows_.empty()) Send(sink);
  while (!in_flight_.empty()) DeliverOldest(sink);
}

void BatchStream::Send(const Sink& sink) {
  const auto oldest_is_done = [&] {
    const std::future<Answer>& answer = in_flight_.front().answer;
    return !answer.valid() || answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  while (in_flight_.size() >= most_in_flight_ || (!in_flight_.empty() && oldest_is_done())) {
    DeliverOldest(sink);
  }
  Batch& batch = in_flight_.emplace_back(Batch{std::exchange(rows_, {})});
  v1::ScoreBatchRequest request = std::exchange(request_, pattern_);
  request_bytes_ = 0;
  if (request.candidates().empty()) return;
  batch.answer = std::async(std::launch::async, [server = connection_, sent = std::move(request),
                                                 fingerprint = fingerprint_] {
    const auto start = Clock::now();
    Answer answer{server.ScoreBatch(sent, fingerprint)};
    answer.seconds = SecondsSince(start);
    return answer;
  });
}

void BatchStream::DeliverOldest(const Sink& sink) {
  Batch batch = std::move(in_flight_.front());
  in_flight_.pop_front();
  const Answer answer = batch.answer.valid() ? batch.answer.get() : Answer();
  if (answer.response.ok()) {
    // A request may wait behind all the others.
    batch_rows_ = NextBatchRows(answer.response->results_size(), answer.seconds,
                                connection_.timeout_seconds() / most_in_flight_);
  } else if (absl::IsDeadlineExceeded(answer.response.status())) {
    batch_rows_ = 1;
  }
  int next = 0;
  for (v1::Result& row : batch.rows) {
    if (!row.has_error() && answer.response.ok()) {
      row.MergeFrom(answer.response->results(next++));
    } else if (!row.has_error()) {
      row.set_error(answer.response.status().message());
    }
    sink(row);
  }
}

}  // namespace rbserve
