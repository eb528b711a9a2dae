#include "common/table/table.h"

#include <sstream>

#include "client/batch_stream.h"
#include "common/cli/console.h"
#include "common/formats/csv.h"
#include "tests/support/status.h"

namespace rbserve {
namespace {

TEST(Csv, EscapesOnlyWhatASpreadsheetWouldRun) {
  for (const char* plain : {"1234567890123456789", "-1234567890123456789", "+1.5e-3", "a=b", ""}) {
    EXPECT_EQ(CsvField(plain), plain);
  }
  for (const std::string formula : {"=1+1", "@SUM(A1)", "-2+3", "+cmd", "\tx", " =1"}) {
    EXPECT_EQ(CsvField(formula), "'" + formula);
  }
  EXPECT_EQ(CsvField("a,\"b\"\n"), "\"a,\"\"b\"\"\n\"");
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
}

TEST(Batches, ShrinkToFitTheTimeoutOfASlowModel) {
  EXPECT_EQ(NextBatchRows(4, 2, 60), 24);
  EXPECT_EQ(NextBatchRows(4, 59, 60), 1);
  EXPECT_EQ(NextBatchRows(4, 0.001, 60), 4096);
}

}  // namespace
}  // namespace rbserve
