#include "trainer/learn/network/pretrained.h"

#include <curl/curl.h>

#include <cstdlib>
#include <memory>

#include "absl/strings/strip.h"
#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"
#include "common/model/network/safetensors.h"

namespace rbserve {
namespace {

// The largest, VGG's, is 575 MB.
constexpr curl_off_t kLargestDownload = curl_off_t{1} << 30;

std::string Variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr && *value != '\0' ? value : otherwise;
}

absl::StatusOr<std::string> Download(const std::string& url) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  std::string body;
  char error[CURL_ERROR_SIZE] = "";
  const curl_write_callback append = [](char* data, size_t /*one*/, size_t size, void* text) {
    static_cast<std::string*>(text)->append(data, size);
    return size;
  };
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &body);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, error);
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_REDIR_PROTOCOLS_STR, "https");
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXFILESIZE_LARGE, kLargestDownload);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 300L);
  if (const std::string authorities = Variable("SSL_CERT_FILE", ""); !authorities.empty()) {
    curl_easy_setopt(curl.get(), CURLOPT_CAINFO, authorities.c_str());
  }
  if (curl_easy_perform(curl.get()) != CURLE_OK) return absl::UnavailableError(error);
  return body;
}

absl::StatusOr<Pretrained> Decode(std::string_view bytes, const Graph& graph) {
  RB_ASSIGN_OR_RETURN(Safetensors stored, DecodeSafetensors(bytes));
  if (const std::string mismatch = DescribeMismatch(graph, stored.weights); !mismatch.empty()) {
    return Invalid("these are not timm's weights for this backbone: ", mismatch);
  }
  Pretrained pretrained{.sha256 = Sha256(bytes)};
  for (const Parameter& parameter : graph.Parameters()) {
    pretrained.weights.insert(stored.weights.extract(parameter.name));
  }
  return pretrained;
}

}  // namespace

absl::StatusOr<Pretrained> ReadPretrained(const fs::path& file, const Graph& graph) {
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  return About(file.string(), Decode(bytes, graph));
}

absl::StatusOr<Pretrained> FetchPretrained(std::string_view hub_model, const Graph& graph) {
  const fs::path cache = Variable("XDG_CACHE_HOME", Variable("HOME", ".") + "/.cache");
  const fs::path file = cache / "rbserve" / absl::StrCat(hub_model, ".safetensors");
  if (std::error_code ignored; fs::exists(file, ignored)) {
    absl::StatusOr<Pretrained> cached = ReadPretrained(file, graph);
    if (cached.ok()) return cached;
    Say(cached.status().message());
  }
  RB_RETURN_IF_ERROR(PrepareOutputFile(file, /*overwrite=*/true));
  Say(absl::StrCat("downloading ", hub_model, " to ", file.string()));
  const std::string hub = Variable("HF_ENDPOINT", "https://huggingface.co");
  const absl::StatusOr<std::string> bytes = Download(
      absl::StrCat(absl::StripSuffix(hub, "/"), "/", hub_model, "/resolve/main/model.safetensors"));
  if (!bytes.ok()) {
    return absl::UnavailableError(
        absl::StrCat("cannot download ", hub_model, " (", bytes.status().message(),
                     "); get its model.safetensors another way, and give it as --weights"));
  }
  RB_ASSIGN_OR_RETURN(Pretrained pretrained, About(hub_model, Decode(*bytes, graph)));
  RB_RETURN_IF_ERROR(WriteFile(file, *bytes, /*overwrite=*/true));
  return pretrained;
}

}  // namespace rbserve
