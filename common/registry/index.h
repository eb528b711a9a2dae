// Which models, versions and labels a registry holds, and which one a name means.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace rbserve {

inline constexpr const char* kStableLabel = "stable";
inline constexpr const char* kLatest = "latest";
inline constexpr const char* kLabelsFolder = "labels";
// No model can have this name.
inline constexpr const char* kDefaultModelFile = "_default";

struct VersionId {
  auto operator<=>(const VersionId&) const = default;

  // Such as "goto@3".
  std::string Text() const;
  std::filesystem::path Folder(const std::filesystem::path& registry) const;

  std::string name;
  int version = 0;
};

struct ModelIndex {
  // The label's version or, with no such label, the only version there is. 0 otherwise.
  int Stable() const;

  std::set<int> versions;
  std::map<std::string, int> labels;  // 0 for a label whose file is damaged.
};

// Only models that have a version.
using RegistryIndex = std::map<std::string, ModelIndex>;

// A name that passes these is one harmless path component.
absl::Status CheckModelName(std::string_view name);
absl::Status CheckLabelName(std::string_view label);

// The number that a small file holds, or 0.
int ReadVersionNumber(const std::filesystem::path& file);

absl::StatusOr<ModelIndex> ReadModelIndex(const std::filesystem::path& model_folder);
// With `unreadable`, a model whose folder cannot be read goes there and does not fail the rest.
absl::StatusOr<RegistryIndex> ReadRegistryIndex(
    const std::filesystem::path& registry,
    std::map<std::string, absl::Status>* unreadable = nullptr);

// The model for calls that name none. NOT_FOUND where the registry records none.
absl::StatusOr<std::string> ReadDefaultModel(const std::filesystem::path& registry);

// `model` is NAME, NAME@3, NAME@LABEL, NAME@latest, or empty where there is one model.
// NOT_FOUND comes with the names that exist. Touches no file.
absl::StatusOr<VersionId> Resolve(const RegistryIndex& index, std::string_view model);

}  // namespace rbserve
