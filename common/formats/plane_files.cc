#include "common/formats/plane_files.h"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace rbserve {
namespace {

namespace fs = std::filesystem;

struct PlaneWord {
  std::string_view word;
  Plane plane;
  bool is_sure = true;  // Otherwise it counts only beside a file for another plane.
};

constexpr std::array kWords = {
    PlaneWord{"science", Plane::kScience},       PlaneWord{"sci", Plane::kScience},
    PlaneWord{"sciimg", Plane::kScience},        PlaneWord{"new", Plane::kScience, false},
    PlaneWord{"srch", Plane::kScience},          PlaneWord{"search", Plane::kScience, false},
    PlaneWord{"reference", Plane::kReference},   PlaneWord{"ref", Plane::kReference},
    PlaneWord{"refimg", Plane::kReference},      PlaneWord{"template", Plane::kReference},
    PlaneWord{"tmpl", Plane::kReference},        PlaneWord{"temp", Plane::kReference, false},
    PlaneWord{"difference", Plane::kDifference}, PlaneWord{"diff", Plane::kDifference},
    PlaneWord{"diffimg", Plane::kDifference},    PlaneWord{"scimref", Plane::kDifference},
    PlaneWord{"sub", Plane::kDifference}};

struct Naming {
  PlaneWord word;
  std::string rest;  // The path with a mark in place of the word.
};

const PlaneWord* FindWord(std::string_view word) {
  std::string lower = absl::AsciiStrToLower(word);
  if (lower.starts_with("cutout")) lower.erase(0, 6);
  const auto found = std::ranges::find(kWords, lower, &PlaneWord::word);
  return found == kWords.end() ? nullptr : &*found;
}

std::optional<Naming> ByName(const std::string& file) {
  static const RE2 kWord("([A-Z]?[a-z]+|[A-Z]+)", RE2::Latin1);
  std::vector<Naming> namings;
  std::string_view name = std::string_view(file).substr(file.rfind('/') + 1);
  for (std::string_view word; RE2::FindAndConsume(&name, kWord, &word);) {
    if (const PlaneWord* known = FindWord(word)) {
      namings.push_back(
          {*known, absl::StrCat(file.substr(0, word.data() - file.data()), "*", name)});
    }
  }
  if (namings.empty()) return std::nullopt;
  const auto has = [&](Plane plane) {
    return std::ranges::any_of(
        namings, [&](const Naming& one) { return one.word.is_sure && one.word.plane == plane; });
  };
  // The last sure word decides, but science_minus_template_diff and sci-ref are differences.
  Naming last = *std::ranges::max_element(namings.rbegin(), namings.rend(), {},
                                          [](const Naming& one) { return one.word.is_sure; });
  if (has(Plane::kDifference) || (has(Plane::kScience) && has(Plane::kReference))) {
    last.word.plane = Plane::kDifference;
  }
  return last;
}

// By its name alone, and then with its folder too.
std::array<std::optional<Naming>, 2> Namings(const std::string& file) {
  const std::optional<Naming> named = ByName(file);
  const fs::path folder = fs::path(file).parent_path();
  const PlaneWord* word = FindWord(folder.filename().string());
  if (word == nullptr || (named && named->word.plane != word->plane)) return {named, std::nullopt};
  const fs::path name = fs::path(named ? named->rest : file).filename();
  return {named, Naming{*word, folder.parent_path() / "*" / name}};
}

}  // namespace

std::optional<Plane> PlaneInName(const std::string& file) {
  const std::optional<Naming> naming = ByName(file);
  if (!naming || !naming->word.is_sure) return std::nullopt;
  return naming->word.plane;
}

void PlaneFiles::Add(const std::string& file) {
  for (const std::optional<Naming>& naming : Namings(file)) {
    if (!naming || naming->word.plane == Plane::kDifference) continue;
    std::string& place = groups_[naming->rest][static_cast<int>(naming->word.plane)];
    if (place.empty()) place = file;
  }
}

void PlaneFiles::AddDifference(const std::string& file) {
  for (const std::optional<Naming>& naming : Namings(file)) {
    if (!naming || naming->word.plane != Plane::kDifference) continue;
    const auto group = groups_.find(naming->rest);
    if (group == groups_.end()) continue;
    if (group->second.back().empty()) group->second.back() = file;
    return;
  }
}

const PlaneFiles::Group* PlaneFiles::Find(const std::string& file) const {
  if (groups_.empty()) return nullptr;
  for (const std::optional<Naming>& naming : Namings(file)) {
    const auto group = naming ? groups_.find(naming->rest) : groups_.end();
    if (group != groups_.end() && !group->second.back().empty() &&
        std::ranges::count(group->second, file) > 0) {
      return &group->second;
    }
  }
  return nullptr;
}

}  // namespace rbserve
