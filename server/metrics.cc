#include "server/metrics.h"

#include <unistd.h>

#include <fstream>

#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"

namespace rbserve {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

// Each has a series from the start, or Prometheus would miss its first rise.
constexpr std::array kErrors = {
    absl::StatusCode::kCancelled,         absl::StatusCode::kInvalidArgument,
    absl::StatusCode::kDeadlineExceeded,  absl::StatusCode::kNotFound,
    absl::StatusCode::kResourceExhausted, absl::StatusCode::kFailedPrecondition,
    absl::StatusCode::kInternal,          absl::StatusCode::kUnavailable};

// Read afresh at each scrape, so that a version's series go when it does.
class State {
 public:
  State(const Admission& admission, const ModelTable& models)
      : admission_(admission), models_(models) {}

  std::vector<MetricFamily> Collect() const {
    Families families;
    AddQueues(families);
    AddModels(*models_.snapshot(), families);
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    families.Gauge("process_resident_memory_bytes", "The memory that the server occupies.", {},
                   pages * sysconf(_SC_PAGESIZE));
    return std::move(families.all);
  }

 private:
  struct Families {
    ClientMetric& Add(const char* name, const char* help, MetricType type, ClientMetric metric) {
      auto family = std::ranges::find(all, name, &MetricFamily::name);
      if (family == all.end()) family = all.insert(family, {name, help, type});
      return family->metric.emplace_back(std::move(metric));
    }
    void Gauge(const char* name, const char* help, const Labels& labels, double value) {
      Add(name, help, MetricType::Gauge, {.label = labels, .gauge = {value}});
    }
    void Counter(const char* name, const char* help, const Labels& labels, double value) {
      Add(name, help, MetricType::Counter, {.label = labels, .counter = {value}});
    }

    std::vector<MetricFamily> all;
  };

  void AddQueues(Families& families) const {
    for (const Lane lane : kLanes) {
      const Admission::Load load = admission_.load(lane);
      const Labels labels = {{"method", MethodName(lane)}};
      families.Gauge("rbserve_queue_calls", "Calls accepted and not yet answered.", labels,
                     load.calls);
      families.Gauge("rbserve_queue_bytes", "The memory that those calls hold.", labels,
                     load.bytes);
      families.Gauge("rbserve_queue_work_seconds", "How long one thread would take over them.",
                     labels, load.seconds);
    }
  }

  static void AddModels(const Snapshot& snapshot, Families& families) {
    families.Gauge("rbserve_ready", "Whether some model's stable version serves.", {},
                   snapshot.ready);
    families.Gauge("rbserve_registry_read_timestamp_seconds",
                   "When the registry was last there to be read.", {},
                   std::chrono::system_clock::to_time_t(snapshot.last_read));
    families.Gauge("rbserve_broken_labels",
                   "Labels that are lost, or whose version would not load.", {},
                   snapshot.broken_labels);
    families.Gauge("rbserve_broken_versions", "Versions that were tried and do not load.", {},
                   snapshot.broken_versions);
    for (const auto& [name, count] : snapshot.load_failures) {
      families.Counter("rbserve_load_failures_total", "Failures to load, once for each new cause.",
                       {{"model", name}}, count);
    }
    for (const auto& [name, model] : snapshot.index) {
      for (const auto& [label, version] : model.labels) {
        if (!snapshot.loaded.contains({name, version})) continue;
        families.Gauge("rbserve_label_version", "The version that answers to a label.",
                       {{"model", name}, {"label", label}}, version);
      }
    }
    for (const auto& [id, served] : snapshot.loaded) {
      const Labels labels = {{"model", id.name}, {"version", std::to_string(id.version)}};
      families.Gauge("rbserve_loaded_version", "1 for each version in memory.", labels, 1);
      families.Counter("rbserve_real_verdicts_total", "Scores at or above the model's threshold.",
                       labels, served->real_verdicts());
      families.Counter("rbserve_candidate_errors_total", "Candidates that got no score.", labels,
                       served->candidate_errors());
      families
          .Add("rbserve_score", "The scores given.", MetricType::Histogram,
               served->scores().Collect())
          .label = labels;
    }
  }

  const Admission& admission_;
  const ModelTable& models_;
};

}  // namespace

CallMetrics::CallMetrics() {
  auto& requests = prometheus::BuildCounter()
                       .Name("rbserve_requests_total")
                       .Help("Calls that have ended.")
                       .Register(*registry_);
  auto& errors = prometheus::BuildCounter()
                     .Name("rbserve_errors_total")
                     .Help("Calls that have ended with an error.")
                     .Register(*registry_);
  auto& seconds = prometheus::BuildHistogram()
                      .Name("rbserve_request_duration_seconds")
                      .Help("From arrival to answer, for calls that succeed.")
                      .Register(*registry_);
  const prometheus::Histogram::BucketBoundaries bounds = {
      0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30};
  for (const char* name : {MethodName(Lane::kSingle), MethodName(Lane::kBatch), kListModels}) {
    Method& method = methods_[name] = {.requests = &requests.Add({{"method", name}}),
                                       .seconds = &seconds.Add({{"method", name}}, bounds)};
    if (name == std::string_view(kListModels)) continue;
    for (const absl::StatusCode code : kErrors) {
      method.errors[code] =
          &errors.Add({{"method", name}, {"code", absl::StatusCodeToString(code)}});
    }
  }
}

void CallMetrics::Count(std::string_view method, absl::StatusCode code, double seconds) {
  const Method& metrics = methods_.at(method);
  metrics.requests->Increment();
  if (code == absl::StatusCode::kOk) return metrics.seconds->Observe(seconds);
  metrics.errors.at(metrics.errors.contains(code) ? code : absl::StatusCode::kInternal)
      ->Increment();
}

std::string MetricsText(const CallMetrics& calls, const Admission& admission,
                        const ModelTable& models) {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(calls.registry()->Collect()) +
         serializer.Serialize(State(admission, models).Collect());
}

}  // namespace rbserve
