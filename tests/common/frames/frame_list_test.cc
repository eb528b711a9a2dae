#include "common/frames/frame_list.h"

#include "common/frames/outputs.h"
#include "tests/support/files.h"

namespace rbserve {
namespace {

using FrameList = FileTest;

TEST_F(FrameList, ATablesNamesAreFromItsFolderAndOptionsFillItsGaps) {
  const std::string table = Write("frames.csv",
                                  "Field;Science;Reference;Exposures\n"
                                  "M 31;a.fits[2];;1.fits | 2.fits\n"
                                  "M 33;/data/b.fits;deep.fits\n"
                                  "M 33;/data/./b.fits;deep.fits\n");
  const std::vector<FrameFiles> frames = Must(ListFrames(
      {.table = table, .reference = "usual.fits", .mask = "bad.fits"}, Needs::kReference));
  ASSERT_EQ(frames.size(), 2);
  EXPECT_EQ(frames[0].science, Path("a.fits[2]"));
  EXPECT_EQ(frames[0].reference, "usual.fits");
  EXPECT_THAT(frames[0].exposures, ElementsAre(Path("1.fits"), Path("2.fits")));
  EXPECT_EQ(frames[1].science, "/data/b.fits");
  EXPECT_EQ(frames[1].reference, Path("deep.fits"));
  EXPECT_EQ(frames[1].mask, "bad.fits");
  EXPECT_EQ(frames[1].field, "M 33");
}

TEST_F(FrameList, ANameThatFitsTwoFilesIsRefused) {
  const fs::path before = fs::current_path();
  fs::current_path(Path(""));
  fs::create_directory("night");
  Write("a.fits", "x");
  Write("night/frames.csv", "science\na.fits\n");
  const FrameListOptions options{.table = "night/frames.csv"};
  EXPECT_EQ(Must(ListFrames(options, Needs::kAnything))[0].science, "a.fits");
  Write("night/a.fits", "x");
  EXPECT_THAT(ErrorOf(ListFrames(options, Needs::kAnything)), HasSubstr("line 2: a.fits is both"));
  fs::current_path(before);
}

TEST_F(FrameList, WhatACommandLacksIsNamed) {
  const auto error = [&](const std::string& text, Needs needs) {
    return ErrorOf(ListFrames({.table = Write("frames.csv", text)}, needs));
  };
  EXPECT_THAT(error("science,difference\na,b\n", Needs::kReference),
              HasSubstr("line 2: there is no reference"));
  EXPECT_THAT(error("science,difference\n,b\n", Needs::kReferenceOrDifference),
              HasSubstr("no science frame"));
  EXPECT_THAT(ErrorOf(ListFrames({.science = {"a", "b"}, .catalogue = "c"}, Needs::kAnything)),
              HasSubstr("never paired by position"));
  EXPECT_THAT(error("science\n", Needs::kAnything), HasSubstr("lists no frames"));
  EXPECT_THAT(ErrorOf(ListFrames({{"a", "b"}, {"c", "d"}}, Needs::kReferenceOrDifference)),
              HasSubstr("never paired by position"));
}

TEST_F(FrameList, NoOutputReplacesAnInputOrAnotherOutput) {
  const std::string input = Write("a.fits.fz", "x");
  EXPECT_THAT(ErrorOf(PrepareOutputs({Path("./a.fits.fz")}, {input + "[1]"}, true)),
              HasSubstr("both an input"));
  EXPECT_THAT(ErrorOf(PrepareOutputs({Path("b"), Path("./b")}, {}, true)),
              HasSubstr("two outputs"));
  EXPECT_THAT(Must(OutputForEachFrame({}, {{input + "[1]"}, {input + "[2]"}}, "out", ".reg")),
              ElementsAre("out/a_1.reg", "out/a_2.reg"));
  EXPECT_THAT(ErrorOf(OutputForEachFrame({}, {{"one/a.fits"}, {"two/a.fits"}}, "out", ".reg")),
              HasSubstr("would both give"));
}

}  // namespace
}  // namespace rbserve
