#include "common/base/files.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "common/base/staging.h"
#include "common/base/status.h"

namespace rbserve {

absl::Status LastError(const fs::path& path) { return absl::ErrnoToStatus(errno, path.string()); }

absl::Status AlreadyExists(const fs::path& path) {
  return absl::AlreadyExistsError(
      absl::StrCat(path.string(), ": already exists; --overwrite replaces it"));
}

absl::Status CheckInputFile(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || access(path.c_str(), R_OK) != 0) return LastError(path);
  if (S_ISDIR(info.st_mode)) return Invalid(path.string(), ": is a folder, not a file");
  if (!S_ISREG(info.st_mode)) return Invalid(path.string(), ": is not a regular file");
  if (info.st_size == 0) return Invalid(path.string(), ": the file is empty");
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  RB_RETURN_IF_ERROR(CheckInputFile(path));
  std::ifstream in(path, std::ios::binary | std::ios::ate);
  if (!in) return LastError(path);
  std::string bytes(in.tellg(), '\0');
  if (!in.seekg(0).read(bytes.data(), bytes.size())) {
    return absl::DataLossError(absl::StrCat(path.string(), ": could not be read to its end"));
  }
  return bytes;
}

std::string FirstBytes(const fs::path& path, size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(std::ifstream(path, std::ios::binary).read(bytes.data(), count).gcount());
  return bytes;
}

absl::Status CheckWithin(const fs::path& folder, const fs::path& name) {
  std::error_code error;
  const fs::path base = fs::canonical(folder, error);
  const fs::path target = error ? fs::path() : fs::weakly_canonical(base / name, error);
  if (error) return absl::ErrnoToStatus(error.value(), (folder / name).string());
  if (std::ranges::mismatch(base, target).in1 == base.end()) return absl::OkStatus();
  return Invalid(folder.string(), ": ", name.string(), " is a file outside this folder");
}

absl::Status MakeFolders(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), path.string());
  return access(path.c_str(), W_OK) == 0 ? absl::OkStatus() : LastError(path);
}

absl::Status PrepareOutputFile(const fs::path& path, bool overwrite) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || !path.has_filename()) {
    return Invalid(path.string(), ": is a folder; give a file name");
  }
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) return Invalid(path.string(), ": is not a regular file");
    if (!overwrite) return AlreadyExists(path);
  }
  return MakeFolders(path.has_parent_path() ? path.parent_path() : ".");
}

MemoryFile::MemoryFile() : descriptor_(memfd_create("rbserve", MFD_CLOEXEC)) {}

MemoryFile::~MemoryFile() { close(descriptor_); }

fs::path MemoryFile::path() const { return absl::StrCat("/proc/self/fd/", descriptor_); }

absl::Status MemoryFile::Append(std::string_view bytes) {
  if (write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError("there is no room for it in memory");
}

absl::Status WriteFile(const fs::path& path, std::string_view bytes, bool overwrite) {
  Staging staging(path.parent_path());
  RB_RETURN_IF_ERROR(staging.status());
  std::ofstream out(staging.path(), std::ios::binary);
  out.write(bytes.data(), bytes.size());
  out.close();
  if (!out) return LastError(path);
  return staging.Commit(path, overwrite);
}

}  // namespace rbserve
