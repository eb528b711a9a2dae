#include "tests/fuzz/targets.h"

#include "common/base/status.h"
#include "common/formats/alert_files.h"
#include "common/formats/avro_schema.h"
#include "common/formats/calibration.h"
#include "common/formats/catalogue.h"
#include "common/formats/csv_table.h"
#include "common/formats/cutout.h"
#include "common/formats/exposure_time.h"
#include "common/formats/fits_images.h"
#include "common/formats/fits_unpack.h"
#include "common/formats/mask.h"
#include "common/formats/npy.h"
#include "common/formats/sky_position.h"
#include "common/formats/wcs_cards.h"
#include "common/image/input.h"
#include "common/image/limits.h"
#include "common/model/forest/forest_file.h"
#include "common/model/network/safetensors.h"
#include "common/registry/index.h"
#include "common/wire/wire.h"
#include "server/request.h"
#include "tests/support/alerts.h"

namespace rbserve {
namespace {

using PathParser = std::function<absl::Status(const std::string& path)>;

auto FromFile(PathParser parse) {
  return [read = std::move(parse)](std::string_view bytes) {
    MemoryFile file;
    RB_RETURN_IF_ERROR(file.Append(bytes));
    return read(file.path());
  };
}

// What is read must also be safe to crop and to scale.
absl::Status Use(const absl::StatusOr<Candidate>& candidate) {
  RB_RETURN_IF_ERROR(candidate.status());
  if (candidate->planes().empty()) return Invalid("every model needs a plane");
  for (const Scaling scaling : {Scaling::kSignedLog, Scaling::kBraai}) {
    const InputSpec spec{candidate->planes(), 5, scaling};
    RB_ASSIGN_OR_RETURN(const View view, CropToView(*candidate, spec));
    Batch batch(spec.RowSize());
    AppendInput(view, spec, batch);
  }
  return absl::OkStatus();
}

auto Stamps(absl::Status (*read)(const std::string&, const StampOptions&, RowSink),
            const StampOptions& options = {}) {
  return FromFile([=](const std::string& path) {
    absl::Status rows;
    RB_RETURN_IF_ERROR(
        read(path, options, [&](const std::string&, const auto& row) { rows.Update(Use(row)); }));
    return rows;
  });
}

absl::Status CutoutTarget(std::string_view bytes) {
  RB_ASSIGN_OR_RETURN(const Cutout cutout, ParseCutout(bytes));
  return Use(Candidate{{Image(), Image(), cutout.image}, cutout.reference_pixel});
}

absl::Status CsvTarget(const std::string& path) {
  RB_ASSIGN_OR_RETURN(const CsvTable table, CsvTable::Read(path, {{"name"}, {"x", "ximage"}}));
  for (size_t row = 0; row < table.rows(); ++row)
    RB_RETURN_IF_ERROR(table.Number(row, "x").status());
  return absl::OkStatus();
}

absl::Status CatalogueTarget(const std::string& path) {
  // Anything else is cfitsio's to parse.
  if (const std::string start = FirstBytes(path, 1);
      start == "S" || start == "B" || start == "\x1f") {
    return Invalid("it may be FITS");
  }
  return ReadCatalogue(path).status();
}

absl::Status ForestTarget(std::string_view bytes) {
  RB_ASSIGN_OR_RETURN(const Forest forest, DecodeForest(bytes));
  const std::vector<uint8_t> bins(forest.features, 128);
  return CountRealVotes(forest, bins.data()) > 0 ? absl::OkStatus() : Invalid("no votes");
}

absl::Status RequestTarget(std::string_view bytes) {
  grpc::Slice slice(bytes.data(), bytes.size());
  const grpc::ByteBuffer buffer(&slice, 1);
  RB_RETURN_IF_ERROR(InflatedLength(buffer).status());
  ParseSingle(buffer).IgnoreError();
  RB_ASSIGN_OR_RETURN(const v1::ScoreBatchRequest request, ParseBatch(buffer));
  for (const v1::Candidate& wire : request.candidates()) {
    RB_RETURN_IF_ERROR(Use(CandidateFromWire(wire, kAllPlanes)));
  }
  return absl::OkStatus();
}

// What people type: a model, an HDU's selector and an angle.
absl::Status NamesTarget(std::string_view bytes) {
  const std::string text(bytes);
  const RegistryIndex models = {{"mine", {{1, 2}, {{"stable", 1}}}}};
  const bool is_model = Resolve(models, text).ok();
  const bool is_image = SelectImage({ImageHdu::Of(1, "SCI", {4, 4})}, text).ok();
  const bool is_angle = ParseSexagesimal(text).has_value();
  return is_model || is_image || is_angle ? absl::OkStatus() : Invalid("it is none of them");
}

absl::Status HeaderTarget(std::string_view records) {
  const HeaderCards header(records);
  ReadMjd(header).IgnoreError();
  ReadZeroPoint(header).IgnoreError();
  ReadHotpantsFluxScale(header).IgnoreError();
  ReadMaskBits(header);
  // The rest is wcslib's to parse.
  return CurrentSolution(header).status();
}

std::string Header() {
  return EmptyPrimaryHdu({{"CTYPE1", "'RA---TPV'"},
                          {"CTYPE2", "'DEC--TPV'"},
                          {"CRVAL1", "1"},
                          {"CRVAL2", "2"},
                          {"CRPIX1", "3"},
                          {"CRPIX2", "4"},
                          {"CD1_1", "1E-4"},
                          {"CD2_2", "1D-4"},
                          {"DATE-OBS", "'2023-02-25T18:00:37'"},
                          {"TIMESYS", "'TAI'"},
                          {"L1ZP", "23"},
                          {"EXPTIME", "9"},
                          {"MP_BAD", "0"}})
      .substr(0, 16 * 80);
}

Image Stamp() {
  Image stamp(6, 6);
  stamp.pixels() = Ramp(36);
  return stamp;
}

// Padding would be most of the bytes that there are to mutate.
std::string SmallFits(const Cards& cards = {}) {
  return FitsOf(Stamp(), cards).substr(0, 2880 + 144);
}

std::string Request() {
  v1::ScoreBatchRequest request;
  v1::Candidate& wire = *request.add_candidates() =
      CandidateToWire({{Stamp()}, Position{3, 4}}, kAllPlanes);
  wire.mutable_difference()->set_fits(Gzip(SmallFits()));
  return request.SerializeAsString();
}

std::vector<std::string> Containers() {
  const std::string record = ZtfAlert{.cutout = Gzip(SmallFits())}.Record();
  std::vector<std::string> files;
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
    files.push_back(AvroHeader(ZtfSchema(), codec) + AvroBlockOf({record, record}, codec) +
                    AvroBlockOf({record}, codec));
  }
  return files;
}

}  // namespace

