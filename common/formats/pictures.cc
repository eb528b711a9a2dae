#include "common/formats/pictures.h"

#include <png.h>
#include <turbojpeg.h>

#include "absl/cleanup/cleanup.h"
#include "common/base/files.h"
#include "common/base/status.h"
#include "common/formats/stamp_layout.h"

namespace rbserve {
namespace {

// Far more than the largest stamp, with whatever metadata.
constexpr size_t kMostBytes = 32 << 20;

absl::StatusOr<std::string> ReadPicture(const std::string& name) {
  if (const size_t size = fs::file_size(name); size > kMostBytes) {
    return Invalid("the picture has ", size, " bytes but the limit is ", kMostBytes);
  }
  return ReadFile(name);
}

// ITU-R BT.601, as in JPEG. Whole numbers keep a grey pixel's value exactly.
float Luma(int red, int green, int blue) { return (299 * red + 587 * green + 114 * blue) / 1000.0; }

// Throws what libpng reports. Its simplified interface would apply gamma to the values.
absl::StatusOr<Candidate> DecodePng(std::string_view bytes, const StampOptions& options) {
  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp, const char* message) { throw std::runtime_error(message); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  png_set_read_fn(png, &bytes, [](png_structp reader, png_bytep out, size_t count) {
    auto& left = *static_cast<std::string_view*>(png_get_io_ptr(reader));
    if (count > left.size()) png_error(reader, "it ends early");
    left.remove_prefix(left.copy(reinterpret_cast<char*>(out), count));
  });
  // Text and colour profiles are compressed, and could be large.
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
  png_read_info(png, info);
  RB_ASSIGN_OR_RETURN(const StampLayout layout, StampLayout::Infer({png_get_image_height(png, info),
                                                                    png_get_image_width(png, info)},
                                                                   options));

  const int widening = png_get_bit_depth(png, info) == 16 ? 1 : 257;
  png_set_expand_16(png);
  png_set_gray_to_rgb(png);
  png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
  png_set_swap(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);
  std::vector<std::array<uint16_t, 4>> colours(layout.RowSize());
  std::vector<png_bytep> rows(layout.height);
  for (int y = 0; y < layout.height; ++y) {
    rows[y] = reinterpret_cast<png_bytep>(&colours[y * layout.width]);
  }
  png_read_image(png, rows.data());
  png_read_end(png, nullptr);
  std::vector<float> values(colours.size());
  std::ranges::transform(colours, values.begin(), [&](const std::array<uint16_t, 4>& colour) {
    const auto [red, green, blue, alpha] = colour;
    return alpha == 0 ? kMissing : Luma(red / widening, green / widening, blue / widening);
  });
  return layout.Unpack(values);
}

// Empty after an error.
template <typename Sample>
std::vector<float> DecompressJpeg(int (*decompress)(tjhandle, const unsigned char*, size_t, Sample*,
                                                    int, int),
                                  tjhandle decoder, std::string_view bytes, size_t area) {
  const bool grey = tj3Get(decoder, TJPARAM_COLORSPACE) != TJCS_RGB;
  std::vector<Sample> samples(grey ? area : 3 * area);
  if (decompress(decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                 samples.data(), 0, grey ? TJPF_GRAY : TJPF_RGB) != 0) {
    return {};
  }
  std::vector<float> values(area);
  for (size_t i = 0; i < area; ++i) {
    values[i] = grey ? samples[i] : Luma(samples[3 * i], samples[3 * i + 1], samples[3 * i + 2]);
  }
  return values;
}

}  // namespace

absl::Status ReadPngStamp(const std::string& name, const StampOptions& options, RowSink sink) {
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadPicture(name));
  Candidate candidate;
  try {
    RB_ASSIGN_OR_RETURN(candidate, DecodePng(bytes, options));
  } catch (const std::runtime_error& error) {
    return Invalid("the PNG is cut off or damaged: ", error.what());
  }
  sink(name, std::move(candidate));
  return absl::OkStatus();
}

absl::Status ReadJpegStamp(const std::string& name, const StampOptions& options, RowSink sink) {
  RB_ASSIGN_OR_RETURN(const std::string bytes, ReadPicture(name));
  tjhandle decoder = tj3Init(TJINIT_DECOMPRESS);
  const absl::Cleanup destroy = [decoder] { tj3Destroy(decoder); };
  const auto failure = [&] {
    return Invalid("the JPEG cannot be read: ", tj3GetErrorStr(decoder));
  };
  // Otherwise the rest of a file that is cut off would be filled with grey.
  tj3Set(decoder, TJPARAM_STOPONWARNING, 1);
  tj3Set(decoder, TJPARAM_SCANLIMIT, 500);
  if (tj3DecompressHeader(decoder, reinterpret_cast<const unsigned char*>(bytes.data()),
                          bytes.size()) != 0) {
    return failure();
  }
  RB_ASSIGN_OR_RETURN(
      const StampLayout layout,
      StampLayout::Infer({tj3Get(decoder, TJPARAM_JPEGHEIGHT), tj3Get(decoder, TJPARAM_JPEGWIDTH)},
                         options));
  const int bits = tj3Get(decoder, TJPARAM_PRECISION);
  const size_t area = layout.RowSize();
  const std::vector<float> values = bits <= 8 ? DecompressJpeg(tj3Decompress8, decoder, bytes, area)
                                    : bits <= 12
                                        ? DecompressJpeg(tj3Decompress12, decoder, bytes, area)
                                        : DecompressJpeg(tj3Decompress16, decoder, bytes, area);
  if (values.empty()) return failure();
  sink(name, layout.Unpack(values));
  return absl::OkStatus();
}

}  // namespace rbserve
