#include "common/table/table.h"

#include <sstream>

#include "client/batch_stream.h"
#include "common/base/printable.h"
#include "common/formats/csv.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

TEST(Csv, EscapesOnlyWhatASpreadsheetWouldRun) {
  for (const char* plain : {"1234567890123456789", "-1234567890123456789", "+1.5e-3", "a=b", ""}) {
    EXPECT_EQ(CsvField(plain), plain);
  }
  for (const std::string formula : {"=1+1", "@SUM(A1)", "-2+3", "+cmd", " =1"}) {
    EXPECT_EQ(CsvField(formula), "'" + formula);
  }
  EXPECT_EQ(CsvField("a,\"b\"\n"), R"("a,""b""\x0a")");
  EXPECT_EQ(CsvField("\t=1\x1b[2J"), R"(\x09=1\x1b[2J)");
  EXPECT_EQ(CsvField("a;=1+1; @b;c"), "a;'=1+1; '@b;c");
  EXPECT_EQ(CsvField("=a,b"), "\"'=a,b\"");
}

std::string Printed(Format format) {
  std::ostringstream out;
  Table(out, format, {"id", "score", "flags", "error", "dec", "version"})
      .Print({"=\"1\"", Exact(0.7F), std::vector<std::string>{"edge", "dip"}, Cell(),
              Rounded(-66.01569, 2), int64_t{3}});
  return out.str();
}

TEST(Table, PrintsCsvAndJsonLines) {
  EXPECT_EQ(Printed(Format::kCsv),
            "id,score,flags,error,dec,version\n\"'=\"\"1\"\"\",0.7,edge dip,,-66.02,3\n");
  EXPECT_EQ(
      Printed(Format::kJson),
      R"({"id":"=\"1\"","score":0.7,"flags":["edge","dip"],"error":null,"dec":-66.02,"version":3})"
      "\n");
}

TEST(Console, ControlCharactersStayText) {
  EXPECT_EQ(Printable("été\n\x1b[2J"), "été\\x0a\\x1b[2J");
  EXPECT_EQ(Printable("\u009b2J \x9b \x7f"), R"(\xc2\x9b2J \x9b \x7f)");
  std::ostringstream out;
  Table(out, Format::kJson, {"id"}).Print({"\u009b\x7f"});
  EXPECT_EQ(out.str(), R"({"id":"\u009b\u007f"})"
                       "\n");
}

TEST(Batches, ShrinkToFitTheTimeoutOfASlowModel) {
  EXPECT_EQ(NextBatchRows(4, 2, 60), 24);
  EXPECT_EQ(NextBatchRows(4, 59, 60), 1);
  EXPECT_EQ(NextBatchRows(4, 0.001, 60), 4096);
}

}  // namespace
}  // namespace rbserve
