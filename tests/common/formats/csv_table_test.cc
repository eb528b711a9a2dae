#include "common/formats/csv_table.h"

#include "absl/strings/str_cat.h"
#include "common/base/random.h"
#include "common/base/status.h"
#include "common/formats/sky_position.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

class Tables : public FileTest {
 protected:
  // Each row as "name=x", or else the error.
  std::string Read(const std::string& text) {
    const auto table = CsvTable::Read(Write("t.csv", text), {{"name"}, {"x", "ximage"}});
    if (!table.ok()) return ErrorOf(table);
    std::string rows;
    for (size_t row = 0; row < table->rows(); ++row) {
      const auto x = table->Number(row, "x");
      if (!x.ok()) return ErrorOf(x);
      absl::StrAppend(&rows, table->Text(row, "name"), "=", x->value_or(0), " ");
    }
    return rows;
  }
};

TEST_F(Tables, EveryWayToSaveOneGivesTheSameRows) {
  using namespace std::string_literals;
  std::string utf16 = "\xff\xfe";
  for (const char letter : "name\tx\r\n\xe9\t1.5\r\nb\t-2\r\n"s) utf16 += {letter, '\0'};
  for (const std::string& text : {
           "name,x\né,1.5\nb,-2\n"s,
           "\xef\xbb\xbfname,x\r\né,1.5\r\nb,-2"s,
           "name,x\ré,1.5\rb,-2\r"s,
           "NAME\tX_Image\né\t1.5\nb\t−2\n"s,
           "sep=;\nName;X (pix);\né;1,5;\n;;\nb;-2;\n"s,
           "Each name and x, as of May\n\n name , x \n\n é , 1.5 \nb, \"-2\"\n\n"s,
           "x,note,name\n\"1,5\",\"two\nlines, \"\"quoted\"\"\",é\n-2e0,,b\n"s,
           "# name,x\né,+1.5\n# checked twice\nb,-2\n"s,
           "# name   x\né   1.5\n  b  -2\n"s,
           "name|x\né|1.5\nname|x\nb|-2\n"s,
           utf16,
       }) {
    EXPECT_EQ(Read(text), "é=1.5 b=-2 ") << text;
  }
  EXPECT_EQ(Read("name,x\n#1,NaN\nb\nc,\"1,234.5\"\n"), "#1=0 b=0 c=1234.5 ");
  EXPECT_EQ(Read("name,x\nM\u00a031\u00a0,\u00a02\n"), "M 31=2 ");
  EXPECT_EQ(Read("name;x\na;1,234\nb;0,5\n"), "a=1.234 b=0.5 ");
  EXPECT_EQ(Read("name\nnight 1;a\n"), "night 1;a=0 ");
}

TEST_F(Tables, WhatIsAmbiguousOrBrokenIsRefusedWithItsLine) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"name;x\n\na;1,234\n", "t.csv: line 3: x is 1,234, which may be thousands"},
           {"name;x\na;1.234\nb;0,5\n", "line 2: x is 1.234"},
           {"name,x\na,1,5\n", "line 2: it has 3 cells"},
           {"name,x\na,12 px\n", "\"12 px\", which is not a number"},
           {"name,x\na,inf\n", "not a number"},
           {"name,x,X\na,1,2\n", "two columns are named x"},
           {"name,x\n\"a,1\nb,2\n", "line 2 opens a quote"},
           {"a,1\nb,2\n", "needs a header row"},
           {std::string("PK\3\4\0\0", 6), "save it as CSV"}}) {
    EXPECT_THAT(Read(text), HasSubstr(cause));
  }
}

TEST(Csv, WhatIsWrittenIsReadBack) {
  Random random = MakeRandom(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> fields(3, "a");
    for (std::string& field : fields) {
      for (int i = 0; i < 6; ++i) field += "b,\"\n ;"[Pick(random, 6)];
      field += "z";
    }
    const std::string line =
        CsvField(fields[0]) + "," + CsvField(fields[1]) + "," + CsvField(fields[2]);
    std::ranges::transform(fields, fields.begin(), CsvText);
    EXPECT_EQ(Must(SplitCsv(line, ',', 9)).at(0).fields, fields);
  }
  EXPECT_THAT(Must(SplitCsv("\"a\nb\",c", ',', 9)).at(0).fields, ElementsAre("a\nb", "c"));
}

TEST(SkyPositions, SexagesimalKeepsItsSign) {
  for (const char* text : {"-00:30:36", "-0 30 36.0", "−00°30′36″", "-000d30m36s", "-0ʰ30ᵐ36ˢ"}) {
    EXPECT_DOUBLE_EQ(ParseSexagesimal(text).value_or(9), -0.51) << text;
  }
  for (const char* text : {"12.5", "12:61:00", "12:30", ""}) EXPECT_FALSE(ParseSexagesimal(text));
  EXPECT_NEAR(ArcsecondsBetween({359.9999, 60}, {0.0001, 60}), 0.36, 1e-6);
  EXPECT_NEAR(ArcsecondsBetween({10, 89.9999}, {190, 89.9999}), 0.72, 1e-6);
}

}  // namespace
}  // namespace rbserve
