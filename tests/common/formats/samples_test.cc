// Our readers against fastavro and astropy, on every sample file.

#include <zlib.h>

#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "common/formats/catalogue.h"
#include "common/formats/frame.h"
#include "common/image/input.h"
#include "tests/support/programs.h"
#include "tests/support/stamp_rows.h"

namespace rbserve {
namespace {

using Json = nlohmann::json;

class Samples : public ProgramTest {
 protected:
  void SetUp() override { SKIP_WITHOUT_SAMPLES(); }

  std::map<std::string, Json> ReadInPython(const std::string& kind,
                                           const std::vector<std::string>& folders) {
    std::string command = "python '" SOURCE_DIR "/tests/python/read_samples.py' " + kind;
    for (const std::string& folder : folders) command += " '" + Sample(folder) + "'";
    const std::string lines = MustRun(command);
    std::map<std::string, Json> files;
    for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
      const Json one = Json::parse(line);
      files[one["file"]] = one["read"];
    }
    return files;
  }
};

Json Summary(Image image) {
  const size_t missing = image.pixels().size() - PresentPixels(image).size();
  std::ranges::replace_if(image.pixels(), [](float pixel) { return !std::isfinite(pixel); }, 0);
  const std::string_view bytes = AsBytes(image.pixels());
  return {{"shape", {image.height(), image.width()}},
          {"nan", missing},
          {"crc", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())}};
}

TEST_F(Samples, AlertsHaveTheSameBitsAndTheirPositionIsAtOurModelsCentre) {
  size_t alerts = 0;
  for (const auto& [file, expected] : ReadInPython("alerts", {"alerts", "ztf"})) {
    SCOPED_TRACE(file);
    const std::vector<StampRow> rows = Must(ReadRows(file));
    ASSERT_EQ(rows.size(), expected.size());
    for (size_t i = 0; i < rows.size(); ++i, ++alerts) {
      const Candidate candidate = Must(rows[i].candidate);
      EXPECT_EQ(Json(rows[i].id), expected[i]["id"]);
      for (int plane = 0; plane < 3; ++plane)
        EXPECT_EQ(Summary(candidate.stamps[plane]), expected[i]["planes"][plane]);
      const View view = Must(CropToView(candidate, {{kAllPlanes.begin(), kAllPlanes.end()}, 29}));
      EXPECT_EQ(view.planes[2](14, 14),
                (expected[i]["dip"] == true ? -1 : 1) * expected[i]["centre"].get<float>());
    }
  }
  EXPECT_EQ(alerts, 281);
}

TEST_F(Samples, EveryFitsImageHasTheSameValues) {
  const auto files = ReadInPython("images", {"fits"});
  EXPECT_EQ(files.size(), 16);
  for (const auto& [file, images] : files) {
    if (images.empty()) {
      EXPECT_THAT(ErrorOf(ReadFrame(file, Plane::kScience)),
                  AllOf(StartsWith(file), HasSubstr("table")));
    }
    for (const Json& expected : images) {
      const std::string name = file + expected["selector"].get<std::string>();
      const Image image = Must(ReadFrame(name, Plane::kScience)).image;
      ASSERT_EQ(Json({image.height(), image.width()}), expected["shape"]) << name;
      const size_t step = std::max<size_t>(1, image.pixels().size() / 3000);
      for (size_t i = 0; i < expected["pixels"].size(); ++i) {
        const Json& value = expected["pixels"][i];
        const float wanted = value.is_null() ? kMissing : value.get<float>();
        if (wanted == 0 && std::isnan(image.pixels()[i * step])) continue;  // A fill.
        ASSERT_THAT(image.pixels()[i * step],
                    testing::NanSensitiveFloatNear(wanted, 1e-6 * std::fmax(std::abs(wanted), 1)))
            << name;
      }
    }
  }
}

TEST_F(Samples, EveryCatalogueHasTheSameRows) {
  const auto files = ReadInPython("catalogue", {"catalogues"});
  EXPECT_EQ(files.size(), 9);
  for (const auto& [file, table] : files) {
    if (table.is_null()) {
      EXPECT_THAT(ErrorOf(ReadCatalogue(file)), AllOf(StartsWith(file), HasSubstr("no table")));
      continue;
    }
    const std::vector<CatalogueRow> rows = Must(ReadCatalogue(file));
    ASSERT_EQ(rows.size(), table["NUMBER"].size()) << file;
    for (size_t i = 0; i < rows.size(); ++i) {
      const CatalogueRow& row = rows[i];
      for (const auto& [name, value] : {std::pair{"X_IMAGE", row.position.x},
                                        {"Y_IMAGE", row.position.y},
                                        {"NUMBER", row.number},
                                        {"FLUX_AUTO", row.flux},
                                        {"FLUXERR_AUTO", row.flux_error},
                                        {"FLAGS", row.flags},
                                        {"FWHM_IMAGE", row.fwhm},
                                        {"CLASS_STAR", row.class_star},
                                        {"ISOAREA_IMAGE", row.isophotal_area}}) {
        ASSERT_THAT(value, testing::NanSensitiveDoubleEq(
                               table.contains(name) ? table[name][i].get<double>() : NAN))
            << file << name;
      }
    }
  }
}

}  // namespace
}  // namespace rbserve
