#include "trainer/learn/network/hub.h"

#include <curl/curl.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/base/checksum.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/cli/console.h"

namespace rbserve {
namespace {

// The largest, VGG's, is 575 MB.
constexpr curl_off_t kLargestDownload = curl_off_t{1} << 30;
constexpr const char* kWeightsFile = "model.safetensors";

std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string ReadWord(const fs::path& file) {
  return std::string(absl::StripAsciiWhitespace(ReadFile(file).value_or("")));
}

bool IsHex(std::string_view text, size_t digits) {
  return text.size() == digits && std::ranges::all_of(text, absl::ascii_isxdigit);
}

struct Download {
  std::string bytes;
  std::string commit;  // Where the hub names it.
};

absl::StatusOr<Download> Get(const std::string& url, const std::string& token) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  Download download;
  char error[CURL_ERROR_SIZE] = "";
  const curl_write_callback append = [](char* data, size_t /*one*/, size_t size, void* text) {
    static_cast<std::string*>(text)->append(data, size);
    return size;
  };
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &download.bytes);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, error);
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  // A mirror with no TLS may redirect to itself. One that has it must not lead out of it.
  curl_easy_setopt(curl.get(), CURLOPT_REDIR_PROTOCOLS_STR,
                   url.starts_with("https:") ? "https" : "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_MAXFILESIZE_LARGE, kLargestDownload);
  curl_easy_setopt(curl.get(), CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 300L);
  if (!token.empty()) {
    // libcurl drops it at a redirect to another host or port.
    curl_easy_setopt(curl.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl.get(), CURLOPT_XOAUTH2_BEARER, token.c_str());
  }
  if (const std::string authorities = Variable("SSL_CERT_FILE"); !authorities.empty()) {
    curl_easy_setopt(curl.get(), CURLOPT_CAINFO, authorities.c_str());
  }
  if (curl_easy_perform(curl.get()) != CURLE_OK) return absl::UnavailableError(error);
  curl_header* header = nullptr;
  if (curl_easy_header(curl.get(), "X-Repo-Commit", 0, CURLH_HEADER, 0, &header) == CURLHE_OK &&
      IsHex(header->value, 40)) {
    download.commit = header->value;
  }
  return download;
}

// One repository's folder in the cache: blobs by their SHA-256, and links to them by commit.
class Repository {
 public:
  Repository(const fs::path& cache, std::string_view name)
      : folder_(cache / ("models--" + absl::StrReplaceAll(name, {{"/", "--"}}))) {}

  fs::path Blob(const std::string& sha256) const { return folder_ / "blobs" / sha256; }
  fs::path Snapshot(const std::string& commit) const {
    return folder_ / "snapshots" / commit / kWeightsFile;
  }
  // A file of ours, which other clients leave alone when the branch moves.
  fs::path PinFile() const { return folder_ / "rbserve.pin"; }
  std::string MainCommit() const { return ReadWord(folder_ / "refs" / "main"); }

  absl::Status Store(const Download& download, const std::string& sha256) const {
    RB_RETURN_IF_ERROR(WriteFile(Blob(sha256), download.bytes, /*overwrite=*/true));
    if (download.commit.empty()) return absl::OkStatus();
    // Only other clients need the link.
    std::error_code ignored;
    fs::create_directories(Snapshot(download.commit).parent_path(), ignored);
    fs::create_symlink(fs::path("../../blobs") / sha256, Snapshot(download.commit), ignored);
    return absl::OkStatus();
  }

 private:
  fs::path folder_;
};

}  // namespace

HubSettings HubSettings::FromEnvironment() {
  const std::string cache = Variable("XDG_CACHE_HOME", Variable("HOME", ".") + "/.cache");
  const std::string home = Variable("HF_HOME", cache + "/huggingface");
  const std::string offline = absl::AsciiStrToUpper(Variable("HF_HUB_OFFLINE"));
  return {.endpoint = Variable("HF_ENDPOINT", "https://huggingface.co"),
          .cache = Variable("HF_HUB_CACHE", home + "/hub"),
          .token = Variable("HF_TOKEN", ReadWord(Variable("HF_TOKEN_PATH", home + "/token"))),
          .offline = offline == "1" || offline == "ON" || offline == "YES" || offline == "TRUE"};
}

absl::StatusOr<std::string> FetchFromHub(const HubWeights& weights, const HubSettings& settings,
                                         absl::FunctionRef<absl::Status(std::string_view)> check) {
  const Repository repository(settings.cache, weights.repository);
  std::string commit(weights.commit);
  std::string sha256(weights.sha256);
  if (const std::string pin = ReadWord(repository.PinFile());
      sha256.empty() && IsHex(pin.substr(0, 64), 64)) {
    sha256 = pin.substr(0, 64);
    if (pin.size() > 65 && IsHex(pin.substr(65), 40)) commit = pin.substr(65);
  }
  const auto accept = [&](const Download& download) -> absl::Status {
    const std::string found = Sha256(download.bytes);
    if (sha256.empty()) {
      RB_RETURN_IF_ERROR(check(download.bytes));
      sha256 = found;
      // A cache may be read-only.
      WriteFile(repository.PinFile(), absl::StrCat(found, " ", download.commit, "\n"), true)
          .IgnoreError();
    }
    if (found == sha256) return absl::OkStatus();
    return absl::DataLossError(absl::StrCat("its SHA-256 is ", found, " and not ", sha256));
  };

  const std::string main = repository.MainCommit();
  for (const fs::path& file :
       {repository.Blob(sha256), repository.Snapshot(commit), repository.Snapshot(main)}) {
    absl::StatusOr<std::string> bytes = ReadFile(file);
    if (!bytes.ok()) continue;
    Download cached{*std::move(bytes), main};
    const absl::Status accepted = accept(cached);
    if (accepted.ok()) return std::move(cached.bytes);
    Warn(About(file.string(), accepted).message());
  }

  const auto fail = [&](std::string_view why) {
    return absl::UnavailableError(absl::StrCat("cannot download ", weights.repository, " (", why,
                                               "); get its ", kWeightsFile,
                                               " another way, and give it as --weights"));
  };
  if (settings.offline) return fail("HF_HUB_OFFLINE is set");
  RB_RETURN_IF_ERROR(MakeFolders(repository.Blob("")));
  Say(absl::StrCat("downloading ", weights.repository, " to ", settings.cache.string()));
  const auto get = [&](std::string_view revision) {
    return Get(absl::StrCat(absl::StripSuffix(settings.endpoint, "/"), "/", weights.repository,
                            "/resolve/", revision, "/", kWeightsFile),
               settings.token);
  };
  absl::StatusOr<Download> download = get(commit.empty() ? "main" : commit);
  // A mirror may have only the branch. The checksum still holds it to the pin.
  if (!download.ok() && !commit.empty()) download = get("main");
  if (!download.ok()) return fail(download.status().message());
  if (const absl::Status accepted = accept(*download); !accepted.ok())
    return fail(accepted.message());
  RB_RETURN_IF_ERROR(repository.Store(*download, sha256));
  return std::move(download->bytes);
}

}  // namespace rbserve
