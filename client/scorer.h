#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/table.h"
#include "common/cli/program.h"
#include "common/image/candidate.h"

namespace rbserve {

struct ClientOptions {
  std::string server;
  double timeout = 60;
  Format format = Format::kCsv;
  std::string model;
  std::optional<float> threshold;
  bool with_uncertainty = false;
};

// How many rows to send, after `rows` took `seconds`. One model is 10,000 times slower than
// another.
size_t NextBatchRows(size_t rows, double seconds, double timeout);

// Sends candidates in batches that keep within the server's limits and little memory. One version
// scores them all, even if a label moves meanwhile.
class Scorer {
 public:
  // Gets each candidate's result, with its id, in the order of Add.
  using Sink = std::function<void(const v1::Result&)>;

  // Asks the server which version the options mean, and what it needs.
  static absl::StatusOr<Scorer> Connect(const ClientOptions& options);

  const std::vector<Plane>& planes() const { return planes_; }
  int size() const { return model_.size(); }

  // Such as "mine@2".
  const std::string& model() const { return request_.model(); }
  float threshold() const { return threshold_; }
  bool IsReal(const v1::Result& result) const {
    return result.has_prediction() && result.prediction().score() >= threshold_;
  }

  void SetSink(Sink sink) { sink_ = std::move(sink); }

  // An error in place of a candidate becomes that row's error.
  void Add(std::string id, const absl::StatusOr<Candidate>& candidate);

  // Sends what is waiting, so that the sink has had every result.
  void Flush();

  // The same at the end. Fails if there were rows and none got a score.
  absl::StatusOr<Outcome> Finish();

  // The columns that `score` and `scan` share, and a result's cells for them.
  std::vector<std::string> Columns() const;
  std::vector<Cell> Cells(const v1::Result& result) const;

 private:
  Scorer(Connection connection, const ClientOptions& options, v1::ModelInfo model,
         std::vector<Plane> planes);

  Connection connection_;
  v1::ModelInfo model_;
  std::vector<Plane> planes_;
  float threshold_;
  double timeout_;
  Sink sink_;

  size_t batch_rows_ = 4;
  v1::ScoreBatchRequest request_;
  size_t request_bytes_ = 0;
  std::vector<v1::Result> waiting_;  // Those with no error yet are in `request_`.
  absl::Status server_failure_;
  size_t scored_ = 0;
  size_t failed_ = 0;
  std::string first_error_;
};

}  // namespace rbserve
