#include "common/formats/catalogue.h"

#include "absl/strings/str_replace.h"
#include "tests/support/programs.h"

namespace rbserve {
namespace {

constexpr const char* kHeader = R"(#   1 NUMBER       Running object number
#   2 FLUX_APER    Flux vector within fixed circular aperture(s)   [count]
#   5 XWIN_IMAGE   Windowed position estimate along x              [pixel]
#   6 YWIN_IMAGE   Windowed position estimate along y              [pixel]
#   7 FLAGS        Extraction flags
#   8 FLUX_RADIUS  Fraction-of-light radii                         [pixel]
)";
constexpr const char* kRows = R"(    1   9   9   9    10.25    20.50   0  1.10  2.10
    2   9   9   9    30.00      nan  24  1.10  2.10
    3   9   9   9    50.00    60.00   3  1.10  2.10
)";

class Catalogues : public ProgramTest {
 protected:
  static void ExpectTheRows(const std::string& name) {
    const std::vector<CatalogueRow> rows = Must(ReadCatalogue(name));
    ASSERT_EQ(rows.size(), 3);
    EXPECT_THAT((std::array{rows[0].position.x, rows[0].position.y, rows[1].flags, rows[2].number}),
                ElementsAre(10.25, 20.5, 24, 3));
    EXPECT_TRUE(std::isnan(rows[1].position.y) && std::isnan(rows[0].class_star));
  }
  std::string Error(const std::string& text) {
    return ErrorOf(ReadCatalogue(Write("a.cat", text)));
  }

  const std::string clean = std::string(kHeader) + kRows;
};

TEST_F(Catalogues, TextInItsForms) {
  for (const std::string& text : std::vector<std::string>{
           clean, "\xef\xbb\xbf" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}}),
           absl::StrReplaceAll(clean, {{"\n", "\r"}, {"   ", "\t"}}),
           "Night 7\n# 2024 JUNE run\n" + clean + "# The end\n", clean.substr(0, clean.size() - 1),
           "number;Xwin_Image;YWIN_IMAGE;flags\n1;10,25;20,5;0\n2;30;;24\n3;50;60;3\n"}) {
    SCOPED_TRACE(text);
    ExpectTheRows(Write("a.cat", text));
  }
  EXPECT_THAT(Must(ReadCatalogue(Write("none.cat", kHeader))), IsEmpty());
  EXPECT_TRUE(std::isnan(Must(ReadCatalogue(Write("scan.csv", "x,y,flags\n1,2,edge\n")))[0].flags));
}

TEST_F(Catalogues, FitsInItsForms) {
  Write("write.py", R"(
from astropy.io import fits
def table(name):
    columns = [("NUMBER", "J", [1, 2, 3]), ("FLUX_APER", "2E", [[9, 9]] * 3), ("XWIN_IMAGE", "D", [0, 0, 0]),
               ("YWIN_IMAGE", "D", [0, 0, 0]), ("x_image", "E", [10.25, 30, 50]),
               ("Y_IMAGE", "E", [20.5, float("nan"), 60]), ("FLAGS", "I", [0, 24, 3])]
    return fits.BinTableHDU.from_columns([fits.Column(n, f, array=a) for n, f, a in columns], name=name)
def head():
    return fits.BinTableHDU.from_columns([fits.Column("Field Header Card", "80A", array=["END"])], name="LDAC_IMHEAD")
fits.HDUList([fits.PrimaryHDU(), table("OBJECTS")]).writeto("one.fits.gz")
fits.HDUList([fits.PrimaryHDU(), head(), table("LDAC_OBJECTS")]).writeto("ldac.cat")
fits.HDUList([fits.PrimaryHDU(), head(), table("LDAC_OBJECTS"), head(), table("LDAC_OBJECTS")]).writeto("two.fits")
)");
  MustRun("python write.py");
  for (const char* name : {"one.fits.gz", "ldac.cat", "two.fits[4]"}) ExpectTheRows(Path(name));
  EXPECT_THAT(ErrorOf(ReadCatalogue(Path("two.fits"))), HasSubstr("two.fits[2], from 2, 4"));
  const std::string whole = Must(ReadFile(Path("ldac.cat")));
  EXPECT_THAT(Error(whole.substr(0, whole.size() - 2850)), HasSubstr("cut off"));
  EXPECT_THAT(Error(PrimaryHdu(-32, {4, 4}, BigEndian(Ramp(16)))), HasSubstr("no table"));
}

TEST_F(Catalogues, BadTextGetsItsCause) {
  EXPECT_THAT(Error(clean.substr(0, clean.size() - 3)), HasSubstr("line 9: the file is cut off"));
  EXPECT_THAT(Error(clean + " 4 9 9\n"), HasSubstr("line 10: it has 3 values where 9 are due"));
  EXPECT_THAT(Error(absl::StrReplaceAll(clean, {{"30.00", "3O.00"}})),
              HasSubstr("line 8: XWIN_IMAGE is \"3O.00\""));
  EXPECT_THAT(Error(clean + clean), HasSubstr("several images"));
  EXPECT_THAT(Error(kRows), HasSubstr("ASCII_HEAD"));
  EXPECT_THAT(Error("#   1 FLUX_AUTO\n#   2 FLAGS\n1 2\n"), HasSubstr("but it needs"));
}

TEST_F(Catalogues, PhotutilsCountsFromZeroAndRaAndDecStayOnTheSky) {
  for (const char* text : {"id,xcentroid,ycentroid\n1,9.25,19.5\n",
                           "# %ECSV 1.0\n# - {name: x_centroid, datatype: float64}\n"
                           "id x_centroid y_centroid\n1 9.25 19.5\n"}) {
    const Position at = Must(ReadCatalogue(Write("a.csv", text))).at(0).position;
    EXPECT_EQ(std::pair(at.x, at.y), std::pair(10.25, 20.5));
  }
  for (const char* text : {"ra,dec\n150,-5.5\n", "RA (hms);Dec\n10:00:00;-05:30:00\n",
                           "#   1 ALPHA_J2000\n#   2 DELTA_J2000\n150 -5.5\n"}) {
    const SkyPosition sky = Must(ReadCatalogue(Write("a.csv", text))).at(0).sky.value();
    EXPECT_EQ(std::pair(sky.ra, sky.dec), std::pair(150.0, -5.5));
  }
  for (const char* text : {"col,row\n1,2\n", "x,row\n1,2\n"}) {
    EXPECT_THAT(Error(text), AllOf(HasSubstr(", row, but it needs"), HasSubstr("xcentroid")));
  }
}

}  // namespace
}  // namespace rbserve
