#pragma once

#include <deque>
#include <functional>
#include <future>
#include <vector>

#include "client/connection.h"

namespace rbserve {

// How many rows to send, after `rows` took `seconds`. One model is 10,000 times slower than
// another.
size_t NextBatchRows(size_t rows, double seconds, double timeout);

// Sends rows in small batches, several at once, so that the server works while the next are read
// and memory does not grow with the run. For one thread.
class BatchStream {
 public:
  // Gets each row's result, in the order of Add.
  using Sink = std::function<void(const v1::Result&)>;

  // Each request is `pattern` with candidates added, and only the model with `fingerprint` may
  // answer. A request that fails gives its error to its own rows alone.
  BatchStream(Connection connection, v1::ScoreBatchRequest pattern, std::string fingerprint,
              size_t in_flight);

  // Each may wait for earlier batches, and give them to `sink`. A row with an error is not sent,
  // but keeps its place in the order.
  void Add(std::string id, absl::StatusOr<v1::Candidate> candidate, const Sink& sink);
  void Flush(const Sink& sink);

 private:
  struct Answer {
    absl::StatusOr<v1::ScoreBatchResponse> response;
    double seconds = 0;
  };
  struct Batch {
    std::vector<v1::Result> rows;  // Those with no error were sent.
    std::future<Answer> answer;    // Absent if none were.
  };

  void Send(const Sink& sink);
  void DeliverOldest(const Sink& sink);

  Connection connection_;
  v1::ScoreBatchRequest pattern_;
  std::string fingerprint_;
  size_t most_in_flight_;
  size_t batch_rows_ = 1;

  std::vector<v1::Result> rows_;
  v1::ScoreBatchRequest request_;
  size_t request_bytes_ = 0;
  std::deque<Batch> in_flight_;
};

}  // namespace rbserve
