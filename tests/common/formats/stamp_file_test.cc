#include "common/formats/stamp_file.h"

#include "common/base/random.h"
#include "tests/support/files.h"
#include "tests/support/stamp_rows.h"

namespace rbserve {
namespace {

using enum Plane;

class Stamps : public FileTest {
 protected:
  absl::StatusOr<std::vector<StampRow>> Open(const std::string& bytes,
                                             const std::vector<Plane>& planes = {}) {
    return ReadRows(Write("stamps", bytes), {.planes = planes});
  }
  Candidate Read(const std::string& bytes, int row, const std::vector<Plane>& planes = {}) {
    return Must(Must(Open(bytes, planes)).at(row).candidate);
  }
  static std::string RampNpy(const std::string& shape, size_t count, bool fortran_order = false) {
    return Npy("<f4", shape, AsBytes(Ramp(count, 0)), fortran_order);
  }
  template <typename T>
  void ExpectType(const std::string& code, T low) {
    const std::vector<T> values = {low, 2, 3, 100};
    for (const std::string& file :
         {Npy("<" + code, "1, 4", AsBytes(values)), Npy(">" + code, "1, 4", BigEndian(values))}) {
      EXPECT_THAT(Read(file, 0)[kDifference].pixels(),
                  ElementsAre(static_cast<float>(low), 2, 3, 100))
          << code;
    }
  }
};

TEST_F(Stamps, NpyTypesInBothByteOrders) {
  ExpectType<_Float16>("f2", static_cast<_Float16>(-1.5));
  ExpectType<float>("f4", -1.5);
  ExpectType<double>("f8", -1.5);
  ExpectType<int8_t>("i1", -7);
  ExpectType<int16_t>("i2", -700);
  ExpectType<int32_t>("i4", -70'000);
  ExpectType<int64_t>("i8", -70'000);
  ExpectType<uint8_t>("u1", 200);
  ExpectType<uint16_t>("u2", 60'000);
  ExpectType<uint32_t>("u4", 4'000'000'000);
  ExpectType<uint64_t>("u8", 1ULL << 63);
}

// Each looks at row 1, plane 2, y = 3, x = 4 of stamps that are 5 high and 6 wide.
TEST_F(Stamps, NpyLayouts) {
  const auto pixel = [&](const std::string& file, int row = 1) {
    const Image stamp = Read(file, row)[kDifference];
    EXPECT_EQ(SizeText(stamp), "6×5");
    return stamp(4, 3);
  };
  EXPECT_EQ(pixel(RampNpy("2, 3, 5, 6", 180)), ((1 * 3 + 2) * 5 + 3) * 6 + 4);
  EXPECT_EQ(pixel(RampNpy("2, 5, 6, 3", 180)), ((1 * 5 + 3) * 6 + 4) * 3 + 2);
  EXPECT_EQ(pixel(RampNpy("2, 3, 5, 6", 180, true)), ((4 * 5 + 3) * 3 + 2) * 2 + 1);
  EXPECT_EQ(pixel(RampNpy("2, 5, 6, 3", 180, true)), ((2 * 6 + 4) * 5 + 3) * 2 + 1);
  EXPECT_EQ(pixel(RampNpy("2, 5, 6", 60)), (1 * 5 + 3) * 6 + 4);
  EXPECT_EQ(pixel(RampNpy("2, 5, 6, 1", 60)), (1 * 5 + 3) * 6 + 4);
  EXPECT_EQ(pixel(RampNpy("5, 6, 3", 90), 0), (3 * 6 + 4) * 3 + 2);
  EXPECT_EQ(pixel(RampNpy("5, 6", 30), 0), 3 * 6 + 4);
  EXPECT_EQ(pixel(RampNpy("5, 6", 30, true), 0), 4 * 5 + 3);
}

TEST_F(Stamps, NpyRowsBeyondOneBlock) {
  constexpr int kRows = 20;
  for (const bool fortran_order : {false, true}) {
    const auto file = Must(Open(RampNpy("20, 500, 500", kRows * 250'000, fortran_order)));
    for (const int row : {0, 15, 16, 19, 3}) {
      EXPECT_EQ(Must(file.at(row).candidate)[kDifference](1, 0),
                fortran_order ? 500 * kRows + row : row * 250'000 + 1);
    }
  }
}

TEST_F(Stamps, PlanesSettleThreeImages) {
  for (const std::string& file :
       {RampNpy("3, 5, 5", 75), PrimaryHdu(-32, {5, 5, 3}, BigEndian(Ramp(75, 0)))}) {
    EXPECT_THAT(ErrorOf(Open(file)), HasSubstr("--planes"));
    EXPECT_EQ(Must(Open(file, {kDifference})).size(), 3);
    EXPECT_EQ(Must(Open(file, {kDifference}))[2].id, Path("stamps:2"));
    EXPECT_EQ(Must(Open(file, {kDifference, kScience, kReference}))[0].id, Path("stamps"));
    const Candidate triplet = Read(file, 0, {kDifference, kScience, kReference});
    EXPECT_EQ(triplet[kDifference](0, 0), 0);
    EXPECT_EQ(triplet[kReference](0, 0), 50);
    EXPECT_THAT(ErrorOf(Open(file, {kScience, kDifference})), HasSubstr("names 2 but"));
  }
}

TEST_F(Stamps, BadNpyFiles) {
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {RampNpy("4, 5, 5", 80), "holds 3 of its 4 rows"},
           {RampNpy("9000000000000000000, 5, 5", 25), "cut off"},
           {RampNpy("5, 5", 25).substr(0, 40), "cut off"},
           {RampNpy("25,", 25), "stamps are H×W"},
           {RampNpy("0, 5, 5", 0), "no stamps"},
           {RampNpy("1, 2, 5, 5", 50), "--planes"},
           {RampNpy("1, 513, 20", 0), "20×513 but the limit is 512"},
           {Npy("<c8", "5, 5", ""), "type is c8"},
           {Npy("|O", "5, 5", "pickle"), "type is O"},
           {"id,x,y\n", "neither"}}) {
    EXPECT_THAT(ErrorOf(Open(bytes)), AllOf(StartsWith(Path("stamps")), HasSubstr(cause)));
  }
}

TEST_F(Stamps, DamagedNpyHeadersFailOrRead) {
  Random random = MakeRandom(1);
  int failures = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string bytes = RampNpy("2, 3, 5, 6", 180);
    bytes[6 + Pick(random, 75)] = "0123456789,() \0\xff"[Pick(random, 16)];
    const auto file = Open(bytes);
    failures += !file.ok();
    if (file.ok()) {
      EXPECT_TRUE(file->back().candidate.ok());
    }
  }
  EXPECT_GT(failures, 500);
}

TEST_F(Stamps, FitsExtensionsGoByTheirNames) {
  const Candidate named = Read(EmptyPrimaryHdu() + FloatExtension("DIFF", {4, 4}, Ramp(16, 1)) +
                                   FloatExtension("MASK", {4, 4}, Ramp(16, 2)) +
                                   FloatExtension("Template", {4, 4}, Ramp(16, 3)) +
                                   FloatExtension("SCI", {4, 4}, Ramp(16, 4)),
                               0);
  EXPECT_EQ(named[kDifference](0, 0), 1);
  EXPECT_EQ(named[kReference](0, 0), 3);
  EXPECT_EQ(named[kScience](0, 0), 4);

  const auto alone = [&](const std::string& name) {
    return Read(EmptyPrimaryHdu() + FloatExtension(name, {4, 4}, Ramp(16)), 0)[kDifference];
  };
  EXPECT_FALSE(alone("SCI").empty());
  EXPECT_TRUE(alone("REFERENCE").empty());
}

TEST_F(Stamps, NamelessFitsExtensionsNeedPlanes) {
  const std::string file =
      PrimaryHdu(-32, {4, 4}, BigEndian(Ramp(16, 1))) + FloatExtension("", {4, 4}, Ramp(16, 2));
  EXPECT_THAT(ErrorOf(Open(file)), HasSubstr("--planes"));
  EXPECT_EQ(Read(file, 0, {kScience, kDifference})[kDifference](0, 0), 2);
  EXPECT_EQ(Must(ReadFirst(Path("stamps[1]")))[kDifference](0, 0), 2);
}

TEST_F(Stamps, AFourthFitsAxisSettlesThreeImages) {
  EXPECT_EQ(Must(Open(PrimaryHdu(-32, {5, 5, 3, 1}, BigEndian(Ramp(75))))).size(), 1);
  EXPECT_EQ(Must(Open(PrimaryHdu(-32, {5, 5, 1, 3}, BigEndian(Ramp(75))))).size(), 3);
}

TEST_F(Stamps, AWholeFrameIsPointedToScan) {
  EXPECT_THAT(ErrorOf(Open(RampNpy("256, 256", 65536))), HasSubstr("scan"));
  EXPECT_THAT(ErrorOf(Open(PrimaryHdu(8, {512, 512}, std::string(512 * 512, 'x')))),
              HasSubstr("scan"));
  EXPECT_TRUE(ReadRows(Path("stamps"), {.position = Position{9, 9}}).ok());
  Write("large", PrimaryHdu(8, {600, 600}, std::string(600 * 600, 'x')));
  EXPECT_THAT(ErrorOf(ReadRows(Path("large"), {.position = Position{9, 9}})), HasSubstr("scan"));
}

}  // namespace
}  // namespace rbserve
