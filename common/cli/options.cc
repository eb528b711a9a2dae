#include "common/cli/options.h"

#include <limits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/resources.h"

namespace rbserve {
namespace {

CLI::Validator Number(double low, double high, const std::string& wanted) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool fits = absl::SimpleAtod(text, &value) && value >= low && value <= high;
            return fits ? std::string() : absl::StrCat(text, " is not a number ", wanted);
          },
          ""};
}

}  // namespace

void AddThreadsOption(CLI::App& app, int& threads) {
  threads = AvailableCpus();
  app.add_option("--threads", threads, "Threads to compute on; by default, the CPUs allowed")
      ->check(Between(1, 4096));
}

void AddSeedOption(CLI::App& app, uint64_t& seed) {
  seed = 1;
  app.add_option("--seed", seed, "The same seed gives the same result")->capture_default_str();
}

void AddOverwriteOption(CLI::App& app, bool& overwrite) {
  app.add_flag("--overwrite", overwrite, "Replace an existing output");
}

CLI::Option* AddFileOption(CLI::App& app, const std::string& name, std::string& file,
                           const std::string& help) {
  return app.add_option(name, file, help)->type_name("FILE")->check(NotEmpty());
}

CLI::Validator NotEmpty() {
  return {[](const std::string& text) { return text.empty() ? "it is empty" : ""; }, ""};
}

CLI::Validator Between(double low, double high) {
  return Number(low, high, absl::StrCat("from ", low, " to ", high));
}

CLI::Validator OddBetween(int low, int high) {
  return {[=](const std::string& text) {
            int value = 0;
            const bool fits =
                absl::SimpleAtoi(text, &value) && value >= low && value <= high && value % 2 == 1;
            return fits ? std::string()
                        : absl::StrCat(text, " is not an odd number from ", low, " to ", high);
          },
          ""};
}

CLI::Validator Positive() {
  return Number(std::numeric_limits<double>::min(), std::numeric_limits<double>::max(), "above 0");
}

}  // namespace rbserve
