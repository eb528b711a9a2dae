#include "common/frames/stamp_options.h"

#include "common/base/status.h"
#include "common/formats/alert.h"

namespace rbserve {

void AddPlanesOption(CLI::App& app, std::vector<Plane>& planes, std::string_view whose) {
  app.add_option_function<std::vector<std::string>>(
         "--planes",
         [&](const std::vector<std::string>& names) {
           const absl::StatusOr<std::vector<Plane>> parsed = ParsePlanes(names);
           if (!parsed.ok()) {
             throw CLI::ValidationError("--planes", std::string(parsed.status().message()));
           }
           planes = *parsed;
         },
         absl::StrCat(whose,
                      " planes, in order. By default three are science,reference,difference and "
                      "one is the difference"))
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void AddStampOptions(CLI::App& app, StampOptions& options) {
  AddPlanesOption(app, options.planes, "The files'");
  app.add_option_function<std::vector<double>>(
         "--position", [&](const std::vector<double>& at) { options.position = {at[0], at[1]}; },
         "Where the source is in each stamp, if not in the middle; the first pixel is 1,1")
      ->type_name("X,Y")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false);
  app.add_flag("--difference-is-dip", options.difference_is_dip,
               "The sources are negative in the difference. Alerts tell their own planes, position "
               "and sign");
  app.add_option_function<std::string>(
         "--schema",
         [&](const std::string& path) {
           absl::StatusOr<AvroSchema> schema = AvroSchema::Read(path);
           const absl::Status status =
               schema.ok() ? About(path, CheckIsAlertSchema(*schema)) : schema.status();
           if (!status.ok()) throw CLI::ValidationError("--schema", std::string(status.message()));
           options.schema = std::make_shared<AvroSchema>(*std::move(schema));
         },
         "The Avro schema of live packets that carry none, such as Rubin's")
      ->type_name("FILE.avsc");
}

}  // namespace rbserve
