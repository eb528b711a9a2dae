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
    ReadStamps({Write("a", bytes)}, options_, [&](const std::string& id, const auto& candidate) {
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
  for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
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
  EXPECT_THAT(Rows(file), ElementsAre("1", HasSubstr("a:1: cutoutDifference is null"),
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
           {AvroLong(1LL << 60) + AvroBlockOf({"junk"}, "snappy").substr(1), "is damaged"}}) {
    EXPECT_THAT(Rows(AvroHeader(ZtfSchema(), "snappy") + AvroBlockOf({Record(1)}, "snappy") + bad +
                     AvroBlockOf({Record(3)}, "snappy")),
                ElementsAre("1", HasSubstr(cause), "3"));
  }
}

TEST_F(Alerts, TheRecordsBeforeTheDamageInAPlainBlockAreRead) {
  const std::string header = AvroHeader(ZtfSchema());
  const std::string block = AvroBlockOf({Record(1), Record(2), Record(3), Record(4)});
  const size_t third = block.find(Record(3));
  const std::string next = AvroBlockOf({Record(5)});
  const auto lost = HasSubstr("4 alerts is damaged, and 2 of them are lost");
  EXPECT_THAT(Rows(header + block.substr(0, third + 900)), ElementsAre("1", "2", lost));
  for (const std::string& bad : {std::string(block).replace(third, 40, 40, '\xff'),
                                 std::string(block).replace(third, 9000, 9000, '\0'),
                                 std::string(block).erase(third + 900, 333)}) {
    EXPECT_THAT(Rows(absl::StrCat(header, bad, next)), ElementsAre("1", "2", lost, "5"));
  }
  EXPECT_THAT(Rows(header + AvroBlockOf({Record(1) + "x"})),
              ElementsAre("1", HasSubstr("1 bytes are left over")));
}

// Its cutouts have no checksum, and the decoder notices nothing until the next record.
TEST_F(Alerts, ARecordThatLostPixelsIsNotBelieved) {
  const std::string cutout = RubinCutout(NoisySky(30, 30), {15, 15});
  std::vector<std::string> records;
  for (const int id : {1, 2, 3}) {
    records.push_back(
        RubinAlert{.id = id, .science = cutout, .reference = cutout, .difference = cutout}
            .Record());
  }
  records[1].erase(records[1].size() - cutout.size() + 3000, 40);
  EXPECT_THAT(Rows(AvroHeader(RubinSchema()) + AvroBlockOf(records)),
              ElementsAre("1", HasSubstr("2 of them are lost")));
}

TEST_F(Alerts, GzippedOnesAreReadWithinTheLimit) {
  const std::string cutout = RubinCutout(NoisySky(30, 30), {15, 15});
  const RubinAlert alert{.id = 7, .science = cutout, .reference = cutout, .difference = cutout};
  EXPECT_THAT(Rows(Gzip(alert.Packet())), ElementsAre("7"));
  const std::string container = Gzip(AvroHeader(ZtfSchema()) + AvroBlockOf({Record(1), Record(2)}));
  EXPECT_THAT(Rows(container), ElementsAre("1", "2"));
  EXPECT_THAT(Rows(container + Gzip(AvroBlockOf({Record(3)}))), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Rows(container + container), ElementsAre("1", "2", "1", "2"));
  const std::string zeros(65 << 20, '\0');
  EXPECT_THAT(Rows(Gzip(zeros)), ElementsAre(HasSubstr("limit of 67108864")));
  EXPECT_THAT(Rows(AvroHeader(ZtfSchema(), "zstandard") + AvroBlockOf({zeros}, "zstandard")),
              ElementsAre(HasSubstr("limit of 67108864")));
}

TEST_F(Alerts, OneWithNoScienceOrNoTemplateHasItsOtherPlanes) {
  const std::string cutout = RubinCutout(WithPeak(30, 30, 14, 14), {15, 15});
  const Candidate candidate =
      Must(Read(RubinAlert{.science = cutout, .difference = cutout}.Packet()));
  const InputSpec generic{{kAllPlanes.begin(), kAllPlanes.end()}, 29, Scaling::kAsinhMasked};
  EXPECT_THAT(Must(CropToView(candidate, generic)).flags, ElementsAre("no_reference"));
  EXPECT_THAT(ErrorOf(CropToView(candidate, {generic.planes, 29})), HasSubstr("needs a reference"));
}

TEST_F(Alerts, BraaiTakesOnlyASmallStampThatAnEdgeExplains) {
  const auto error = [](int width, int height, std::optional<Position> at) {
    return ErrorOf(CropToView({{Image(), Image(), NoisySky(width, height)}, at},
                              {{Plane::kDifference}, 63, Scaling::kBraai}));
  };
  for (const std::string& fine :
       {error(43, 63, {}), error(43, 63, {{12, 32}}), error(43, 43, {{32, 12}})}) {
    EXPECT_EQ(fine, "(no error)");
  }
  for (const std::string& bad : {error(41, 41, {}), error(35, 35, {{18, 18}}), error(20, 63, {}),
                                 error(43, 63, {{22, 32}})}) {
    EXPECT_THAT(bad, HasSubstr("but the model needs 63×63"));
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
    std::vector<std::string> rows = Rows(file.substr(0, size));
    if (size + kSyncMarker.size() >= file.size()) std::erase(rows, "1");
    EXPECT_THAT(rows, ElementsAre(testing::ContainsRegex("cut off|no alerts"))) << size;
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
