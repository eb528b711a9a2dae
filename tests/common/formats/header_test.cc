// What headers really hold, and the right value or the cause of its absence.

#include "common/formats/frame.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

Cards With(Cards cards, const Cards& more) {
  cards.insert(cards.end(), more.begin(), more.end());
  return cards;
}

class Headers : public FileTest {
 protected:
  Frame Read(const Cards& cards) const {
    return Must(ReadFrame(Write("a.fits", PrimaryHdu(-32, {3, 2}, BigEndian(Ramp(6)), cards)),
                          Plane::kScience));
  }
  // At pixel 310, 315, and the same in a copy as `subtract` writes it.
  absl::StatusOr<SkyPosition> Sky(const Cards& cards) const {
    const auto sky_of = [](const Frame& frame) -> absl::StatusOr<SkyPosition> {
      absl::StatusOr<Wcs> wcs = Wcs::FromHeader(frame.wcs);
      if (!wcs.ok()) return wcs.status();
      const SkyPosition sky = wcs->ToSky({310, 315}).value();
      EXPECT_LT(Distance(wcs->ToPixel(sky).value(), {310, 315}), 1e-4);
      return sky;
    };
    const Frame frame = Read(cards);
    Must(WriteFrame(frame, Path("copy.fits"), true));
    const auto copy = sky_of(Must(ReadFrame(Path("copy.fits"), Plane::kScience)));
    absl::StatusOr<SkyPosition> sky = sky_of(frame);
    EXPECT_EQ(ErrorOf(copy), ErrorOf(sky));
    EXPECT_EQ(copy.value_or(SkyPosition()).dec, sky.value_or(SkyPosition()).dec);
    return sky;
  }

  const Cards point = {{"CRPIX1", "200"}, {"CRPIX2", "200"}, {"CRVAL1", "150"}, {"CRVAL2", "60"}};
  const Cards cd = {{"CD1_1", "-0.0003"}, {"CD2_2", "0.0003"}};
  const Cards tan = {{"CTYPE1", "'RA---TAN'"}, {"CTYPE2", "'DEC--TAN'"}};
  const Cards plain = With(With(tan, point), cd);
};

TEST_F(Headers, TheCurrentSolutionIsFoundAmongOtherCards) {
  const Cards linear = With(point, cd);
  for (const Cards& cards : std::vector<Cards>{
           plain, With(linear, {{"CTYPE1", "'RA---TPV'"}, {"CTYPE2", "'DEC--TPV'"}}),
           With(linear, {{"CTYPE1", "'RA---TPV'"},
                         {"CTYPE2", "'DEC--TPV'"},
                         {"PV1_4", "0"},
                         {"A_ORDER", "2"},
                         {"A_2_0", "0.1"}}),
           With(linear, {{"CTYPE1", "' ra---tan  '"},
                         {"CTYPE2", "'dec--tan'"},
                         {"RADESYS", "'icrs'"},
                         {"CUNIT1", "'DEG'"}}),
           With(With(tan, point),
                {{"CD1_1", "'-3D-4'"}, {"CD002002", "' 0.0003'"}, {"EQUINOX", "'J2000'"}}),
           With(tan, {{"CRPIX1", "200"},
                      {"CRPIX2", "200"},
                      {"CRVAL1", "540000"},
                      {"CRVAL2", "216000"},
                      {"CDELT1", "-1.08"},
                      {"CDELT2", "1.08"},
                      {"CUNIT1", "'arcsec'"},
                      {"CUNIT2", "'arcsec'"}}),
           With(plain, plain), With(plain, {{"PC1_1", "-0.0003"}, {"PC2_2", "0.0003"}}),
           With(plain, {{"PC1_1", "1"}, {"PC2_2", "1"}}),
           With(plain, {{"CDELT1", "0.001"}, {"CDELT2", "0.001"}, {"CROTA2", "30"}}),
           With(plain, {{"PV2_1", "1"}, {"PV2_3", "220"}}),
           With(plain, {{"PV1_1", "0"}, {"PV2_1", "0"}}),
           With(plain, {{"XPIXELSZ", "6"}, {"YPIXELSZ", "6"}}),
           With(plain, {{"AMDX1", "67"}, {"AMDY1", "67"}, {"PLTRAH", "3"}, {"XPIXELSZ", "25"}}),
           With(plain,
                {{"WAT1_001", "'wtype=tnx axtype=ra lngcor = \"3. 2. 2. 2. 0 1 0 1 9 9 9\"'"}})}) {
    // By the gnomonic projection's own formula.
    EXPECT_LT(ArcsecondsBetween(Must(Sky(cards)), {149.9339311, 60.0344835}), 0.001)
        << cards.back().first;
  }
}

