// What Prometheus scrapes. Every label is a word of ours or a name in the registry, so no caller
// can add a series.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "prometheus/counter.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"
#include "server/admission.h"
#include "server/model_table.h"

namespace rbserve {

inline constexpr const char* kListModels = "ListModels";

// Safe to call from many threads.
class CallMetrics {
 public:
  CallMetrics();

  // `method` is one of the service's three.
  void Count(std::string_view method, absl::StatusCode code, double seconds);

  const std::shared_ptr<prometheus::Registry>& registry() const { return registry_; }

 private:
  struct Method {
    prometheus::Counter* requests;
    std::map<absl::StatusCode, prometheus::Counter*> errors;
    prometheus::Histogram* seconds;
  };

  std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  std::map<std::string_view, Method> methods_;
};

// Every metric, in Prometheus's text format.
std::string MetricsText(const CallMetrics& calls, const Admission& admission,
                        const ModelTable& models);

}  // namespace rbserve