std::vector<FuzzTarget> FuzzTargets() {
  const std::string cutout = Gzip(RubinCutout(Stamp(), {3.2, 3.9}));
  const Tree stump = {{.left = kBogusLeaf, .right = kRealLeaf, .feature = 1, .threshold = 100}};
  return {
      {"alerts", Stamps(ReadAlertContainer), Containers()},
      {"packet",
       Stamps(ReadAlertPacket,
              {.schema = std::make_shared<AvroSchema>(*AvroSchema::Parse(RubinSchema()))}),
       {RubinAlert{.science = cutout, .reference = cutout, .difference = cutout}.Packet()}},
      {"schema",
       [](std::string_view json) { return AvroSchema::Parse(json).status(); },
       {ZtfSchema(), RubinSchema()}},
      {"cutout",
       CutoutTarget,
       {SmallFits(), cutout, RubinCutout(Stamp(), {3, 3}),
        PrimaryHdu(16, {6, 6, 1}, BigEndian(Ramp(18)),
                   {{"BZERO", "3.2D4"}, {"BSCALE", "2"}, {"BLANK", "9"}})}},
      {"unpack",
       // zlib passes plain bytes through, so the fuzzer need not get a checksum right.
       FromFile([](const std::string& path) { return UnpackFits(path, CheckStampSize).status(); }),
       {cutout, RubinCutout(Stamp(), {3, 3})}},
      {"header", HeaderTarget, {Header()}},
      {"request", RequestTarget, {Request(), Gzip(Request())}},
      {"npy",
       Stamps(ReadNpyStamps),
       {Npy("<f4", "6, 6", AsBytes(Ramp(36))),
        Npy(">i4", "2, 6, 6, 3", BigEndian(Ramp(216)), true)}},
      {"csv",
       FromFile(CsvTarget),
       {"name,x\n\"a,\"\"b\",1.5\n", "\xef\xbb\xbfTitle\r\nName;X (px)\r\nb;1,25\r\n"}},
      {"catalogue",
       FromFile(CatalogueTarget),
       {"#   1 NUMBER\n#   2 FLUX_APER\n#   4 X_IMAGE  [pixel]\n#   5 Y_IMAGE\n#   6 FLAGS\n"
        " 1 5 6 1.5 2.5 0\n 2 7 8 3.5 4.5 3\n",
        "X_IMAGE,Y_IMAGE,CLASS_STAR\n1,2,0.5\n"}},
      {"safetensors",
       [](std::string_view bytes) { return DecodeSafetensors(bytes).status(); },
       {EncodeSafetensors({{{"w", {{2, 3}, Ramp(6)}}}, {{"architecture", "cnn"}}})}},
      {"forest", ForestTarget, {EncodeForest({4, {stump, stump}})}},
      {"names", NamesTarget, {"mine@2", "mine@stable", "SCI,1", "-05:30:00.0"}},
  };
}

}  // namespace rbserve