TEST_F(Headers, ASolutionInDoubtGivesNoPosition) {
  for (const auto& [cards, cause] : std::vector<std::pair<Cards, std::string>>{
           {With(plain, {{"PC1_1", "-0.0003"}, {"PC1_2", "1E-5"}, {"PC2_2", "0.0003"}}),
            "CD and the PC"},
           {With(plain, {{"CRVAL2", "61"}}), "CRVAL2 is there twice"},
           {With(plain, {{"PV1_1", "1.1"}, {"PV2_1", "1.1"}, {"PLTSOLVD", "T"}}), "PV cards"},
           {With(plain, {{"PV1_7", "0.1"}, {"PV2_7", "0.1"}}), "PV cards"},
           {With(plain, {{"A_ORDER", "2"}, {"A_2_0", "1E-5"}}), "SIP cards"},
           {With(plain, {{"RADESYS", "'fk4'"}}), "FK4"},
           {With(With(tan, point), {{"CD1_1", "0"}, {"CD2_2", "0"}}), "no pixel scale"},
           {With(With(tan, point), {{"CD1_1", "0.0003"}}), "no pixel scale"},
           {With(With(tan, point), {{"CDELT1", "0.0003"}}), "no pixel scale"},
           {With(With(tan, point), {{"PC1_1", "-1"}}), "no pixel scale"},
           {With(With(tan, cd), {{"CRPIX1", "1"}, {"CRPIX2", "1"}, {"CRVAL1", "1"}}), "no CRVAL2"},
           {With(With(point, cd), {{"CTYPE1", "'GLON-TAN'"}, {"CTYPE2", "'GLAT-TAN'"}}), "GLON"}}) {
    EXPECT_THAT(ErrorOf(Sky(cards)), HasSubstr(cause));
  }
  EXPECT_THAT(ErrorOf(Wcs::FromHeader(Read(With(plain, {{"CPDIS1", "'Lookup'"}})).wcs)),
              HasSubstr("no WCSDVARR"));
}

TEST_F(Headers, AnExtensionInheritsWhatItLacks) {
  const auto read = [&](const Cards& primary, const Cards& own) {
    const std::string file =
        EmptyPrimaryHdu(primary) + FloatExtension("", {1, 1}, {1}, With(own, {{"INHERIT", "T"}}));
    return Must(ReadFrame(Write("a.fits", file), Plane::kScience));
  };
  EXPECT_TRUE(Wcs::FromHeader(read(With(tan, point), cd).wcs).ok());
  EXPECT_THAT(ErrorOf(Wcs::FromHeader(read({{"EQUINOX", "1950"}}, plain).wcs)), HasSubstr("FK4"));
  EXPECT_NEAR(*read({{"TIMESYS", "'TAI'"}}, {{"MJD-OBS", "60000.75"}}).mjd, 60000.75 - 37 / 86400.0,
              1e-9);
}

TEST_F(Headers, LookupTablesShiftPixelsAndAreKept) {
  const std::string file =
      PrimaryHdu(-32, {3, 2}, BigEndian(Ramp(6)),
                 With(plain, {{"CPDIS2", "'Lookup'"}, {"DP2", "'EXTVER: 7'"}})) +
      FloatExtension("WCSDVARR", {2, 2}, {0, 2, 0, 2},
                     {{"EXTVER", "7"}, {"CRPIX1", "1"}, {"CDELT1", "620"}});
  Must(WriteFrame(Must(ReadFrame(Write("t.fits", file), Plane::kScience)), Path("b.fits"), true));
  Wcs wcs = Must(Wcs::FromHeader(Must(ReadFrame(Path("b.fits"), Plane::kScience)).wcs));
  EXPECT_LT(ArcsecondsBetween(wcs.ToSky({310, 314}).value(), Must(Sky(plain))), 1e-4);
}

