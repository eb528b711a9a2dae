#include "common/formats/avro_schema.h"
#include "common/image/input.h"
#include "tests/support/alerts.h"
#include "tests/support/sky.h"
#include "tests/support/stamp_rows.h"

namespace rbserve {
namespace {

constexpr float kPeak = 5000;

Image WithPeak(int width, int height, int column, int row) {
  Image stamp = NoisySky(width, height);
  stamp(column, row) = kPeak;
  return stamp;
}

// What one of our own models has at the centre of its difference.
float Centre(const Candidate& candidate) {
  return Must(CropToView(candidate, {{Plane::kDifference}, 29})).planes[0](14, 14);
}

std::string Record(int64_t candid) {
  return ZtfAlert{.candid = candid, .cutout = Gzip(FitsOf(NoisySky(63, 63, 0, candid)))}.Record();
}

class Alerts : public FileTest {
 protected:
  absl::StatusOr<Candidate> Read(const std::string& bytes) {
    return ReadFirst(Write("a", bytes), options_);
  }

  // Each row's id, or its error.
  std::vector<std::string> Rows(const std::string& bytes) {
    std::vector<std::string> rows;
    ReadStamps(Write("a", bytes), options_, [&](const std::string& id, const auto& candidate) {
      rows.push_back(candidate.ok() ? id : ErrorOf(candidate));
    });
    return rows;
  }

