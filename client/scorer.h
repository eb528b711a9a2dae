#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/batch_stream.h"
#include "common/cli/program.h"
#include "common/image/candidate.h"
#include "common/table/table.h"

namespace rbserve {

struct ClientOptions {
  ConnectionOptions connection;
  Format format = Format::kCsv;
  std::string model;
  std::optional<float> threshold;
  bool with_uncertainty = false;
  int in_flight = 8;
};

// One version scores all of its candidates, even if a label moves meanwhile.
class Scorer {
 public:
  // Gets each candidate's result, with its id, in the order of Add.
  using Sink = BatchStream::Sink;

  // Asks the server which version the options mean, and what it needs.
  static absl::StatusOr<Scorer> Connect(const ClientOptions& options);

  bool Needs(Plane plane) const;
  int size() const { return model_.size(); }

  // Such as "mine@2".
  std::string model() const { return absl::StrCat(model_.name(), "@", model_.version()); }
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
  Scorer(Connection connection, const ClientOptions& options, const Connection::Version& version,
         std::vector<Plane> planes);

  void Count(const v1::Result& result);
  Sink Counting() {
    return [this](const v1::Result& result) { Count(result); };
  }

  v1::ModelInfo model_;
  std::vector<Plane> planes_;
  float threshold_;
  bool with_uncertainty_;
  BatchStream stream_;
  Sink sink_;
  size_t scored_ = 0;
  size_t failed_ = 0;
  std::string first_error_;
};

}  // namespace rbserve