TEST_F(Headers, TheTimeIsTheStartInUtc) {
  const auto date = [](const std::string& text) {
    return std::pair<std::string, std::string>("DATE-OBS", "'" + text + "'");
  };
  for (const Cards& cards :
       std::vector<Cards>{{{"JD", "2460001.25"}},
                          {{"MJD-BEG", "'60000.75'"}},
                          {{"MJD-AVG", "60000.755"}, {"EXPTIME", "864"}},
                          {{"MJD-AVG", "60000.755"}, {"MJD-BEG", "60000.75"}},
                          {date("2023-02-25"), {"UT", "'18:00:00'"}},
                          {date("2023-02-25T00:00:00"), {"TIME-OBS", "'18:00:00.0'"}},
                          {date("2023-02-25T18:00:00"), {"UT", "'03:00:00'"}},
                          {date("2023-02-26T03:30:00+09:30")},
                          {date("2023-02-25 11:00:00-0700")},
                          {date("2023-02-25T18:00:37"), {"TIMESYS", "'tai'"}},
                          {date("2023-02-25T18:01:09.184"), {"TIMESYS", "'TT'"}},
                          {date("2023-02-25T18:00:18"), {"TIMESYS", "'GPS'"}},
                          {{"MJD-OBS", "60000.0"}, date("2023-02-25"), {"TIME-OBS", "'18:00:00'"}},
                          {{"MJD-OBS", "0"}, date("2023-02-25T18:00:00Z")},
                          {{"MJD-OBS", "60000.75"}, date("1970-01-01T00:00:00")},
                          {{"MJD-OBS", "60000.75"}, {"JD", "2460001.251"}, {"EXPTIME", "180"}}}) {
    EXPECT_NEAR(Read(cards).mjd.value_or(0), 60000.75, 1e-8) << cards[0].second;
  }
  EXPECT_NEAR(*Read({date("2010-01-01T00:00:34"), {"TIMESYS", "'TAI'"}}).mjd, 55197, 1e-8);
  for (const auto& [cards, cause] : std::vector<std::pair<Cards, std::string>>{
           {{{"MJD-OBS", "60000"}}, "(no error)"},
           {{date("0000-00-00T00:00:00")}, "(no error)"},
           {{date("2023-02-30T18:00:00")}, "(no error)"},
           {{{"MJD-OBS", "60000.75"}, date("2023-02-25T19:00:00")}, "MJD-OBS gives"},
           {{{"MJD-OBS", "60000.75"}, date("2021-02-25")}, "DATE-OBS gives"},
           {{{"MJD-OBS", "60000.75"}, {"TIMESYS", "'LOCAL'"}}, "TIMESYS is LOCAL"}}) {
    const Frame frame = Read(cards);
    EXPECT_EQ(frame.mjd, std::nullopt) << cards[0].second;
    EXPECT_THAT(ErrorOf(frame.mjd_doubt), HasSubstr(cause));
  }
}

TEST_F(Headers, TheZeroPointIsForOneCount) {
  for (const auto& [cards, zero_point] : std::vector<std::pair<Cards, double>>{
           {{{"MAGZERO", "25"}, {"EXPTIME", "100"}}, 25},
           {{{"MAGZERO", "25"}, {"MAGZERO_RMS", "0.02"}, {"EXPTIME", "100"}}, 30},
           {{{"L1ZP", "23"}, {"EXPTIME", "100"}}, 28},
           {{{"FLUXMAG0", "1E12"}}, 30},
           {{{"BUNIT", "'nJy'"}, {"MAGZERO", "25"}, {"MAGZERO_RMS", "0.02"}}, 31.4},
           {{{"BUNIT", "'nanomaggy'"}}, 22.5}}) {
    EXPECT_NEAR(Read(cards).calibration.zero_point.value_or(0), zero_point, 1e-9) << cards[0].first;
  }
  for (const Cards& cards :
       std::vector<Cards>{{{"MAGZERO", "25"}, {"MAGZERO_RMS", "0.02"}},
                          {{"MAGZP", "25"}, {"FLUXMAG0", "1E12"}},
                          {{"L1ZP", "23"}, {"L1ZPSRC", "'other'"}, {"EXPTIME", "9"}}}) {
    const Frame frame = Read(cards);
    EXPECT_EQ(frame.calibration.zero_point, std::nullopt);
    EXPECT_THAT(ErrorOf(frame.zero_point_doubt), HasSubstr(cards[0].first));
  }
  EXPECT_EQ(Read({{"BUNIT", "'MJy'"}}).calibration.zero_point, std::nullopt);
  EXPECT_EQ(Read({{"GAINA", "3.5"}, {"GAINB", "4.5"}}).calibration.gain, 4);
}

}  // namespace
}  // namespace rbserve
