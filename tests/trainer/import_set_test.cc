#include "trainer/sets/import_set.h"

#include "absl/strings/str_cat.h"
#include "common/formats/frame.h"
#include "tests/support/files.h"
#include "tests/support/sky.h"
#include "trainer/sets/set_reader.h"

namespace rbserve {
namespace {

class Importing : public FileTest {
 protected:
  std::string Import(const std::string& labels) {
    options.labels = Write("labels.csv", labels);
    const absl::StatusOr<ImportReport> report = ImportSet(options);
    return report.ok() ? Must(ReadFile(options.set.out)) : ErrorOf(report);
  }
  void Save(const std::string& name, const Image& image) {
    Must(WriteFrame({image}, Path(name), false));
  }

  ImportOptions options{.stamps = {Write("a.npy", Npy("<f4", "2, 3, 40, 40", AsBytes(Ramp(9600))))},
                        .set = {Path("set.fits"), true}};
};

TEST_F(Importing, KeepsTheOrderThePlanesAndTheCentre) {
  Import("group,label,snr,mag\nNGC 1,0,,\né,1,7.5,18\n");
  const auto set = Must(SetReader::Open(options.set.out));
  const SetIndex& index = set->index();
  EXPECT_EQ(index.size, 29);
  EXPECT_FALSE(index.rows[0].real);
  EXPECT_TRUE(std::isnan(index.rows[0].snr));
  EXPECT_EQ(index.groups[index.rows[1].group].name, "é");
  EXPECT_EQ(index.rows[1].snr, 7.5);
  EXPECT_EQ(index.rows[1].magnitude, 18);
  EXPECT_EQ(Must(set->Read(1))[Plane::kReference](14, 14), 4 * 1600 + 20 * 40 + 21);
}

TEST_F(Importing, ASetOfTheWrongSignIsRefused) {
  const Image peak = StarStamp(29, 29, {15, 15});
  const Image dip = Negated(peak);
  for (const bool dips : {true, false}) {
    options.stamps = {Write(
        "a.npy", Npy("<f4", "2, 29, 29",
                     absl::StrCat(AsBytes((dips ? dip : peak).pixels()), AsBytes(dip.pixels()))))};
    options.reading.difference_is_dip = !dips;
    EXPECT_THAT(Import("label\n1\n0\n"),
                HasSubstr(dips ? "; give --difference-is-dip" : "leave out"));
    options.reading.difference_is_dip = dips;
    EXPECT_THAT(Import("label\n1\n0\n"), StartsWith("SIMPLE"));
  }
  EXPECT_THAT(Import("kind,snr\n1,5\n0,5\n"), HasSubstr("its columns are kind, snr, but it needs"));
}

TEST_F(Importing, EverySpellingOfALabelGivesOneSet) {
  const std::string plain = Import("label\n1\n0\n");
  for (const char* labels : {"Label\nReal\nBOGUS", "id,LABEL\n7,TRUE\n8,false\n",
                             "# label\n1.000000000000000000e+00\n0.0\n"}) {
    EXPECT_TRUE(Import(labels) == plain) << labels;
  }
  EXPECT_THAT(Import("label\n1\n\n2\n"), HasSubstr("line 4: the label is \"2\""));
  EXPECT_THAT(Import("label,group\n1,a\n,a\n"), HasSubstr("line 3: the label is \"\""));
  EXPECT_THAT(Import("index,label\n1,0\n0,1\n"),
              HasSubstr("line 3: the rows' numbers are out of order"));
  EXPECT_THAT(Import("label\n1\n"), HasSubstr("1 labels but 2 stamps"));
  EXPECT_THAT(Import("label\n1\n0\n1\n"), HasSubstr("line 4: no stamp is left"));
  EXPECT_TRUE(Must(ReadFile(options.set.out)) == plain);
}

TEST_F(Importing, FoldersGiveTheLabelsAndCopiesShareAGroup) {
  options.stamps.clear();
  const Image star = StarStamp(21, 21, {11, 11});
  Save("real/a.fits", star);
  Save("real/more/turned.fits", Orient(star, 5));
  Save("real/cut.fits", NoisySky(21, 30));
  Save("bogus/b.fits", NoisySky(21, 21));
  Write("bogus/.DS_Store", "x");
  Write("bogus/notes.txt", "x");
  options.real = {Path("real")};
  options.bogus = {Path("bogus")};
  const ImportReport report = Must(ImportSet(options));
  EXPECT_THAT(
      (std::array{report.written.real, report.written.bogus, report.groups, report.left_out}),
      ElementsAre(2, 1, 2, 2));
  options.bogus = {Path("")};
  EXPECT_THAT(ErrorOf(ImportSet(options)), HasSubstr("in both --real and --bogus"));
}

using Building = FileTest;

TEST_F(Building, TheLowestLotsStayWithTheirOwnStamps) {
  const auto builder = Must(SetBuilder::Create({Path("set.fits"), false, 21, 5}, {}));
  builder->NameGroup(7, {"frame", {}, "field"});
  for (uint64_t i = 0; i < 100; ++i) {
    const float lot = i * 37 % 100;
    builder->Add({.row = {.real = i % 2 == 0, .group = 7, .snr = lot}, .lot = i * 37 % 100},
                 [&] { return Candidate{{Image(21, 21, lot)}}; });
  }
  Must(builder->Commit(SetBuilder::Classes::kBalanced));
  const auto set = Must(SetReader::Open(Path("set.fits")));
  ASSERT_EQ(set->index().rows.size(), 10);
  EXPECT_EQ(set->index().groups.at(0).field, "field");
  for (size_t i = 0; i < 10; ++i) {
    EXPECT_LT(set->index().rows[i].snr, 10);
    EXPECT_EQ(Must(set->Read(i))[Plane::kScience](3, 3), set->index().rows[i].snr);
  }
}

}  // namespace
}  // namespace rbserve
