#include "common/frames/stamp_options.h"

namespace rbserve {

void AddStampOptions(CLI::App& app, std::vector<Plane>& planes, std::optional<Position>& position) {
  app.add_option_function<std::vector<std::string>>(
         "--planes",
         [&](const std::vector<std::string>& names) {
           const absl::StatusOr<std::vector<Plane>> parsed = ParsePlanes(names);
           if (!parsed.ok()) {
             throw CLI::ValidationError("--planes", std::string(parsed.status().message()));
           }
           planes = *parsed;
         },
         "The files' planes, in order. By default three are science,reference,difference and one "
         "is the difference")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option_function<std::vector<double>>(
         "--position", [&](const std::vector<double>& at) { position = {at[0], at[1]}; },
         "Where the source is in each stamp, if not in the middle; the first pixel is 1,1")
      ->type_name("X,Y")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false);
}

}  // namespace rbserve
