#include "common/formats/plane_files.h"

#include "absl/strings/str_cat.h"
#include "common/formats/stamp_file.h"
#include "tests/support/alerts.h"

namespace rbserve {
namespace {

class NamedPlanes : public FileTest {
 protected:
  void Put(const std::string& name, float value) const { Write(name, FitsOf(Image(5, 5, value))); }

  // Such as "a_diff.fits 1 2 3", with each plane's value, or the error.
  std::vector<std::string> Rows(const StampOptions& options = {}) const {
    std::vector<std::string> rows;
    ReadStamps({Path("")}, options,
               [&](const std::string& id, const absl::StatusOr<Candidate>& row) {
                 std::string& text =
                     rows.emplace_back(row.ok() ? id.substr(Path("").size()) : ErrorOf(row));
                 if (!row.ok()) return;
                 for (const Image& stamp : row->stamps)
                   absl::StrAppend(&text, " ", stamp.empty() ? 0 : stamp(0, 0));
               });
    return rows;
  }
};

TEST_F(NamedPlanes, ABrokersThreeFilesAreOneRow) {
  for (const auto& names : std::vector<std::array<std::string, 3>>{
           {"ZTF21abc_cutoutScience.fits", "ZTF21abc_cutoutTemplate.fits",
            "ZTF21abc_cutoutDifference.fits"},
           {"science_17.fits.gz", "template_17.fits.gz", "difference_17.fits.gz"},
           {"17/new.fits", "17/ref.fits", "17/sub.fits"},
           {"SCI/17.fits", "REF/17.fits", "DIFF/17.fits"},
           {"sci/17_sci.fits", "ref/17_ref.fits", "diff/17_diff.fits"}}) {
    for (int plane = 0; plane < 3; ++plane) Put(names[plane], plane + 1);
    EXPECT_THAT(Rows(), ElementsAre(names[2] + " 1 2 3"));
    fs::remove(Path(names[1]));
    EXPECT_THAT(Rows(), ElementsAre(names[2] + " 1 0 3"));
    fs::remove_all(Path(""));
  }
}

TEST_F(NamedPlanes, AScienceOrAReferenceStampIsNeverADifference) {
  Put("1_science.fits", 1);
  Put("1_template.fits", 2);
  Put("2_difference.fits", 3);
  EXPECT_THAT(Rows(),
              ElementsAre(HasSubstr("named as a science stamp"),
                          HasSubstr("named as a reference stamp"), "2_difference.fits 0 0 3"));
  EXPECT_EQ(Rows({.planes = {Plane::kDifference}}).at(0), "1_science.fits 0 0 1");
}

TEST_F(NamedPlanes, ADamagedPlaneFailsItsRowAndArraysOfManyAreNotJoined) {
  Put("a_diff.fits", 3);
  Write("a_sci.fits", "junk");
  for (const char* name : {"b_diff.npy", "b_sci.npy"})
    Write(name, Npy("<f4", "2, 4, 4", AsBytes(Ramp(32))));
  const auto science = HasSubstr("b_sci.npy: it is named as a science");
  EXPECT_THAT(Rows(), ElementsAre(HasSubstr("a_sci.fits: this is neither"), science, science,
                                  "b_diff.npy:0 0 0 1", "b_diff.npy:1 0 0 17"));
}

TEST(PlaneInName, TakesWholeWordsOfTheFileAlone) {
  for (const char* name :
       {"refined.fits", "new_candidates.npy", "science/stamps.npy", "ascii.png"}) {
    EXPECT_EQ(PlaneInName(name), std::nullopt) << name;
  }
  EXPECT_EQ(PlaneInName("sci-ref.fits"), Plane::kDifference);
  EXPECT_EQ(PlaneInName("new_17_Template.png"), Plane::kReference);
}

}  // namespace
}  // namespace rbserve
