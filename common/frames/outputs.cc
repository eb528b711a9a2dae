#include "common/frames/outputs.h"

#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/fits_images.h"

namespace rbserve {

absl::Status PrepareOutputs(const std::vector<fs::path>& outputs,
                            const std::vector<std::string>& inputs, bool overwrite) {
  std::set<fs::path> identities;
  for (const fs::path& output : outputs) {
    if (output.empty() || identities.insert(FileIdentity(output)).second) continue;
    return Invalid(output.string(), ": two outputs have this name");
  }
  for (const std::string& name : inputs) {
    if (!identities.contains(FileIdentity(FitsName::Parse(name).path))) continue;
    return Invalid(name, ": this is both an input and an output");
  }
  for (const fs::path& output : outputs) {
    if (!output.empty()) RB_RETURN_IF_ERROR(PrepareOutputFile(output, overwrite));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<fs::path>> OutputForEachFrame(const FrameListOptions& list,
                                                         const std::vector<FrameFiles>& frames,
                                                         const fs::path& out,
                                                         std::string_view ending) {
  if (list.science.size() == 1 && out.has_filename() && !fs::is_directory(out)) {
    return std::vector{out};
  }
  std::vector<fs::path> outputs;
  std::map<fs::path, std::string> sources;
  for (const FrameFiles& files : frames) {
    FitsName name = FitsName::Parse(files.science);
    name.selectors.insert(name.selectors.begin(), WithoutFitsEndings(name.path.filename()));
    outputs.push_back(
        out / absl::StrCat(absl::StrReplaceAll(absl::StrJoin(name.selectors, "_"), {{"/", "_"}}),
                           ending));
    if (const auto [other, is_new] = sources.emplace(outputs.back(), files.science); !is_new) {
      return Invalid(other->second, " and ", files.science, " would both give ",
                     outputs.back().string(), "; run them apart, into different folders");
    }
  }
  return outputs;
}

}  // namespace rbserve
