#include "common/registry/index.h"

#include <ranges>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/folder_walk.h"
#include "common/base/status.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

// A caller's text, short and harmless enough for a status or a log.
std::string Quoted(std::string_view text) {
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, 100)), "\"");
}

// gRPC drops a status whose message is many kilobytes long.
template <typename Range>
std::string Listed(const Range& items) {
  constexpr size_t kLongest = 2000;
  const std::string text = absl::StrJoin(items.begin(), items.end(), ", ");
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

int ParseVersion(std::string_view text) {
  static const RE2 kVersion("([1-9][0-9]{0,8})");
  int version = 0;
  return RE2::FullMatch(text, kVersion, &version) ? version : 0;
}

absl::StatusOr<int> ResolveVersion(const ModelIndex& model, const std::string& selector) {
  const auto label = model.labels.find(selector);
  if (label != model.labels.end()) {
    if (model.versions.contains(label->second)) return label->second;
    return absl::NotFoundError(
        absl::StrCat("the label ", selector, " points at no version",
                     label->second == 0 ? ", as its file does not hold a number" : "",
                     "; the versions are ", Listed(model.versions)));
  }
  if (selector == kLatest) return *model.versions.rbegin();
  if (selector == kStableLabel) {
    if (model.Stable() > 0) return model.Stable();
    return absl::NotFoundError(absl::StrCat("none of the versions ", Listed(model.versions),
                                            " is labelled stable; name one, or run: rb-trainer "
                                            "label NAME@VERSION stable --registry DIR"));
  }
  if (model.versions.contains(ParseVersion(selector))) return ParseVersion(selector);
  std::set<std::string> labels = {kLatest};
  if (model.Stable() > 0) labels.insert(kStableLabel);
  for (const std::string& name : std::views::keys(model.labels)) labels.insert(name);
  return absl::NotFoundError(absl::StrCat("there is no version ", Quoted(selector), "; there are ",
                                          Listed(labels), ", ", Listed(model.versions)));
}

}  // namespace

int ModelIndex::Stable() const {
  if (const auto label = labels.find(kStableLabel); label != labels.end()) return label->second;
  return versions.size() == 1 ? *versions.begin() : 0;
}

std::string VersionId::Text() const { return absl::StrCat(name, "@", version); }

fs::path VersionId::Folder(const fs::path& registry) const {
  return registry / name / std::to_string(version);
}

absl::Status CheckModelName(std::string_view name) {
  static const RE2 kName("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");
  if (RE2::FullMatch(name, kName)) return absl::OkStatus();
  return Invalid(Quoted(name), " cannot name a model: use up to 64 letters, digits, dots, dashes ",
                 "and underscores, and start with a letter or a digit");
}

absl::Status CheckLabelName(std::string_view label) {
  static const RE2 kLabel("[A-Za-z][A-Za-z0-9._-]{0,63}");
  if (label == kLatest) {
    return Invalid("latest always means the newest version, so it is no label");
  }
  if (RE2::FullMatch(label, kLabel)) return absl::OkStatus();
  return Invalid(Quoted(label), " cannot be a label: use up to 64 letters, digits, dots, dashes ",
                 "and underscores, and start with a letter");
}

int ReadVersionNumber(const fs::path& file) {
  return ParseVersion(absl::StripAsciiWhitespace(ReadFile(file).value_or("")));
}

absl::StatusOr<ModelIndex> ReadModelIndex(const fs::path& model_folder) {
  ModelIndex model;
  RB_ASSIGN_OR_RETURN(const std::vector<std::string> entries, ListFolder(model_folder));
  for (const std::string& entry : entries) {
    if (const int version = ParseVersion(entry); version > 0) model.versions.insert(version);
  }
  // A listing is no snapshot, and a trainer may be publishing. So the labels come after the
  // versions, and what must not be missed is looked up by name.
  const fs::path folder = model_folder / kLabelsFolder;
  absl::StatusOr<std::vector<std::string>> labels = ListFolder(folder);
  if (absl::IsNotFound(labels.status())) return model;
  RB_RETURN_IF_ERROR(labels.status());
  std::error_code ignored;
  if (fs::exists(folder / kStableLabel, ignored)) labels->emplace_back(kStableLabel);
  for (const std::string& label : *labels) {
    if (!CheckLabelName(label).ok() || model.labels.contains(label)) continue;
    const int version = model.labels[label] = ReadVersionNumber(folder / label);
    if (version > 0 && fs::exists(model_folder / std::to_string(version), ignored)) {
      model.versions.insert(version);
    }
  }
  return model;
}

absl::StatusOr<RegistryIndex> ReadRegistryIndex(const fs::path& registry,
                                                std::map<std::string, absl::Status>* unreadable) {
  RegistryIndex index;
  RB_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolder(registry));
  for (const std::string& name : names) {
    std::error_code ignored;
    if (!CheckModelName(name).ok() || !fs::is_directory(registry / name, ignored)) continue;
    absl::StatusOr<ModelIndex> model = ReadModelIndex(registry / name);
    if (!model.ok()) {
      if (unreadable == nullptr) return model.status();
      (*unreadable)[name] = model.status();
    } else if (!model->versions.empty()) {
      index[name] = *std::move(model);
    }
  }
  return index;
}

absl::StatusOr<std::string> ReadDefaultModel(const fs::path& registry) {
  const fs::path file = registry / kDefaultModelFile;
  RB_ASSIGN_OR_RETURN(std::string name, ReadFile(file));
  absl::StripAsciiWhitespace(&name);
  RB_RETURN_IF_ERROR(About(file.string(), CheckModelName(name)));
  return name;
}

absl::StatusOr<VersionId> Resolve(const RegistryIndex& index, std::string_view model) {
  auto [name, selector] =
      std::pair<std::string, std::string>(absl::StrSplit(model, absl::MaxSplits('@', 1)));
  if (model.find('@') == std::string_view::npos) selector = kStableLabel;
  const auto names = [&] {
    const auto keys = std::views::keys(index);
    return index.empty() ? "none" : Listed(std::vector(keys.begin(), keys.end()));
  };
  if (model.empty()) {
    if (index.size() != 1) {
      return Invalid("name a model, or choose one with rb-trainer default NAME; the models are: ",
                     names());
    }
    name = index.begin()->first;
  }
  const auto found = index.find(name);
  if (found == index.end()) {
    return absl::NotFoundError(
        absl::StrCat("there is no model ", Quoted(name), "; the models are: ", names()));
  }
  RB_ASSIGN_OR_RETURN(const int version, About(name, ResolveVersion(found->second, selector)));
  return VersionId{name, version};
}

}  // namespace rbserve
