// libFuzzer's entry points. RBSERVE_FUZZ names the target. Without it, this writes each target's
// seeds into a folder of its name and exits.

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "common/base/files.h"
#include "tests/fuzz/targets.h"

namespace {

int WriteSeeds() {
  absl::Status status;
  for (const rbserve::FuzzTarget& target : rbserve::FuzzTargets()) {
    status.Update(rbserve::MakeFolders(target.name));
    for (size_t i = 0; i < target.seeds.size(); ++i) {
      status.Update(
          rbserve::WriteFile(absl::StrCat(target.name, "/seed-", i), target.seeds[i], true));
    }
  }
  std::cerr << status.message();
  return status.ok() ? 0 : 2;
}

rbserve::FuzzTarget ChosenTarget() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
  const char* name = std::getenv("RBSERVE_FUZZ");
  if (name == nullptr) std::exit(WriteSeeds());
  const std::vector<rbserve::FuzzTarget> targets = rbserve::FuzzTargets();
  const auto chosen = std::ranges::find(targets, name, &rbserve::FuzzTarget::name);
  if (chosen != targets.end()) return *chosen;
  std::cerr << "there is no fuzz target " << name << '\n';
  std::exit(2);
  // NOLINTEND(concurrency-mt-unsafe)
}

const rbserve::FuzzTarget& Target() {
  static const rbserve::FuzzTarget kTarget = ChosenTarget();
  return kTarget;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  Target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Target().parse({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}
