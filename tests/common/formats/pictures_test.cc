#include <png.h>
#include <turbojpeg.h>

#include "tests/support/files.h"
#include "tests/support/stamp_rows.h"

namespace rbserve {
namespace {

struct Png {
  std::string Encode() {
    std::string file;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(
        png, &file,
        [](png_structp writer, png_bytep bytes, size_t count) {
          static_cast<std::string*>(png_get_io_ptr(writer))->append(bytes, bytes + count);
        },
        [](png_structp) {});
    png_set_IHDR(png, info, width, height, bits, type, interlace, 0, 0);
    png_set_gAMA(png, info, 0.7);  // Which must change no value.
    const std::array<png_color, 2> palette = {{{9, 9, 9}, {200, 100, 0}}};
    if (type == PNG_COLOR_TYPE_PALETTE) png_set_PLTE(png, info, palette.data(), palette.size());
    std::vector<png_bytep> rows(height);
    for (int y = 0; y < height; ++y)
      rows[y] = reinterpret_cast<png_bytep>(&data[y * data.size() / height]);
    png_set_rows(png, info, rows.data());
    png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
    png_destroy_write_struct(&png, &info);
    return file;
  }

  int type;
  int bits;
  std::string data;
  int width = 2;
  int height = 2;
  int interlace = PNG_INTERLACE_NONE;
};

// A ramp along x, 40 pixels wide and 24 high.
template <typename Sample>
std::string Jpeg(int (*compress)(tjhandle, const Sample*, int, int, int, int, unsigned char**,
                                 size_t*),
                 int step, int channels) {
  std::vector<Sample> samples(40 * 24 * channels);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = i / channels % 40 * step;
  tjhandle encoder = tj3Init(TJINIT_COMPRESS);
  tj3Set(encoder, TJPARAM_QUALITY, 100);
  tj3Set(encoder, TJPARAM_SUBSAMP, channels == 1 ? TJSAMP_GRAY : TJSAMP_420);
  tj3Set(encoder, TJPARAM_LOSSLESS, std::is_same_v<Sample, uint16_t>);
  unsigned char* bytes = nullptr;
  size_t size = 0;
  EXPECT_EQ(compress(encoder, samples.data(), 40, 0, 24, channels == 1 ? TJPF_GRAY : TJPF_RGB,
                     &bytes, &size),
            0);
  std::string file(bytes, bytes + size);
  tj3Free(bytes);
  tj3Destroy(encoder);
  return file;
}

class Pictures : public FileTest {
 protected:
  Image Read(const std::string& bytes) {
    return Must(ReadFirst(Write("a", bytes)))[Plane::kDifference];
  }
  std::string Error(const std::string& bytes) { return ErrorOf(ReadFirst(Write("a", bytes))); }
};

TEST_F(Pictures, APngGivesItsStoredValues) {
  const auto pixels = [&](Png png) { return Read(png.Encode()).pixels(); };
  EXPECT_THAT(pixels({PNG_COLOR_TYPE_GRAY, 8, "\x01\x02\x80\xff"}), ElementsAre(1, 2, 128, 255));
  EXPECT_THAT(pixels({PNG_COLOR_TYPE_GRAY, 16, BigEndian<uint16_t>({1, 300, 301, 65535}), 2, 2,
                      PNG_INTERLACE_ADAM7}),
              ElementsAre(1, 300, 301, 65535));
  EXPECT_THAT(
      pixels({PNG_COLOR_TYPE_RGB, 16, BigEndian<uint16_t>({777, 777, 777, 0, 1000, 0}), 2, 1}),
      ElementsAre(777, 587));
  EXPECT_THAT(pixels({PNG_COLOR_TYPE_PALETTE, 8, BigEndian<uint8_t>({0, 1}), 2, 1}),
              ElementsAre(9, 118.5));
  EXPECT_THAT(
      pixels({PNG_COLOR_TYPE_RGBA, 8, BigEndian<uint8_t>({7, 7, 7, 128, 7, 7, 7, 0}), 2, 1}),
      ElementsAre(7, testing::IsNan()));
}

TEST_F(Pictures, AJpegGivesItsLuma) {
  for (const auto& [file, step] :
       std::vector<std::pair<std::string, int>>{{Jpeg(tj3Compress8, 6, 1), 6},
                                                {Jpeg(tj3Compress8, 6, 3), 6},
                                                {Jpeg(tj3Compress12, 100, 1), 100},
                                                {Jpeg(tj3Compress16, 1500, 1), 1500},
                                                {Jpeg(tj3Compress16, 1500, 3), 1500}}) {
    const Image image = Read(file);
    EXPECT_EQ(SizeText(image), "40×24");
    EXPECT_NEAR(image(30, 5), 30 * step, 1);
  }
}

TEST_F(Pictures, OneThatIsCutOffOrHugeIsRefused) {
  const std::string png = Png{PNG_COLOR_TYPE_GRAY, 8, "abcd"}.Encode();
  EXPECT_THAT(Error(png.substr(0, png.size() - 20)), HasSubstr("cut off"));
  const std::string jpeg = Jpeg(tj3Compress8, 6, 3);
  EXPECT_THAT(Error(jpeg.substr(0, jpeg.size() - 20)), HasSubstr("Premature end"));
  const std::string wide = Png{PNG_COLOR_TYPE_GRAY, 8, std::string(9000, 'x'), 9000, 1}.Encode();
  EXPECT_THAT(Error(wide.substr(0, 70)), HasSubstr("9000×1 this is a whole frame"));
}

}  // namespace
}  // namespace rbserve