 private:
  // Alerts must pay no heed to the first three.
  StampOptions options_{{Plane::kScience},
                        Position{1, 1},
                        true,
                        std::make_shared<AvroSchema>(Must(AvroSchema::Parse(RubinSchema())))};
};

TEST_F(Alerts, EveryCodecGivesEveryRecordWithItsOwnPixels) {
  for (const char* codec : {"null", "deflate", "snappy"}) {
    const auto rows = Must(ReadRows(Write(
        "a", AvroHeader(ZtfSchema(), codec) + AvroBlockOf({Record(1), Record(2)}, codec) +
                 AvroBlockOf({}, codec) + AvroBlockOf({Record(9'007'199'254'740'993)}, codec))));
    ASSERT_EQ(rows.size(), 3);
    EXPECT_EQ(rows[2].id, "9007199254740993");
    EXPECT_EQ(Must(rows[1].candidate)[Plane::kReference].pixels(), NoisySky(63, 63, 0, 2).pixels());
  }
}

TEST_F(Alerts, ZtfsSourceIsCentredAtEveryEdgeAndCorner) {
  struct Axis {
    float on_chip;
    int length;
    int index;
  };
  const std::array<Axis, 4> axes = {
      {{1500, 63, 31}, {12.3, 43, 11}, {31.2, 62, 30}, {3061, 43, 31}}};
  for (const Axis& x : axes) {
    for (const Axis& y : axes) {
      const std::string cutout = FitsOf(WithPeak(x.length, y.length, x.index, y.index));
      EXPECT_EQ(Centre(Must(Read(
                    ZtfAlert{.xpos = x.on_chip, .ypos = y.on_chip, .cutout = cutout}.Packet()))),
                kPeak)
          << x.on_chip << ", " << y.on_chip;
    }
  }
}

TEST_F(Alerts, ACutoutOfAnotherSizeIsCentredOrRefused) {
  for (const int side : {41, 81}) {
    EXPECT_EQ(Centre(Must(Read(
                  ZtfAlert{.cutout = FitsOf(WithPeak(side, side, side / 2, side / 2))}.Packet()))),
              kPeak);
  }
  EXPECT_FALSE(
      Must(Read(ZtfAlert{.ypos = std::nullopt, .cutout = FitsOf(NoisySky(63, 43))}.Packet()))
          .position);
  EXPECT_THAT(
      ErrorOf(Read(ZtfAlert{.ypos = std::nullopt, .cutout = FitsOf(NoisySky(43, 43))}.Packet())),
      HasSubstr("ypos"));
}

TEST_F(Alerts, ANegativeSubtractionIsAPeakAndNoPlanesAreSwapped) {
  const Image peak = WithPeak(63, 63, 31, 31);
  for (const char* sign : {"t", "1", "f", "0"}) {
    EXPECT_EQ(Centre(Must(Read(ZtfAlert{.isdiffpos = sign, .cutout = FitsOf(peak)}.Packet()))),
              kPeak);
  }
  const Position at{14.6, 17.4};
  RubinAlert faded{.is_negative = true,
                   .science = RubinCutout(NoisySky(30, 30), at),
                   .reference = RubinCutout(WithPeak(30, 30, 14, 16), at),
                   .difference = RubinCutout(Negated(WithPeak(30, 30, 14, 16)), at)};
  const View view =
      Must(CropToView(Must(Read(faded.Packet())), {{kAllPlanes.begin(), kAllPlanes.end()}, 29}));
  EXPECT_LT(view.planes[0](14, 14), 100);
  EXPECT_EQ(view.planes[1](14, 14), kPeak);
  EXPECT_EQ(view.planes[2](14, 14), kPeak);

  faded.flux = -9;
  faded.is_negative = false;
  EXPECT_EQ(Centre(Must(Read(faded.Packet()))), -kPeak);
  faded.is_negative = std::nullopt;
  EXPECT_EQ(Centre(Must(Read(faded.Packet()))), kPeak);
  faded.reference = RubinCutout(NoisySky(30, 30), {12, 12});
  EXPECT_THAT(ErrorOf(Read(faded.Packet())), HasSubstr("not aligned"));
}

TEST_F(Alerts, APacketNeedsItsOwnSchemaAndAllItsBytes) {
  const std::string cutout = RubinCutout(NoisySky(30, 30), {15, 15});
  const std::string packet =
      RubinAlert{.science = cutout, .reference = cutout, .difference = cutout}.Packet();
  EXPECT_THAT(Rows(packet), ElementsAre("170094456272322680"));
  EXPECT_THAT(ErrorOf(ReadFirst(Path("a"))),
              AllOf(HasSubstr("schema 900"), HasSubstr("--schema FILE.avsc")));
  for (const std::string& bad :
       {packet.substr(0, 9000), packet + "x", packet.substr(0, 5) + Record(1)}) {
    EXPECT_THAT(Rows(bad), ElementsAre(HasSubstr("--schema is not its schema 900")));
  }
}

TEST_F(Alerts, ABadAlertCostsOnlyItself) {
  const std::string file =
      AvroHeader(ZtfSchema()) + AvroBlockOf({Record(1), ZtfAlert{.candid = 2}.Record(),
                                             ZtfAlert{.cutout = "junk"}.Record(), Record(4)});
  EXPECT_THAT(Rows(file), ElementsAre("1", HasSubstr("a:1: cutoutScience is null"),
                                      HasSubstr("not a FITS"), "4"));
  EXPECT_EQ(Must(ReadRows(Path("a")))[1].id, "2");
}

TEST_F(Alerts, ABadBlockCostsOnlyItself) {
  const std::string block = AvroBlockOf({Record(2)}, "snappy");
  std::string flipped = block;
  flipped[block.size() / 2] ^= 1;
  const std::string marker(kSyncMarker);
  for (const auto& [bad, cause] : std::vector<std::pair<std::string, std::string>>{
           {flipped, "damaged"},
           {block.substr(0, block.size() - 1) + "x", "sync marker is damaged"},
           {block.substr(0, 500) + block.substr(600), "no sync marker"},
           {AvroLong(1) + AvroLong(1LL << 40) + "abc" + marker, "claims 1099511627776 bytes"},
           {AvroLong(1) +
                AvroBytes("\xff\xff\xff\xff\x0f"
                          "crc!") +
                marker,
            "limit is 67108864"},
           {AvroLong(1LL << 60) + block.substr(1), "is damaged"},
           {AvroBlockOf({Record(2) + "x"}, "snappy"), "1 bytes are left over"}}) {
    EXPECT_THAT(Rows(AvroHeader(ZtfSchema(), "snappy") + AvroBlockOf({Record(1)}, "snappy") + bad +
                     AvroBlockOf({Record(3)}, "snappy")),
                ElementsAre("1", HasSubstr(cause), "3"));
  }
}

TEST_F(Alerts, FilesThatWereJoinedAreAllRead) {
  const std::string cutout = RubinCutout(NoisySky(30, 30), {15, 15});
  const RubinAlert rubin{.id = 2, .science = cutout, .reference = cutout, .difference = cutout};
  EXPECT_THAT(Rows(AvroHeader(ZtfSchema()) + AvroBlockOf({Record(1)}) +
                   AvroHeader(RubinSchema(), "deflate") + AvroBlockOf({rubin.Record()}, "deflate") +
                   AvroHeader(ZtfSchema()).substr(0, 99)),
              ElementsAre("1", "2", HasSubstr("cut off")));
}

TEST_F(Alerts, AFileThatIsCutOffAnywhereSaysSo) {
  const std::string file = AvroHeader(ZtfSchema()) + AvroBlockOf({Record(1)});
  for (size_t size = 4; size < file.size(); size += size < 1500 ? 7 : 997) {
    EXPECT_THAT(Rows(file.substr(0, size)),
                ElementsAre(testing::ContainsRegex("cut off|no alerts")))
        << size;
  }
}

TEST_F(Alerts, OtherAvroFilesAreRefused) {
  EXPECT_THAT(Rows(AvroHeader(R"("long")") + AvroBlockOf({"\x02"})),
              ElementsAre(HasSubstr("holds no alerts")));
  EXPECT_THAT(Rows(AvroHeader(ZtfSchema())), ElementsAre(HasSubstr("holds no alerts")));
  EXPECT_THAT(Rows(AvroHeader(ZtfSchema(), "xz")), ElementsAre(HasSubstr("codec is \"xz\"")));
}

}  // namespace
}  // namespace rbserve
