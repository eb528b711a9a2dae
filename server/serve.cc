#include "server/serve.h"

#include <malloc.h>
#include <sched.h>

#include <future>

#include "absl/cleanup/cleanup.h"
#include "common/base/files.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/cli/program.h"
#include "common/cli/stop_signals.h"
#include "common/kinds/kinds.h"
#include "common/registry/built_in.h"
#include "common/registry/manifest.h"
#include "grpc/grpc.h"
#include "server/metrics_port.h"

namespace rbserve {
namespace {

// For callers to read their last answers.
constexpr double kFarewellSeconds = 5;

absl::StatusOr<std::optional<ListenAddress>> ParseAddress(const std::optional<std::string>& text,
                                                          const ServerOptions& options) {
  if (!text) return std::nullopt;
  RB_ASSIGN_OR_RETURN(ListenAddress address, ListenAddress::Parse(*text));
  if (address.loopback || options.plaintext || !options.port.tls_cert.empty()) return address;
  return Invalid(
      *text, " is beyond loopback, where anyone on the network could call the server ",
      "and read its traffic; give --tls-cert and --tls-key, or --plaintext to accept that");
}

// A server waits for an empty registry to fill, so it must tell a wrong folder from that.
absl::StatusOr<fs::path> FindRegistry(const std::optional<std::string>& given) {
  if (!given) return BuiltInRegistry();
  fs::path folder = *given;
  RB_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(folder));
  const bool too_deep = std::ranges::any_of(names, [&](const std::string& name) {
    std::error_code ignored;
    return name == kManifestFile || fs::exists(folder / name / kManifestFile, ignored);
  });
  std::map<std::string, absl::Status> unreadable;
  if (too_deep && ReadRegistryIndex(folder, &unreadable).value_or(RegistryIndex()).empty()) {
    return Invalid(*given, " is inside a registry; give the folder that holds NAME/VERSION/",
                   kManifestFile);
  }
  return folder;
}

void TuneProcess() {
  // Every thread inherits this. Without it each packet interrupts a worker, which doubles the cost
  // of an overload.
  const sched_param no_priority{};
  if (sched_getscheduler(0) == SCHED_OTHER) sched_setscheduler(0, SCHED_BATCH, &no_priority);
  // Memory goes back to the system when the server is idle, and not after each batch.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  mallopt(M_TRIM_THRESHOLD, 64 << 20);  // NOLINT(concurrency-mt-unsafe)
}

// Until a signal comes.
void KeepHouse(const StopSignals& signals, const PortOptions& port, const Admission& admission) {
  absl::Status tls;
  for (size_t idle_ticks = 0; signals.Wait(1) == 0;) {
    if (const absl::Status before = std::exchange(tls, CheckTlsFiles(port)); tls != before) {
      tls.ok() ? Say("the TLS files are good again")
               : ReportError(absl::StrCat("new connections will fail: ", tls.message()));
    }
    // The allocator would keep the room of the worst overload for good.
    const size_t calls = admission.load(Lane::kSingle).calls + admission.load(Lane::kBatch).calls;
    if (calls == 0 && ++idle_ticks % 5 == 0) malloc_trim(0);
  }
}

[[noreturn]] void ExitNow(std::string_view why, Outcome outcome) {
  Warn(why);
  std::_Exit(static_cast<int>(outcome));
}

// After `delay`, takes no new call, and answers every one that it has accepted, however long that
// takes.
void Drain(grpc::Server& server, Admission& admission, const StopSignals& signals, double delay) {
  const bool interrupted = signals.InterruptedWithin(delay);
  const auto shutdown = std::async(std::launch::async, [&] { server.Shutdown(); });
  while (!admission.CloseWhenIdle(0.1)) {
    if (!interrupted && !signals.InterruptedWithin(0)) continue;
    ExitNow("interrupted, with calls unanswered", Outcome::kSomeFailed);
  }
  // What is left then is a stalled caller, or one that watches our health.
  if (shutdown.wait_for(Seconds(kFarewellSeconds)) == std::future_status::timeout) {
    grpc_server_cancel_all_calls(server.c_server());
  }
}

}  // namespace

absl::Status Serve(const ServerOptions& options) {
  const StopSignals signals;
  TuneProcess();
  UseLogFormat();
  RB_ASSIGN_OR_RETURN(auto address, ParseAddress(options.listen, options));
  RB_ASSIGN_OR_RETURN(auto health_address, ParseAddress(options.health_listen, options));
  RB_ASSIGN_OR_RETURN(auto metrics_address, ParseAddress(options.metrics_listen, options));
  RB_ASSIGN_OR_RETURN(const fs::path registry, FindRegistry(options.registry));
  RB_ASSIGN_OR_RETURN(const auto credentials, MakeCredentials(options.port));

  // First, so that a probe finds the server live while a large model loads.
  Health health;
  std::unique_ptr<grpc::Server> health_server;
  if (health_address) {
    RB_ASSIGN_OR_RETURN(health_server, StartHealthPort(*health_address));
    health.Add(*health_server);
    Say("health on " + health_address->Text());
  }
  const absl::Cleanup end_watchers = [&] {
    if (health_server) health_server->Shutdown(DeadlineIn(0));
  };

  CallMetrics metrics;
  Admission admission(options.limits, options.threads);
  Scheduler scheduler(options.threads);
  ModelTable models(registry, DecoderOn(options.device),
                    {.poll_seconds = options.poll_seconds,
                     .on_ready = [&](bool ready) { health.SetReady(ready); }});
  std::unique_ptr<MetricsPort> metrics_port;
  if (metrics_address) {
    RB_ASSIGN_OR_RETURN(metrics_port, MetricsPort::Start(*metrics_address, [&] {
                          return MetricsText(metrics, admission, models);
                        }));
    Say("metrics on " + metrics_address->Text());
  }

  // The calls that are read and not yet parsed, and room for the largest to arrive.
  const size_t buffers = options.limits.bytes + size_t{3} * kMaxRequestBytes / 2;
  ScoringService scoring({admission, scheduler, models}, options.limits.bytes / 2, metrics);
  ListingService listing(models, metrics);
  RB_ASSIGN_OR_RETURN(const auto server, StartMainPort(*address, options.port, credentials, buffers,
                                                       scoring, listing));
  health.Open(*server);
  Say("listening on " + address->Text());

  KeepHouse(signals, options.port, admission);
  health.Stop();
  Say("stopping");
  Drain(*server, admission, signals, options.stop_delay);
  Say(absl::StrCat("stopped after ", admission.booked_calls(), " scoring calls"));
  if (!models.Stop(kFarewellSeconds)) {
    ExitNow("a read of the registry has not returned, and is abandoned", Outcome::kAllDone);
  }
  return absl::OkStatus();
}

}  // namespace rbserve
